add_executable(test_assignment test_assignment.c ${PROJECT_SOURCE_DIR}/plugins/analytics/assignment.c)
target_include_directories(test_assignment PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(test_assignment PRIVATE PkgConfig::CMOCKA PkgConfig::GLIB m)
add_test(NAME test_assignment COMMAND test_assignment)
