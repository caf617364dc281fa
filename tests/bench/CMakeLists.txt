add_library(call_model MODULE call_model.c)
target_link_libraries(call_model PRIVATE fovea)
set_target_properties(call_model PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test)
