#include "postprocess/evidence.h"
#include "postprocess/trailer.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum {
    FIRST_CLASS = 4,
    BLOCK = 256,
};

static const fv_property properties[] = {
    TRAILER_PROPERTIES,
};

/* YOLOv9 exports its auxiliary head, and then its main one. */
static size_t head_of(const struct trailer *self, const fv_inference *inference)
{
    const fv_tensor *outputs = inference->tensors;
    const bool dual = inference->tensor_count == 2 && outputs[0].rank == 3 &&
                      outputs[1].rank == 3 &&
                      memcmp(outputs[0].shape, outputs[1].shape, 3 * sizeof(int64_t)) == 0;
    return dual ? 1 : trailer_head(self, inference);
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    const fv_tensor *output = &inference->tensors[head_of(state, inference)];
    return output->shape[output->rank - 2] - FIRST_CLASS - trailer_width(state);
}

static void add(const struct trailer *self, struct table output, int64_t cell, int64_t classes,
                const fv_candidate_sink *sink)
{
    const float *column = output.values + cell;
    const int64_t step = output.columns;
    const int32_t best = best_of(column + FIRST_CLASS * step, classes, step);
    trailer_add(
        self, column + (FIRST_CLASS + classes) * step, step,
        FV_OPTIONS(fv_candidate,
                   .box = box_around(column[0], column[step], column[2 * step], column[3 * step]),
                   .score = column[(FIRST_CLASS + best) * step], .class_id = best, .row = cell),
        sink);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, head_of(state, inference), &output));
    const int64_t classes = count_classes(state, inference), cells = output.columns;
    if (classes < 1 || output.rows > cells)
        return fv_fail(FV_FAILED,
                       "it gives [1, %" PRId64 ", %" PRId64
                       "], not [1, 4 + classes, boxes]; check the card's 'decoder'",
                       output.rows, cells);
    FV_TRY(require_scores(fields_in_columns(output, FIRST_CLASS, classes)));
    FV_TRY(require_pixels(inference, fields_in_columns(output, 0, 4)));
    /* A class's scores lie side by side, so a block of boxes is screened one class at a time. */
    for (int64_t first = 0; first < cells; first += BLOCK) {
        const int64_t count = MIN(BLOCK, cells - first);
        int32_t wanted[BLOCK] = {0};
        for (int64_t row = FIRST_CLASS; row < FIRST_CLASS + classes; row++) {
            for (int64_t i = 0; i < count; i++)
                wanted[i] |= output.values[row * cells + first + i] > sink->min_score;
        }
        for (int64_t i = 0; i < count; i++) {
            if (wanted[i])
                add(state, output, first + i, classes, sink);
        }
    }
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, head_of(state, inference), &output));
    const int64_t first = (output.rows - trailer_width(state)) * output.columns;
    return trailer_finish(state, output.values + first + candidate->row, output.columns, inference,
                          candidate, object);
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct table output;
    if (output_table(inference, NULL, first_table(inference), &output) != FV_OK ||
        output.rows <= FIRST_CLASS || are_fractions(fields_in_columns(output, 0, 4)))
        return;
    int64_t classes;
    g_autofree char *keys = guess_scores_and_trailer(
        inference, fields_in_columns(output, FIRST_CLASS, output.rows - FIRST_CLASS), &classes);
    if (!keys)
        return;
    const bool gridded = anchors_for(inference, output.columns) && output.columns > 2 * output.rows;
    const bool named = has_input(sample, "images") && output_named(inference, "output0");
    fv_guesses_add(guesses, FV_OPTIONS(fv_guess, .family = "YOLOv8, v9 or 11",
                                       .evidence = named     ? FV_BY_NAMES
                                                   : gridded ? FV_BY_LAYOUT
                                                             : FV_BY_SHAPES,
                                       .normalization = FV_UNIT_RANGE, .fit = YOLO_LETTERBOX,
                                       .output = keys, .classes = classes));
}

static bool find_scores(const void *state, const fv_inference *inference, fv_score_layout *layout)
{
    *layout = (fv_score_layout){head_of(state, inference), true, FIRST_CLASS,
                                (int32_t)count_classes(state, inference)};
    return true;
}

FV_DECODER(.name = "yolov8",
           .help = "YOLOv8, v9 and 11: columns of a centre and size in pixels, class scores and "
                   "any keypoints, mask coefficients or angle",
           .state_size = sizeof(struct trailer), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .finish = finish, .guess = guess,
           .find_scores = find_scores);
