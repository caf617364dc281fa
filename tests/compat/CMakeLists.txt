# The tests build this themselves. As a target, it is held to the warnings and the linter.
add_library(old_plugin OBJECT old_plugin.c)
target_include_directories(old_plugin PRIVATE frozen)

# The rest are about the headers and the packaging, which no sanitizer changes.
set(suite ${CMAKE_CURRENT_SOURCE_DIR})
if(FOVEA_SANITIZE)
  set(suite ${suite}/test_plugins.py)
endif()
add_test(NAME compat COMMAND ${FOVEA_PYTHON} -m pytest -q ${suite}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST compat PROPERTY ENVIRONMENT FOVEA_BUILD=${PROJECT_BINARY_DIR})
