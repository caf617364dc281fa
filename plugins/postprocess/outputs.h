/* For decoders: finding a model's output by its shape. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_OUTPUTS_H
#define FOVEA_PLUGINS_POSTPROCESS_OUTPUTS_H

#include <fovea/plugin.h>

/* A float32 tensor of [1, rows, columns] or [rows, columns]. */
struct table {
    const float *values;
    int64_t rows, columns;
};

/* The output called `name` or, if there is none or `name` is NULL, the one at `position`. */
FV_MUST_CHECK fv_status output_table(const fv_inference *inference, const char *name,
                                     size_t position, struct table *table);

/* Two outputs with a row for each candidate: its class scores, and its box's four numbers. */
FV_MUST_CHECK fv_status output_scores_and_boxes(const fv_inference *inference,
                                                const char *scores_name, const char *boxes_name,
                                                struct table *scores, struct table *boxes);

static inline fv_box box_around(float center_x, float center_y, float width, float height)
{
    return (fv_box){center_x - width / 2, center_y - height / 2, center_x + width / 2,
                    center_y + height / 2};
}

#endif
