# The loops over pixels. They need only libc, so that they cross-compile anywhere; the operations
# beside this file, which allocate images and call them, are built with the rest of core.
file(GLOB sources CONFIGURE_DEPENDS table/*.c c/*.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB variants CONFIGURE_DEPENDS x86/*.c)
  set_source_files_properties(${variants} PROPERTIES COMPILE_OPTIONS -mavx2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  file(GLOB variants CONFIGURE_DEPENDS arm/*.c)
endif()

add_library(fovea_kernels STATIC ${sources} ${variants})
target_include_directories(fovea_kernels PUBLIC ../include ..)
target_link_libraries(fovea_kernels PUBLIC m)
