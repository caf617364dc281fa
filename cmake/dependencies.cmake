find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(GSTREAMER REQUIRED IMPORTED_TARGET
                  gstreamer-1.0>=1.22 gstreamer-app-1.0 gstreamer-video-1.0)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET libavcodec>=59.37 libavutil libswscale)
pkg_check_modules(AVFORMAT REQUIRED IMPORTED_TARGET libavformat)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(PANGO REQUIRED IMPORTED_TARGET pangocairo)

# ONNX Runtime is opened at run time, so only its header and its place are needed here.
set(FOVEA_ONNXRUNTIME_ROOT ${PROJECT_SOURCE_DIR}/build/onnxruntime
    CACHE PATH "Where to look for ONNX Runtime if the system has none")
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h REQUIRED
          PATHS ${FOVEA_ONNXRUNTIME_ROOT}/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED PATHS ${FOVEA_ONNXRUNTIME_ROOT}/lib)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${ONNXRUNTIME_LIBRARY} OUTPUT_VARIABLE headers
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" ONNXRUNTIME_SONAME "${headers}")
