# The Debian package, for the preset `deb`. dpkg-shlibdeps finds the libraries that are linked;
# what is loaded at run time is listed here.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Fovea <fovea@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "vision pipelines from a YAML file, on CPU or NVIDIA GPU")
set(CPACK_PACKAGE_DESCRIPTION
    "Fovea turns cameras, videos and pictures into detections. This package has the
command, the library with its headers, and ready-to-run pipelines.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/package/debian.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gstreamer1.0-plugins-base (>= 1.22), fonts-dejavu-core, ca-certificates, tzdata")
string(REGEX MATCH "^[0-9]+" ffmpeg_major ${AVFORMAT_VERSION})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libavdevice${ffmpeg_major}, libheif-plugin-libde265, libheif-plugin-dav1d, gstreamer1.0-plugins-good")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, fonts-noto-cjk, python3-venv, python3-cffi, python3-numpy, python3-protobuf, libpython3-dev")

file(WRITE ${PROJECT_BINARY_DIR}/package/triggers "activate-noawait ldconfig\n")
file(WRITE ${PROJECT_BINARY_DIR}/package/shlibs "libfovea 0 fovea (>= ${PROJECT_VERSION})\n")
foreach(script postinst prerm)
  configure_file(cmake/package/${script}.sh package/${script} COPYONLY)
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_BINARY_DIR}/package/triggers ${PROJECT_BINARY_DIR}/package/shlibs
    ${PROJECT_BINARY_DIR}/package/postinst ${PROJECT_BINARY_DIR}/package/prerm)

# The GPU runtime is a package of its own, fovea-cuda, since it is fifty times the size.
get_cmake_property(components COMPONENTS)
file(REMOVE ${PROJECT_BINARY_DIR}/CPackCuda.cmake)
if(gpu-runtime IN_LIST components)
  list(REMOVE_ITEM components gpu-runtime)
  configure_file(cmake/package/cuda_package.cmake.in CPackCuda.cmake @ONLY)
endif()
foreach(component ${components})
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} fovea ${component} /)
endforeach()
include(CPack)
