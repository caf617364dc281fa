set(runtime ${PROJECT_SOURCE_DIR}/plugins/engines/onnxruntime)
add_executable(test_silu test_silu.c ${runtime}/silu.c)
add_executable(test_conv test_conv.c ${runtime}/silu.c ${runtime}/conv_avx2.c
                         ${runtime}/conv_avx512.c)
foreach(test test_silu test_conv)
  target_include_directories(${test} PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
  target_link_libraries(${test} PRIVATE PkgConfig::CMOCKA PkgConfig::GLIB m)
  add_test(NAME ${test} COMMAND ${test})
endforeach()

# An engine as a user would build one.
add_library(gain_engine MODULE gain.c)
target_link_libraries(gain_engine PRIVATE fovea)
set_target_properties(gain_engine PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
add_dependencies(probes gain_engine)
