# The real FFmpeg runs against this. It takes the structs from the headers that FFmpeg is built with.
pkg_check_modules(FFNVCODEC IMPORTED_TARGET ffnvcodec)
if(NOT FFNVCODEC_FOUND)
  return()
endif()
add_library(video_driver MODULE cuda.c nvdec.c nvenc.c unused.c)
target_include_directories(video_driver PRIVATE ../../core ../../core/include)
target_link_libraries(video_driver PRIVATE
  PkgConfig::FFNVCODEC PkgConfig::GLIB PkgConfig::CODECS ${CMAKE_DL_LIBS})
set_target_properties(video_driver PROPERTIES
  PREFIX "" C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
