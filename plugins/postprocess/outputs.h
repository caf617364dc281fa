/* For decoders: finding a model's output by its shape. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_OUTPUTS_H
#define FOVEA_PLUGINS_POSTPROCESS_OUTPUTS_H

#include <fovea/plugin.h>

/* A float32 tensor of [1, rows, columns] or [rows, columns]. */
struct table {
    const float *values;
    int64_t rows, columns;
};

/* NULL if there is none. "#0" is the first output, whatever it is called. */
const fv_tensor *output_named(const fv_inference *inference, const char *name);

/* The output called `name` or, if there is none or `name` is NULL, the one at `position`. */
FV_MUST_CHECK fv_status output_table(const fv_inference *inference, const char *name,
                                     size_t position, struct table *table);

/* Two outputs with a row for each candidate: its class scores, and its box's four numbers. */
FV_MUST_CHECK fv_status output_scores_and_boxes(const fv_inference *inference,
                                                const char *scores_name, const char *boxes_name,
                                                struct table *scores, struct table *boxes);

/* For the steps that read a model with no decoder. Calls `read` on each inference that is the
 * step's own, and takes it off the packet. */
FV_MUST_CHECK fv_status use_up_undecoded(fv_node *node, fv_packet *packet, void *state,
                                         fv_status (*read)(void *state, fv_packet *packet,
                                                           const fv_inference *inference));

#define OF_PROPERTY(state)                                                                         \
    FV_STEP(state, of, .needs = FV_TENSORS,                                                        \
            .help = "The step whose tensors to read, if not the nearest that runs a model")

/* The output that a step's `output` property names, or with NULL the first. */
FV_MUST_CHECK fv_status output_chosen(const fv_inference *inference, const char *name,
                                      const fv_tensor **tensor);

/* Whether it holds a NaN or +infinity. A logit that is masked out is rightly -infinity. */
bool has_bad_numbers(const fv_tensor *tensor);

/* Fails the frame for those. */
fv_status fail_for_bad_numbers(const fv_inference *inference);

int64_t element_count(const fv_tensor *tensor);

/* The length of the last axis of that output, which output_table() has found before. */
int64_t output_columns(const fv_inference *inference, const char *name, size_t position);

/* The grids of a model that gives a row for each cell: one for each stride, row by row. With NULL
 * for `usual`, the decoder goes by the number of cells. */
#define STRIDES_PROPERTY(state, usual)                                                             \
    FV_NUMBERS(state, strides, .initial_text = (usual), .min = 1, .max = 1024, .min_count = 1,     \
               .help =                                                                             \
                   "The input pixels in a cell of each grid, finest first, if not the usual ones")

#define OBJECTNESS_PROPERTY(state)                                                                 \
    FV_NUMBER(state, min_objectness, .min = 0, .max = 1,                                           \
              .help = "Pass over boxes whose objectness is not above this")

struct grid {
    float stride;
    int32_t across, cells;
};

struct grid grid_for(const fv_inference *inference, double stride);
int64_t cells_in_grids(const fv_inference *inference, fv_numbers strides);

/* The index of the largest of `count` numbers that lie `step` apart. */
static inline int32_t best_of(const float *numbers, int64_t count, int64_t step)
{
    int32_t best = 0;
    for (int32_t i = 1; i < count; i++) {
        if (numbers[i * step] > numbers[best * step])
            best = i;
    }
    return best;
}

static inline fv_box box_around(float center_x, float center_y, float width, float height)
{
    return (fv_box){center_x - width / 2, center_y - height / 2, center_x + width / 2,
                    center_y + height / 2};
}

#endif
