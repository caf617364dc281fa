add_executable(test_silu test_silu.c ${PROJECT_SOURCE_DIR}/plugins/engines/onnxruntime/silu.c)
target_include_directories(test_silu PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(test_silu PRIVATE PkgConfig::CMOCKA PkgConfig::GLIB m)
add_test(NAME test_silu COMMAND test_silu)

# An engine as a user would build one.
add_library(gain_engine MODULE gain.c)
target_link_libraries(gain_engine PRIVATE fovea)
set_target_properties(gain_engine PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
add_dependencies(probes gain_engine)
