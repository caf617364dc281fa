file(GLOB sources CONFIGURE_DEPENDS
     base/*.c data/*.c kernels/*.c codec/*.c model/*.c python/*.c mxvision/*.c
     load/*.c graph/*.c job/*.c stream/*.c testing/*.c)

file(RELATIVE_PATH data_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR})

# An object library, so that unit tests can reach what the shared library hides.
add_library(fovea_core OBJECT ${sources})
target_include_directories(fovea_core PUBLIC include .)
target_compile_definitions(fovea_core PRIVATE
  FOVEA_DATA_FROM_LIBRARY="${data_from_library}/fovea"
  FOVEA_VERSION="${PROJECT_VERSION}"
  FV_MODULE_VISIBILITY="hidden")
target_link_libraries(fovea_core PUBLIC
  fovea_kernels PkgConfig::GLIB PkgConfig::GSTREAMER PkgConfig::CODECS PkgConfig::JPEG
  PkgConfig::YAML PkgConfig::JANSSON PkgConfig::CURL ${CMAKE_DL_LIBS} m)

add_library(fovea SHARED)
target_link_libraries(fovea PRIVATE fovea_core)
add_library(Fovea::fovea ALIAS fovea)
target_include_directories(fovea PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_options(fovea PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(fovea PROPERTIES SOVERSION 1
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

add_library(vips_codec MODULE codec/modules/vips.c)
if(FOVEA_SANITIZE)
  target_sources(vips_codec PRIVATE codec/modules/quark_leak.c)
endif()
target_include_directories(vips_codec PRIVATE .)
target_link_libraries(vips_codec PRIVATE fovea PkgConfig::VIPS)
set_target_properties(vips_codec PROPERTIES PREFIX "" OUTPUT_NAME vips
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/codecs)
