/* A model's inputs besides the image, which its card fills with numbers or the image's size. */
#ifndef FOVEA_MODEL_OTHER_INPUTS_H
#define FOVEA_MODEL_OTHER_INPUTS_H

#include "base/value.h"

#include <fovea/tensor.h>

struct fv_other_input {
    const char *name;
    const char **values; /* each a number, "width" or "height" */
    size_t count;
};

struct fv_other_inputs {
    struct fv_other_input *items;
    size_t count;
    const char *key; /* interned, and the same for the same contents; NULL for none */
};

/* `map` may be NULL. */
struct fv_other_inputs fv_other_inputs_read(fv_report *report, const fv_value *map);

const struct fv_other_input *fv_other_input_find(const struct fv_other_inputs *others,
                                                 const char *name);

/* Gives a tensor, as the model declares it, its shape and its data, which the caller frees. */
FV_MUST_CHECK fv_status fv_other_input_fill(const struct fv_other_input *input, int32_t batch,
                                            int32_t width, int32_t height, fv_tensor *tensor);

#endif
