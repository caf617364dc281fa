set(FOVEA_PYTHON ${PROJECT_SOURCE_DIR}/build/venv/bin/python
    CACHE FILEPATH "A Python with the packages of tests/requirements.txt")

file(GLOB kernel_checks CONFIGURE_DEPENDS kernels/*.c)
add_executable(check_kernels ${kernel_checks})
target_link_libraries(check_kernels PRIVATE fovea_kernels ${CMAKE_DL_LIBS})
add_test(NAME kernels COMMAND check_kernels)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(cuda)
  add_subdirectory(bench/gpu)
endif()
if(FOVEA_KERNELS_ONLY)
  return()
endif()

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fovea_core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Plugins as a user would build them, for the tests of the stream manager and of the checker.
file(GLOB probe_sources CONFIGURE_DEPENDS plugins/*.c)
add_library(probes MODULE ${probe_sources})
target_link_libraries(probes PRIVATE fovea)
set_target_properties(probes PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)

# These use the shared library and its public headers alone, as an application does.
file(GLOB application_tests CONFIGURE_DEPENDS api/test_*.c)
foreach(source ${application_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fovea PkgConfig::CMOCKA PkgConfig::GLIB m)
  list(APPEND application_programs ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_property(TEST ${name} PROPERTY LABELS threads)
  set_property(TEST ${name} PROPERTY ENVIRONMENT FOVEA_PLUGIN_PATH=$<TARGET_FILE:probes>
               LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp':print_suppressions=0)
endforeach()

# The other folders that build or register tests of their own.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE /CMakeLists.txt "")
list(REMOVE_ITEM suites cuda)
foreach(suite ${suites})
  add_subdirectory(${suite})
endforeach()

foreach(suite ops e2e)
  add_test(NAME ${suite} COMMAND ${FOVEA_PYTHON} -m pytest -q -n 3 tests/${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${suite} PROPERTY ENVIRONMENT FOVEA_BUILD=${PROJECT_BINARY_DIR})
endforeach()
if(FOVEA_SANITIZE)
  # Python loads the library itself here, so ASan must come first; the leaks would be Python's.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST ops APPEND PROPERTY ENVIRONMENT
               LD_PRELOAD=${asan}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
endif()
