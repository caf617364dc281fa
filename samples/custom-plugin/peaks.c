/* A decoder, for models that mark each object's centre in a heat map, as CenterNet does.
 * They give scores as [1, classes, rows, columns], then widths and heights as [1, 2, rows,
 * columns]. `boxes` does the rest: labels, thresholds, and the way back to the source image. */
#include <fovea/plugin.h>

struct peaks {
    int32_t radius;
};

static const fv_property properties[] = {
    FV_INT(struct peaks, radius, .initial = 1, .min = 0, .max = 8,
           .help = "A centre has no higher score within this many cells"),
};

static bool is_maps(const fv_tensor *tensor)
{
    return tensor->dtype == FV_FLOAT32 && tensor->rank == 4 && tensor->shape[0] == 1;
}

static bool is_peak(const float *map, int64_t rows, int64_t columns, int64_t cell, int32_t radius)
{
    for (int64_t y = cell / columns - radius; y <= cell / columns + radius; y++) {
        for (int64_t x = cell % columns - radius; x <= cell % columns + radius; x++) {
            if (y >= 0 && y < rows && x >= 0 && x < columns && map[y * columns + x] > map[cell])
                return false;
        }
    }
    return true;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct peaks *self = state;
    const fv_tensor *heat = inference->tensors, *sizes = heat + 1;
    if (inference->tensor_count != 2 || !is_maps(heat) || !is_maps(sizes) || sizes->shape[1] != 2 ||
        sizes->shape[2] != heat->shape[2] || sizes->shape[3] != heat->shape[3])
        return fv_fail(FV_FAILED, "it needs float32 outputs of [1, classes, rows, columns] and "
                                  "[1, 2, rows, columns]");

    const int64_t rows = heat->shape[2], columns = heat->shape[3], cells = rows * columns;
    const float across = (float)inference->input_width / (float)columns;
    const float down = (float)inference->input_height / (float)rows;
    const float *widths = sizes->data, *heights = widths + cells;
    for (int32_t class_id = 0; class_id < heat->shape[1]; class_id++) {
        const float *map = (const float *)heat->data + class_id * cells;
        for (int64_t cell = 0; cell < cells; cell++) {
            if (!(map[cell] > sink->min_score) || !is_peak(map, rows, columns, cell, self->radius))
                continue;
            const int64_t row = cell / columns, column = cell % columns;
            const float x = (float)column + 0.5f, y = (float)row + 0.5f;
            const fv_box box = {(x - widths[cell] / 2) * across, (y - heights[cell] / 2) * down,
                                (x + widths[cell] / 2) * across, (y + heights[cell] / 2) * down};
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = map[cell],
                                             .class_id = class_id));
        }
    }
    return FV_OK;
}

FV_DECODER(.name = "peaks", .help = "Centres in a heat map, with sizes in cells", .distinct = true,
           .state_size = sizeof(struct peaks), .properties = FV_LIST(properties), .decode = decode);
