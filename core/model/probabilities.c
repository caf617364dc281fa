/* Telling probabilities from logits, once for each output of a model. */
#include "model/model.h"
#include "model/test_picture.h"

/* Quantised and half-precision models overshoot a little. */
#define TOLERANCE 0.01

static bool stays_in_range(const fv_tensor *tensor)
{
    const size_t count = fv_tensor_bytes(tensor) / fv_dtype_size(tensor->dtype);
    for (size_t i = 0; i < count; i++) {
        const double value = fv_tensor_value(tensor, i);
        if (value < -TOLERANCE || value > 1 + TOLERANCE)
            return false;
    }
    return true;
}

/* A few logits may lie from 0 to 1 by chance, but hardly on such different pictures. A model that
 * cannot be run on them is judged by the one inference. */
static bool decide(const fv_inference *inference, size_t output)
{
    fv_model *model = (fv_model *)inference->model;
    bool in_range = stays_in_range(&inference->tensors[output]);
    for (fv_test_picture picture = 0;
         in_range && fv_model_signature(model) && picture < FV_TEST_PICTURE_COUNT; picture++) {
        const fv_inference *test;
        if (fv_run_on_test_picture(model, picture, &test) != FV_OK)
            break;
        in_range = output >= test->tensor_count || stays_in_range(&test->tensors[output]);
        fv_inference_unref(test);
    }
    return in_range;
}

bool fv_inference_has_probabilities(const fv_inference *inference, const fv_tensor *output)
{
    enum {
        UNDECIDED,
        LOGITS,
        PROBABILITIES
    };
    if (!inference->model)
        return stays_in_range(output);
    const guint index = (guint)(output - inference->tensors);
    struct fv_output_kinds *known = fv_model_output_kinds(inference->model);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&known->lock);
    if (index >= known->kinds->len)
        g_array_set_size(known->kinds, index + 1);
    uint8_t *kind = &g_array_index(known->kinds, uint8_t, index);
    if (*kind == UNDECIDED)
        *kind = decide(inference, index) ? PROBABILITIES : LOGITS;
    return *kind == PROBABILITIES;
}
