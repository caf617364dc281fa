add_test(NAME python COMMAND ${FOVEA_PYTHON} -m pytest -q tests/python
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST python PROPERTY ENVIRONMENT FOVEA_BUILD=${PROJECT_BINARY_DIR})
if(FOVEA_SANITIZE)
  # As for the suite `ops`, in which Python also loads the library itself.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST python APPEND PROPERTY ENVIRONMENT
               LD_PRELOAD=${asan}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
endif()
