# The built-in plugins are a module like any user's: they see only the public headers and symbols.
file(GLOB sources CONFIGURE_DEPENDS */*.c engines/onnxruntime/*.c)
add_library(builtin MODULE ${sources})
target_include_directories(builtin PRIVATE .)
target_link_libraries(builtin PRIVATE
  fovea PkgConfig::GLIB PkgConfig::CODECS PkgConfig::AVFORMAT PkgConfig::PANGO PkgConfig::JANSSON
  PkgConfig::CURL onnx_schema m)
set_target_properties(builtin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea)

# Instrumented or unoptimised, these would make a model many times slower. tests/engines has them
# under the sanitizers.
set_property(SOURCE engines/onnxruntime/conv_avx2.c engines/onnxruntime/conv_avx512.c
             PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=all)
add_library(avfilter_codec MODULE source/modules/avfilter.c)
target_include_directories(avfilter_codec PRIVATE .)
target_link_libraries(avfilter_codec PRIVATE fovea PkgConfig::GLIB PkgConfig::AVFILTER)
set_target_properties(avfilter_codec PROPERTIES PREFIX "" OUTPUT_NAME avfilter
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/codecs)
add_dependencies(builtin avfilter_codec vips_codec)

# The store behind the `history` step and the server.
file(GLOB history_sources CONFIGURE_DEPENDS sink/modules/history/*.c)
add_library(history_output MODULE ${history_sources})
target_include_directories(history_output PRIVATE .)
target_link_libraries(history_output PRIVATE
  fovea PkgConfig::GLIB PkgConfig::JANSSON PkgConfig::SQLITE m)
set_target_properties(history_output PROPERTIES PREFIX "" OUTPUT_NAME history
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/outputs)
add_dependencies(builtin history_output)

add_subdirectory(engines)

# The part of an output step that needs an optional library, built if that is found. The step is
# there either way, and its help ends in NAME_NOTE, as does that of any further source given.
function(add_output_module name package library)
  string(TOUPPER ${name} upper)
  pkg_check_modules(${upper} IMPORTED_TARGET ${package})
  set(note " (unavailable: built without ${library})")
  if(${upper}_FOUND)
    set(note "")
    add_library(${name}_output MODULE sink/modules/${name}.c)
    target_include_directories(${name}_output PRIVATE .)
    target_link_libraries(${name}_output PRIVATE fovea PkgConfig::GLIB PkgConfig::${upper} m)
    set_target_properties(${name}_output PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/outputs)
    add_dependencies(builtin ${name}_output)
  endif()
  set_property(SOURCE sink/${name}.c ${ARGN} PROPERTY COMPILE_DEFINITIONS ${upper}_NOTE="${note}")
endfunction()

add_output_module(mqtt libmosquitto>=2.0 libmosquitto sink/mqtt_state.c)
add_output_module(kafka rdkafka>=1.0 librdkafka)
add_output_module(show xcb libxcb)
