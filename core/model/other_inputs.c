#include "model/other_inputs.h"

#include <math.h>
#include <string.h>

#define MAX_BYTES ((size_t)1 << 30)

static bool is_value(const fv_value *value)
{
    if (value->kind != FV_VALUE_TEXT)
        return false;
    char *end;
    const bool number =
        fabs(g_ascii_strtod(value->text, &end)) <= INT32_MAX && !*end && end > value->text;
    return number || strcmp(value->text, "width") == 0 || strcmp(value->text, "height") == 0;
}

struct fv_other_inputs fv_other_inputs_read(fv_report *report, const fv_value *map)
{
    if (fv_value_is_blank(map) || !fv_value_expect(report, map, FV_VALUE_MAP, "'others'",
                                                   "a map, as in {sizes: [width, height]}"))
        return (struct fv_other_inputs){0};
    struct fv_other_input *items = FV_ARENA_NEW(report->arena, struct fv_other_input, map->count);
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < map->count; i++) {
        const fv_value *given = map->items[i];
        const bool several = given->kind == FV_VALUE_LIST && given->count;
        const size_t count = several ? given->count : 1;
        items[i] = (struct fv_other_input){map->keys[i]->text,
                                           FV_ARENA_NEW(report->arena, const char *, count), count};
        g_string_append_printf(key, "\n%s:", items[i].name);
        for (size_t j = 0; j < count; j++) {
            const fv_value *value = several ? given->items[j] : given;
            if (!is_value(value))
                fv_report_error(report, value->place,
                                "this cannot fill '%s'; use a number, width or height",
                                items[i].name);
            items[i].values[j] = is_value(value) ? value->text : "0";
            g_string_append_printf(key, " %s", items[i].values[j]);
        }
    }
    return (struct fv_other_inputs){items, map->count, g_intern_string(key->str)};
}

const struct fv_other_input *fv_other_input_find(const struct fv_other_inputs *others,
                                                 const char *name)
{
    for (size_t i = 0; i < others->count; i++) {
        if (strcmp(others->items[i].name, name) == 0)
            return &others->items[i];
    }
    return NULL;
}

/* Open axes are the batch, then the image's height and width if there are two, or else the list. */
static void close_shape(const struct fv_other_input *input, int32_t batch, int32_t width,
                        int32_t height, fv_tensor *tensor)
{
    const int32_t rank = tensor->rank;
    int64_t *shape = tensor->shape;
    if (rank > 1 && shape[0] < 0)
        shape[0] = batch;
    if (rank > 2 && shape[rank - 2] < 0 && shape[rank - 1] < 0) {
        shape[rank - 2] = height;
        shape[rank - 1] = width;
    }
    for (int32_t axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0)
            shape[axis] = (int64_t)input->count * (rank == 1 ? batch : 1);
    }
}

static void store(fv_dtype dtype, void *data, size_t index, double value)
{
    if (dtype == FV_FLOAT32)
        ((float *)data)[index] = (float)value;
    else if (dtype == FV_INT64)
        ((int64_t *)data)[index] = (int64_t)value;
    else if (dtype == FV_INT32)
        ((int32_t *)data)[index] = (int32_t)value;
    else
        ((uint8_t *)data)[index] = (uint8_t)(int32_t)value;
}

fv_status fv_other_input_fill(const struct fv_other_input *input, int32_t batch, int32_t width,
                              int32_t height, fv_tensor *tensor)
{
    close_shape(input, batch, width, height, tensor);
    const size_t bytes = fv_tensor_bytes(tensor), count = bytes / fv_dtype_size(tensor->dtype);
    if (tensor->dtype == FV_FLOAT16 || count % input->count || bytes > MAX_BYTES) {
        g_autofree char *described = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED,
                       "input '%s' is %s, which the %zu values of the card's 'others' cannot fill",
                       input->name, described, input->count);
    }
    void *data = g_malloc(MAX(bytes, 1));
    for (size_t i = 0; i < input->count; i++) {
        const char *text = input->values[i];
        const double value = *text == 'w'   ? width
                             : *text == 'h' ? height
                                            : g_ascii_strtod(text, NULL);
        for (size_t at = i; at < count; at += input->count)
            store(tensor->dtype, data, at, value);
    }
    tensor->data = data;
    return FV_OK;
}
