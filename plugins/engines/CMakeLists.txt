# The code that reads and writes ONNX files, for the engine `onnxruntime`.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
cmake_path(GET ONNX_SCHEMA PARENT_PATH schema_folder)
add_custom_command(OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h VERBATIM
                   COMMAND ${PROTOC} -I${schema_folder} --c_out=${generated} onnx.proto
                   DEPENDS ${ONNX_SCHEMA})
add_library(onnx_schema STATIC ${generated}/onnx.pb-c.c)
target_include_directories(onnx_schema SYSTEM PUBLIC ${generated})
target_link_libraries(onnx_schema PUBLIC PkgConfig::PROTOBUF_C)
target_include_directories(builtin SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})

# Without its module, the name `openvino` is still known, and says how to get it.
if(FOVEA_OPENVINO)
  add_library(openvino MODULE openvino/engine.c openvino/library.c)
  target_include_directories(openvino PRIVATE ..)
  target_include_directories(openvino SYSTEM PRIVATE ${OPENVINO_INCLUDE_DIR})
  target_compile_definitions(openvino PRIVATE OPENVINO_LIBRARY="${OPENVINO_LIBRARY}")
  target_link_libraries(openvino PRIVATE fovea PkgConfig::GLIB)
  set_target_properties(openvino PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea)
  add_dependencies(builtin openvino)
else()
  target_sources(builtin PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/openvino/unavailable.c)
  file(REMOVE ${PROJECT_BINARY_DIR}/lib/fovea/openvino.so)
endif()
