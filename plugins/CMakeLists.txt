# The built-in plugins are a module like any user's: they see only the public headers and symbols.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(builtin MODULE ${sources})
target_include_directories(builtin PRIVATE .)
target_link_libraries(builtin PRIVATE
  fovea PkgConfig::GLIB PkgConfig::CODECS PkgConfig::AVFORMAT PkgConfig::PANGO PkgConfig::JANSSON
  ${CMAKE_DL_LIBS} m)
set_target_properties(builtin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea)
