#include "postprocess/vectors.h"

#include "postprocess/outputs.h"

#include <glib.h>

fv_status output_vector(const fv_inference *inference, const char *name, float **values,
                        size_t *count)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, name, &tensor));
    int64_t longest = 0;
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        longest = MAX(longest, tensor->shape[axis]);
    if (longest < 2 || longest != element_count(tensor)) {
        g_autofree char *found = fv_tensor_describe(tensor);
        fv_fail(FV_FAILED, "'%s' gives %s, not one vector; name its pooled 'output'",
                fv_model_name(inference->model), found);
        return FV_FAILED;
    }
    *count = (size_t)longest;
    *values = g_new(float, *count);
    for (size_t i = 0; i < *count; i++)
        (*values)[i] = (float)fv_tensor_value(tensor, i);
    return FV_OK;
}
