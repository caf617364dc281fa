/* OpenVINO's C library, opened when a model first needs it. */
#ifndef FOVEA_ENGINES_OPENVINO_LIBRARY_H
#define FOVEA_ENGINES_OPENVINO_LIBRARY_H

#include <fovea/base.h>

#include <openvino/c/openvino.h>

// clang-format off
#define OV_FUNCTIONS(F)                                                                            \
    F(get_openvino_version) F(version_free) F(get_last_err_msg) F(free)                            \
    F(core_create) F(core_read_model) F(core_compile_model)                                        \
    F(model_free) F(model_inputs_size) F(model_outputs_size) F(model_const_input_by_index)         \
    F(model_const_output_by_index) F(model_reshape_by_port_indexes)                                \
    F(port_get_any_name) F(port_get_element_type) F(port_get_partial_shape)                        \
    F(output_const_port_free) F(partial_shape_free) F(shape_free)                                  \
    F(compiled_model_create_infer_request) F(compiled_model_free)                                  \
    F(infer_request_set_input_tensor_by_index) F(infer_request_get_output_tensor_by_index)         \
    F(infer_request_start_async) F(infer_request_wait) F(infer_request_cancel)                     \
    F(infer_request_free)                                                                          \
    F(tensor_create_from_host_ptr) F(tensor_get_shape) F(tensor_data) F(tensor_free)
// clang-format on

/* Each ov_NAME() is ov.NAME(), once openvino_open() has succeeded. */
extern struct openvino {
#define OV_DECLARE(name) __typeof__(ov_##name) *name; // NOLINT(bugprone-macro-parentheses)
    OV_FUNCTIONS(OV_DECLARE)
    ov_core_t *core;
    char *path;
} ov;

FV_MUST_CHECK fv_status openvino_open(void);

/* Fails with OpenVINO's message unless a call gave OK. */
FV_MUST_CHECK fv_status openvino_check(ov_status_e outcome);
#define OV_TRY(call) FV_TRY(openvino_check(call))

#endif
