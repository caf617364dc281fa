# A module of its own, so that only `fovea serve` loads libmicrohttpd.
pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.75 gnutls)
if(NOT MICROHTTPD_FOUND)
  message(WARNING "libmicrohttpd was not found, so 'fovea serve' is not built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(serve MODULE ${sources})
target_link_libraries(serve PRIVATE fovea PkgConfig::MICROHTTPD PkgConfig::GLIB PkgConfig::JANSSON m)
set_target_properties(serve PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fovea/serve)
include(assets.cmake)
add_dependencies(fovea_command serve)
