# One program holds every target: under libFuzzer in the `fuzz` preset, and in the others under
# replay.c, which runs the seeds and past findings of inputs/ as tests.
if(NOT TARGET serve)
  return()
endif()
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
# The modules are linked in, so that the fence of fence.c goes round them too.
add_executable(fuzz ${targets} fuzz.c fence.c parts.c
               $<TARGET_OBJECTS:builtin> $<TARGET_OBJECTS:serve> $<TARGET_OBJECTS:history_output>)
set(measure ${PROJECT_SOURCE_DIR}/tools/cli/measure)
target_sources(fuzz PRIVATE ${measure}/text_labels.c ${measure}/text_score.c
               ${measure}/spans.c ${measure}/mot_rows.c ${measure}/track_score.c
               ${measure}/hungarian.c ${measure}/dataset.c ${measure}/dataset_load.c
               ${measure}/dataset_coco.c ${measure}/dataset_voc.c ${measure}/dataset_yolo.c
               ${measure}/label_rows.c ${measure}/outline.c ${measure}/../files.c)
target_include_directories(fuzz PRIVATE . ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/tools/cli
                           ${PROJECT_SOURCE_DIR}/plugins)
target_include_directories(fuzz SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(fuzz PRIVATE
  fovea_core onnx_schema PkgConfig::AVFORMAT PkgConfig::PANGO PkgConfig::SQLITE PkgConfig::MICROHTTPD)
foreach(call fopen g_file_get_contents g_mapped_file_new glob dlopen gst_parse_launch_full
             fv_manager_start fv_manager_send fv_ticket_wait view_take
             MHD_start_daemon MHD_lookup_connection_value MHD_get_connection_values
             MHD_queue_response
             connection_begin_request connection_end_request)
  target_link_options(fuzz PRIVATE LINKER:--wrap=${call})
endforeach()
# Beside an empty folder of modules.
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzer
                      C_VISIBILITY_PRESET default)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzer/fovea)

if(FOVEA_FUZZ)
  target_sources(fuzz PRIVATE libfuzzer.c mutate.c)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()
target_sources(fuzz PRIVATE replay.c)
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/inputs inputs/*)
foreach(name ${names})
  file(GLOB inputs CONFIGURE_DEPENDS inputs/${name}/*)
  add_test(NAME fuzz_${name} COMMAND fuzz ${name} ${inputs})
endforeach()
