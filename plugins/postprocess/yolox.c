#include "postprocess/evidence.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum {
    OBJECTNESS = 4,
    FIRST_CLASS = 5,
};

struct yolox {
    fv_numbers strides;
    double min_objectness;
    bool best_class;
};

static const fv_property properties[] = {
    STRIDES_PROPERTY(struct yolox, NULL),
    OBJECTNESS_PROPERTY(struct yolox),
    FV_BOOL(struct yolox, best_class,
            .help = "Give a cell only its best class, and not each that scores enough"),
};

static void decode_cell(const struct yolox *self, const float *row, int64_t columns, int32_t x,
                        int32_t y, float stride, const fv_candidate_sink *sink)
{
    const fv_box box = box_around((row[0] + (float)x) * stride, (row[1] + (float)y) * stride,
                                  expf(row[2]) * stride, expf(row[3]) * stride);
    const int64_t first =
        FIRST_CLASS + (self->best_class ? best_of(row + FIRST_CLASS, columns - FIRST_CLASS, 1) : 0);
    for (int64_t column = first; column < (self->best_class ? first + 1 : columns); column++) {
        const float score = row[OBJECTNESS] * row[column];
        if (score > sink->min_score)
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = score,
                                             .class_id = (int32_t)(column - FIRST_CLASS)));
    }
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct yolox *self = state;
    const int32_t width = inference->input_width, height = inference->input_height;
    struct table output;
    FV_TRY(output_table(inference, NULL, 0, &output));
    const fv_numbers strides =
        self->strides.count ? self->strides : strides_for_cells(inference, output.rows);
    const int64_t cells =
        cells_in_grids(inference, strides.count ? strides : (fv_numbers){(double[]){8, 16, 32}, 3});
    if (output.rows != cells || !cells || output.columns <= FIRST_CLASS)
        return fv_fail(FV_FAILED,
                       "a %dx%d input should give [1, %" PRId64 ", 5 + classes], not [1, %" PRId64
                       ", %" PRId64 "]; check the card's 'decoder' and 'strides'",
                       width, height, cells, output.rows, output.columns);
    const float *last = output.values + (cells - 1) * output.columns;
    if (isfinite(last[0]) && 2 * last[0] > (float)MAX(width, 16) && 2 * last[1] > (float)height)
        return fv_fail(FV_FAILED, "its boxes are in pixels already, as YOLOv6's are; the card's "
                                  "'decoder' for that is 'yolov5'");
    FV_TRY(require_scores(fields_in_rows(output, OBJECTNESS, output.columns - OBJECTNESS)));

    const float *row = output.values;
    for (size_t i = 0; i < strides.count; i++) {
        const struct grid grid = grid_for(inference, strides.items[i]);
        for (int32_t cell = 0; cell < grid.cells; cell++, row += output.columns) {
            /* No class can score above the objectness, and nearly all cells fail here. */
            if (row[OBJECTNESS] > MAX(sink->min_score, self->min_objectness))
                decode_cell(self, row, output.columns, cell % grid.across, cell / grid.across,
                            grid.stride, sink);
        }
    }
    return FV_OK;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    (void)state;
    return output_columns(inference, NULL, 0) - FIRST_CLASS;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct table output;
    if (inference->tensor_count > 1 || output_table(inference, NULL, 0, &output) != FV_OK)
        return;
    const bool usual = strides_for_cells(inference, output.rows).count == 3;
    fv_guesses_add(guesses,
                   FV_OPTIONS(fv_guess, .family = "YOLOX",
                              .evidence = usual ? FV_BY_LAYOUT : FV_BY_SHAPES, .bgr = true,
                              .fit = YOLOX_LETTERBOX, .classes = output.columns - FIRST_CLASS));
}

static bool find_scores(const void *state G_GNUC_UNUSED,
                        const fv_inference *inference G_GNUC_UNUSED, fv_score_layout *layout)
{
    *layout = (fv_score_layout){.first = OBJECTNESS, .count = 1};
    return true;
}

FV_DECODER(.name = "yolox", .help = "YOLOX: a box, an objectness and class scores for each cell",
           .state_size = sizeof(struct yolox), .properties = FV_LIST(properties), .decode = decode,
           .count_classes = count_classes, .guess = guess, .find_scores = find_scores);
