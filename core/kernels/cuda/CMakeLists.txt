# The CUDA kernels, and the module through which core uses them.
file(GLOB module_sources CONFIGURE_DEPENDS module*.cu)
file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
list(REMOVE_ITEM kernel_sources ${module_sources})

add_library(fovea_cuda_kernels STATIC ${kernel_sources})
target_include_directories(fovea_cuda_kernels PUBLIC ../../include ../..)

add_library(fovea_cuda MODULE ${module_sources})
target_compile_definitions(fovea_cuda PRIVATE FOVEA_VERSION="${PROJECT_VERSION}")
target_link_libraries(fovea_cuda PRIVATE fovea_cuda_kernels)
# It stays loaded, since CUDA's runtime inside it has threads and exit handlers of its own.
target_link_options(fovea_cuda PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module.map)
set_target_properties(fovea_cuda PROPERTIES
  PREFIX "" OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/devices)
