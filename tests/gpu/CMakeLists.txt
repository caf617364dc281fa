# Fovea's side of ONNX Runtime's GPU providers and of NVDEC, against the emulator.
add_library(pretend_runtime MODULE pretend_runtime.c)
target_include_directories(pretend_runtime PRIVATE ../../core ../../core/include)
target_include_directories(pretend_runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(pretend_runtime PRIVATE REAL_RUNTIME="${ONNXRUNTIME_LIBRARY}")
target_link_libraries(pretend_runtime PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
set_target_properties(pretend_runtime PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)

add_executable(test_nvdec test_nvdec.c ../../plugins/source/nvdec.c ../../plugins/common/frame.c
                          ../../plugins/common/hw_device.c)
target_include_directories(test_nvdec PRIVATE ../../plugins)
target_link_libraries(test_nvdec PRIVATE fovea PkgConfig::GLIB PkgConfig::CODECS PkgConfig::CMOCKA)
add_test(NAME nvdec_emulated COMMAND test_nvdec)
set_property(TEST nvdec_emulated
             PROPERTY ENVIRONMENT FOVEA_CUDA_MODULE=$<TARGET_FILE:cuda_emulated>)

# In a folder of its own, for LD_LIBRARY_PATH.
add_library(stand_in_driver MODULE stand_in_driver.c)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test/stand-in-driver)
target_link_options(stand_in_driver PRIVATE LINKER:-soname,libcuda.so.1)

# Only for its warnings: the tests link it themselves, with what the wheel at hand needs.
add_library(stand_in_runtime OBJECT stand_in_runtime.c)
target_include_directories(stand_in_runtime PRIVATE ../../core ../../core/include)
