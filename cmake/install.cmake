# What `cmake --install` installs. Every file finds the others by a relative path, so a prefix can
# be moved. The build tree is laid out as a prefix too.
#
# The components are runtime, command, development, onnxruntime, openvino, gpu-runtime and manual.
# The target `installable` builds all that they need, and no test.
include(CMakePackageConfigHelpers)
add_custom_target(installable)

# Installs a binary that links to libfovea. The loader's own folders need no run path.
function(install_binary target destination component)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full)
  file(RELATIVE_PATH to_library ${full} ${CMAKE_INSTALL_FULL_LIBDIR})
  if(NOT CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_library})
  endif()
  install(TARGETS ${target} DESTINATION ${destination} COMPONENT ${component})
  add_dependencies(installable ${target})
endfunction()

# Installs every module that a folder, or one below it, builds into lib/fovea/.
function(install_modules folder)
  set(modules ${PROJECT_BINARY_DIR}/lib/fovea)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(output ${target} LIBRARY_OUTPUT_DIRECTORY)
    cmake_path(IS_PREFIX modules ${output} is_module)
    if(is_module)
      file(RELATIVE_PATH below ${PROJECT_BINARY_DIR}/lib ${output})
      install_binary(${target} ${CMAKE_INSTALL_LIBDIR}/${below} runtime)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    install_modules(${child})
  endforeach()
endfunction()

# Makes a folder of the sources what fv_data_path(name) gives.
function(install_data name folder)
  file(GLOB present CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder})
  if(present)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/fovea)
    file(CREATE_LINK ${present} ${PROJECT_BINARY_DIR}/share/fovea/${name} SYMBOLIC)
    install(DIRECTORY ${present}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/fovea/${name}
            USE_SOURCE_PERMISSIONS COMPONENT runtime PATTERN __pycache__ EXCLUDE)
  endif()
endfunction()

function(write_pkg_config path libdir includedir)
  file(RELATIVE_PATH prefix_from_pc /prefix/${libdir}/pkgconfig /prefix)
  string(REGEX REPLACE /$ "" prefix_from_pc ${prefix_from_pc})
  if(NOT CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set(rpath " -Wl,-rpath,\${libdir}")
  endif()
  configure_file(cmake/package/fovea.pc.in ${path} @ONLY)
endfunction()

install(TARGETS fovea EXPORT Fovea
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install_binary(fovea_command ${CMAKE_INSTALL_BINDIR} command)
install_modules(${PROJECT_SOURCE_DIR})
install_data(pipelines pipelines)
install_data(templates tools/cli/templates)
install_data(convert python/convert)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

install(DIRECTORY core/include/fovea TYPE INCLUDE COMPONENT development)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Fovea)
export(EXPORT Fovea NAMESPACE Fovea:: FILE ${package}/FoveaConfig.cmake)
write_basic_package_version_file(${package}/FoveaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Fovea NAMESPACE Fovea:: FILE FoveaConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Fovea COMPONENT development)
install(FILES ${package}/FoveaConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Fovea COMPONENT development)

file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
write_pkg_config(lib/pkgconfig/fovea.pc lib include)
write_pkg_config(package/fovea.pc ${libdir} ${includedir})
install(FILES ${PROJECT_BINARY_DIR}/package/fovea.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)
