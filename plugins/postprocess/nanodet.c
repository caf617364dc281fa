#include "postprocess/outputs.h"

#include <inttypes.h>
#include <math.h>

struct nanodet {
    fv_numbers strides;
    int32_t bins;
    double offset;
};

static const fv_property properties[] = {
    STRIDES_PROPERTY(struct nanodet, "[8, 16, 32, 64]"),
    FV_INT(struct nanodet, bins, .initial = 8, .min = 2, .max = 64,
           .help = "The logits for each side's distance: reg_max + 1"),
    FV_NUMBER(struct nanodet, offset, .min = 0, .max = 1,
              .help = "Where in its cell a box is measured from: 0 for NanoDet-Plus, 0.5 for the "
                      "first NanoDet and PicoDet"),
};

/* The mean of the bins' numbers, weighted by the softmax of their logits. */
static float distance(const float *logits, int32_t bins)
{
    const float most = logits[best_of(logits, bins, 1)];
    float sum = 0, weighted = 0;
    for (int32_t i = 0; i < bins; i++) {
        const float weight = expf(logits[i] - most);
        sum += weight;
        weighted += weight * (float)i;
    }
    return weighted / sum;
}

/* The rows of the two tables may be longer than the part that is theirs. */
static void decode_grid(const struct nanodet *self, struct grid grid, struct table scores,
                        int64_t classes, struct table sides, const fv_candidate_sink *sink)
{
    for (int32_t cell = 0; cell < grid.cells; cell++) {
        const float *score = scores.values + cell * scores.columns,
                    *side = sides.values + cell * sides.columns;
        const int32_t column = cell % grid.across, row = cell / grid.across, bins = self->bins;
        const float x = (float)(column + self->offset), y = (float)(row + self->offset);
        for (int32_t i = 0; i < classes; i++) {
            if (!(score[i] > sink->min_score))
                continue;
            const fv_box box = {(x - distance(side, bins)) * grid.stride,
                                (y - distance(side + bins, bins)) * grid.stride,
                                (x + distance(side + 2 * bins, bins)) * grid.stride,
                                (y + distance(side + 3 * bins, bins)) * grid.stride};
            sink->add(sink->user,
                      FV_OPTIONS(fv_candidate, .box = box, .score = score[i], .class_id = i));
        }
    }
}

/* A grid's scores come before its distances, whether they alternate or come in two groups. */
static fv_status find_pair(const struct nanodet *self, const fv_inference *inference,
                           struct grid grid, struct table pair[2])
{
    size_t found = 0;
    for (size_t i = 0; i < inference->tensor_count && found < 2; i++) {
        FV_TRY(output_table(inference, NULL, i, &pair[found]));
        found += pair[found].rows == grid.cells;
    }
    if (found == 2 && pair[1].columns == 4 * self->bins)
        return FV_OK;
    fv_fail(FV_FAILED,
            "it has no [1, %d, classes] and [1, %d, %d] for a stride of %g; check the card's "
            "'strides' and 'bins'",
            grid.cells, grid.cells, 4 * self->bins, grid.stride);
    return FV_FAILED;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    return output_columns(inference, NULL, 0) -
           (inference->tensor_count == 1 ? 4 * ((const struct nanodet *)state)->bins : 0);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct nanodet *self = state;
    struct table joined;
    FV_TRY(output_table(inference, NULL, 0, &joined));
    const int64_t classes = count_classes(state, inference),
                  cells = cells_in_grids(inference, self->strides);
    if (inference->tensor_count == 1 && (joined.rows != cells || classes < 1))
        return fv_fail(FV_FAILED,
                       "it should give [1, %" PRId64 ", classes + %d], not [1, %" PRId64
                       ", %" PRId64 "]; check the card's 'decoder', 'strides' and 'bins'",
                       cells, 4 * self->bins, joined.rows, joined.columns);
    for (size_t i = 0; i < self->strides.count; i++) {
        const struct grid grid = grid_for(inference, self->strides.items[i]);
        if (inference->tensor_count == 1) {
            const struct table sides = {joined.values + classes, joined.rows, joined.columns};
            decode_grid(self, grid, joined, classes, sides, sink);
            joined.values += grid.cells * joined.columns;
        } else {
            struct table pair[2];
            FV_TRY(find_pair(self, inference, grid, pair));
            decode_grid(self, grid, pair[0], pair[0].columns, pair[1], sink);
        }
    }
    return FV_OK;
}

FV_DECODER(
        .name = "nanodet",
        .help =
            "NanoDet and PicoDet: class scores, and a distribution for the distance to each side",
        .state_size = sizeof(struct nanodet), .properties = FV_LIST(properties), .decode = decode,
        .count_classes = count_classes);
