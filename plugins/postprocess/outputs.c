#include "postprocess/outputs.h"

#include <glib.h>
#include <math.h>
#include <string.h>

const fv_tensor *output_named(const fv_inference *inference, const char *name)
{
    for (size_t i = 0; name && i < inference->tensor_count; i++) {
        /* TensorFlow's converters add ":0". */
        const char *own = inference->tensors[i].name;
        if (own && g_str_has_prefix(own, name) &&
            (!own[strlen(name)] || strcmp(own + strlen(name), ":0") == 0))
            return &inference->tensors[i];
    }
    guint64 position;
    return name && name[0] == '#' &&
                   g_ascii_string_to_unsigned(name + 1, 10, 0, G_MAXUINT, &position, NULL) &&
                   position < inference->tensor_count
               ? &inference->tensors[position]
               : NULL;
}

static const fv_tensor *find_output(const fv_inference *inference, const char *name,
                                    size_t position)
{
    const fv_tensor *named = output_named(inference, name);
    return named || position >= inference->tensor_count ? named : &inference->tensors[position];
}

int64_t element_count(const fv_tensor *tensor)
{
    return (int64_t)(fv_tensor_bytes(tensor) / fv_dtype_size(tensor->dtype));
}

int64_t output_columns(const fv_inference *inference, const char *name, size_t position)
{
    const fv_tensor *tensor = find_output(inference, name, position);
    return tensor->shape[tensor->rank - 1];
}

fv_status output_table(const fv_inference *inference, const char *name, size_t position,
                       struct table *table)
{
    const fv_tensor *tensor = find_output(inference, name, position);
    if (!tensor) {
        fv_fail(FV_FAILED, "it has no output '%s'", name ? name : "");
        return FV_FAILED;
    }
    const int32_t rank = tensor->rank;
    if (tensor->dtype != FV_FLOAT32 || (rank != 2 && (rank != 3 || tensor->shape[0] != 1))) {
        char *found = fv_tensor_describe(tensor);
        fv_fail(FV_FAILED, "output '%s' is %s, not float32 [1, rows, columns]", tensor->name,
                found);
        fv_free(found);
        return FV_FAILED;
    }
    /* An empty tensor may have NULL for data, to which not even 0 may be added. */
    static const float none;
    const float *values = tensor->data ? tensor->data : &none;
    *table = (struct table){values, tensor->shape[rank - 2], tensor->shape[rank - 1]};
    return FV_OK;
}

fv_status output_scores_and_boxes(const fv_inference *inference, const char *scores_name,
                                  const char *boxes_name, struct table *scores, struct table *boxes)
{
    FV_TRY(output_table(inference, scores_name, 0, scores));
    FV_TRY(output_table(inference, boxes_name, 1, boxes));
    if (boxes->columns != 4 || boxes->rows != scores->rows ||
        find_output(inference, scores_name, 0) == find_output(inference, boxes_name, 1))
        return fv_fail(FV_FAILED,
                       "it needs an output of scores and one of four numbers for each of their "
                       "rows; name them with 'scores' and 'boxes' in the card's 'output'");
    return FV_OK;
}

struct grid grid_for(const fv_inference *inference, double stride)
{
    const int32_t across = (int32_t)ceil(inference->input_width / stride);
    return (struct grid){(float)stride, across,
                         across * (int32_t)ceil(inference->input_height / stride)};
}

int64_t cells_in_grids(const fv_inference *inference, fv_numbers strides)
{
    int64_t cells = 0;
    for (size_t i = 0; i < strides.count; i++)
        cells += grid_for(inference, strides.items[i]).cells;
    return cells;
}

fv_status use_up_undecoded(fv_node *node, fv_packet *packet, void *state,
                           fv_status (*read)(void *state, fv_packet *packet,
                                             const fv_inference *inference))
{
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i));) {
        if (!inference->model || fv_model_decoder(inference->model) ||
            !fv_node_reads(node, inference)) {
            i++;
            continue;
        }
        FV_TRY(read(state, packet, inference));
        fv_packet_remove_inference(packet, i);
    }
    return FV_OK;
}

fv_status output_chosen(const fv_inference *inference, const char *name, const fv_tensor **tensor)
{
    if ((*tensor = find_output(inference, name, name ? SIZE_MAX : 0)))
        return FV_OK;
    fv_fail(FV_FAILED, "'%s' has no output '%s'; 'fovea models inspect' lists those that it has",
            fv_model_name(inference->model), name ? name : "");
    return FV_FAILED;
}

bool has_bad_numbers(const fv_tensor *tensor)
{
    const float *values = tensor->data;
    const int64_t count = tensor->dtype == FV_FLOAT32 ? element_count(tensor) : 0;
    int32_t bad = 0;
    for (int64_t i = 0; i < count; i++)
        bad |= !(values[i] < INFINITY);
    return bad;
}

fv_status fail_for_bad_numbers(const fv_inference *inference)
{
    return fv_fail(FV_BAD_DATA,
                   "'%s' gave numbers that are infinite or NaN; check its weights, its precision "
                   "and its card's 'input'",
                   fv_model_name(inference->model));
}
