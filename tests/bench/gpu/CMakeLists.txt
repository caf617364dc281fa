# The benchmarks for a real GPU. They are also built against the emulator, so that tests run them.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)

if(FOVEA_HAS_CUDA)
  add_executable(gpu_bandwidth bandwidth.cu cases.cu)
  target_link_libraries(gpu_bandwidth PRIVATE fovea_cuda_kernels)
  add_library(gpu_fused_pass MODULE fused_pass.cu)
  target_link_libraries(gpu_fused_pass PRIVATE fovea_cuda_kernels)
endif()

# A source has one language in a folder, so the C++ compiler gets files that include these.
foreach(name bandwidth cases fused_pass)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu\"\n")
endforeach()
set(kernels $<FILTER:$<TARGET_OBJECTS:cuda_emulated>,EXCLUDE,/module[^/]*$>)
add_executable(gpu_bandwidth_emulated bandwidth.cpp cases.cpp ${kernels})
add_library(gpu_fused_pass_emulated MODULE fused_pass.cpp ${kernels})
set_property(TARGET gpu_fused_pass_emulated
             PROPERTY LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
foreach(target gpu_bandwidth_emulated gpu_fused_pass_emulated)
  target_link_libraries(${target} PRIVATE cuda_emulator)
  add_dependencies(${target} cuda_emulated)
endforeach()

add_test(NAME gpu_bandwidth_emulated COMMAND gpu_bandwidth_emulated)
if(FOVEA_KERNELS_ONLY)
  return()
endif()

add_executable(nvdec_alone nvdec_alone.c side_by_side.c ../../../plugins/common/hw_device.c)
target_include_directories(nvdec_alone PRIVATE ../../../plugins)
target_link_libraries(nvdec_alone PRIVATE fovea PkgConfig::GLIB PkgConfig::CODECS PkgConfig::AVFORMAT)
add_executable(engine_alone engine_alone.c side_by_side.c)
target_link_libraries(engine_alone PRIVATE fovea PkgConfig::GLIB)

# All that ./dev bench gpu runs, on a card or on the mocks.
add_custom_target(gpu_benchmarks)
add_dependencies(gpu_benchmarks engine_alone nvdec_alone gpu_bandwidth_emulated
                 gpu_fused_pass_emulated check_kernels check_module pretend_runtime)
if(FOVEA_HAS_CUDA)
  add_dependencies(gpu_benchmarks gpu_bandwidth gpu_fused_pass)
endif()

if(NOT FOVEA_SANITIZE)
  add_test(NAME gpu_fused_pass_emulated
           COMMAND ${FOVEA_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/fused_pass.py
                   $<TARGET_FILE:gpu_fused_pass_emulated>)
endif()
