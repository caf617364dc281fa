# The tests of the `thread` preset: those of tests/api, and proof that a race would be seen.
add_library(glib_order OBJECT glib_order.c)
target_link_libraries(glib_order PRIVATE PkgConfig::GLIB)
add_library(planted_race MODULE planted_race.c)
target_link_libraries(planted_race PRIVATE fovea PkgConfig::GLIB)
set_target_properties(planted_race PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
if(NOT FOVEA_SANITIZE_THREADS)
  return()
endif()

foreach(program fovea_command ${application_programs})
  target_link_libraries(${program} PRIVATE glib_order)
endforeach()
add_custom_target(thread_tests)
add_dependencies(thread_tests fovea_command builtin probes planted_race ${application_programs})

set(run fovea_command run ${CMAKE_CURRENT_SOURCE_DIR}/planted_race.pipeline)
add_test(NAME planted_race_is_reported COMMAND ${run})
add_test(NAME fixed_race_is_not COMMAND ${run} --set racer.locked=true)
set_tests_properties(planted_race_is_reported PROPERTIES
  PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race [^\n]* in count_packet")
set_tests_properties(planted_race_is_reported fixed_race_is_not PROPERTIES
  LABELS threads
  ENVIRONMENT FOVEA_PLUGIN_PATH=$<TARGET_FILE:probes>:$<TARGET_FILE:planted_race>)
