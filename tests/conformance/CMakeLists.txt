# A plugin that breaks the conformance rules, and the sample plugins.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
set(samples ${PROJECT_SOURCE_DIR}/samples/custom-plugin)

add_library(faulty MODULE faulty.c undescribed.c)
target_link_libraries(faulty PRIVATE fovea PkgConfig::GLIB)
set_target_properties(faulty PROPERTIES PREFIX "")

set(WITH_CUDA "${FOVEA_HAS_CUDA}")
add_subdirectory(${samples} samples)

# The sample's kernel has to share the emulator with the CUDA module, so this is both at once.
enable_language(CXX)
set_source_files_properties(${samples}/solarize_kernel.cu PROPERTIES LANGUAGE CXX)
add_library(solarize_emulated MODULE
            ${samples}/solarize.c ${samples}/solarize_kernel.cu $<TARGET_OBJECTS:cuda_emulated>)
target_link_libraries(solarize_emulated PRIVATE fovea cuda_emulator)
set_target_properties(solarize_emulated PROPERTIES
  PREFIX "" CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden)
