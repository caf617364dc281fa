file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/*/*.c)
add_executable(fovea_command ${command_sources})
target_link_libraries(fovea_command PRIVATE fovea PkgConfig::GLIB PkgConfig::JANSSON PkgConfig::YAML
  m)
target_include_directories(fovea_command PRIVATE cli)
set_target_properties(fovea_command PROPERTIES OUTPUT_NAME fovea)

add_subdirectory(serve)
