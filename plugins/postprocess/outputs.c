#include "postprocess/outputs.h"

#include <glib.h>

fv_status output_table(const fv_inference *inference, const char *name, size_t position,
                       struct table *table)
{
    for (size_t i = 0; name && i < inference->tensor_count; i++) {
        if (g_strcmp0(inference->tensors[i].name, name) == 0)
            position = i;
    }
    if (position >= inference->tensor_count)
        return fv_fail(FV_FAILED, "it has no output '%s'", name ? name : "");
    const fv_tensor *tensor = &inference->tensors[position];
    const int32_t rank = tensor->rank;
    if (tensor->dtype != FV_FLOAT32 || (rank != 2 && (rank != 3 || tensor->shape[0] != 1))) {
        char *found = fv_tensor_describe(tensor);
        fv_fail(FV_FAILED, "output '%s' is %s, not float32 [1, rows, columns]", tensor->name,
                found);
        fv_free(found);
        return FV_FAILED;
    }
    *table = (struct table){tensor->data, tensor->shape[rank - 2], tensor->shape[rank - 1]};
    return FV_OK;
}

fv_status output_scores_and_boxes(const fv_inference *inference, const char *scores_name,
                                  const char *boxes_name, struct table *scores, struct table *boxes)
{
    FV_TRY(output_table(inference, scores_name, 0, scores));
    FV_TRY(output_table(inference, boxes_name, 1, boxes));
    if (boxes->columns != 4 || boxes->rows != scores->rows || boxes->values == scores->values)
        return fv_fail(FV_FAILED,
                       "it needs an output of scores and one of four numbers for each of their "
                       "rows; name them with 'scores' and 'boxes' in the card's 'output'");
    return FV_OK;
}
