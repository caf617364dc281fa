# The real CUDA sources, built by the C++ compiler against the emulator.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_DEBUG "-g1 -O1")
set(CMAKE_CXX_FLAGS_RELEASE "-g1 -O2")
find_package(Threads REQUIRED)
set(core ${PROJECT_SOURCE_DIR}/core)
set(shared_memory_script ${CMAKE_CURRENT_SOURCE_DIR}/emulator/shared_memory.ld)

file(GLOB emulator_sources CONFIGURE_DEPENDS emulator/*.cpp)
add_library(cuda_emulator OBJECT ${emulator_sources})
target_include_directories(cuda_emulator PUBLIC emulator/include ${core}/include ${core})
target_compile_options(cuda_emulator
  PUBLIC -Wall -Wextra -Wno-unknown-pragmas -ffp-contract=off -fno-strict-aliasing
         $<$<BOOL:${FOVEA_WERROR}>:-Werror>
  INTERFACE -fdata-sections -fsanitize=alignment -fno-sanitize-recover=alignment)
target_link_options(cuda_emulator INTERFACE LINKER:-T,${shared_memory_script})
target_link_libraries(cuda_emulator PUBLIC Threads::Threads)
set_source_files_properties(emulator/junk.cpp PROPERTIES COMPILE_OPTIONS -O3)

file(GLOB cuda_sources CONFIGURE_DEPENDS ${core}/kernels/cuda/*.cu)
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
add_library(cuda_emulated MODULE ${cuda_sources})
target_compile_definitions(cuda_emulated PRIVATE FOVEA_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuda_emulated PRIVATE cuda_emulator)
target_link_options(cuda_emulated PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
set_target_properties(cuda_emulated PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)

add_executable(emulator_guards guards.cpp)
target_link_libraries(emulator_guards PRIVATE cuda_emulator)
add_test(NAME emulator_guards COMMAND emulator_guards)

add_executable(check_module module.c)
target_include_directories(check_module PRIVATE ${core}/include ${core})
target_link_libraries(check_module PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_test(NAME cuda_module_emulated COMMAND check_module $<TARGET_FILE:cuda_emulated>)
# The emulator is very slow under ASan, so there each kernel gets fewer cases.
add_test(NAME cuda_kernels_emulated
         COMMAND check_kernels $<TARGET_FILE:cuda_emulated> $<IF:$<BOOL:${FOVEA_SANITIZE}>,80,400>)
add_test(NAME cuda_reports_emulated
         COMMAND ${CMAKE_COMMAND} -DCHECK=$<TARGET_FILE:check_kernels>
                 -DMODULE=$<TARGET_FILE:cuda_emulated> -P ${CMAKE_CURRENT_SOURCE_DIR}/reports.cmake)
if(FOVEA_HAS_CUDA)
  add_test(NAME cuda_module COMMAND check_module $<TARGET_FILE:fovea_cuda>)
  add_test(NAME cuda_kernels COMMAND check_kernels $<TARGET_FILE:fovea_cuda>)
  set_tests_properties(cuda_module cuda_kernels PROPERTIES SKIP_RETURN_CODE 77)
endif()
