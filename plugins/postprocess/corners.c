#include "postprocess/evidence.h"

#include <glib.h>
#include <math.h>

enum units {
    FRACTIONS,
    PIXELS,
};

struct corners {
    const char *scores, *boxes;
    bool background;
    int32_t units;
};

static const fv_property properties[] = {
    FV_TEXT(struct corners, scores, .initial_text = "scores", .help = "The output of class scores"),
    FV_TEXT(struct corners, boxes, .initial_text = "boxes", .help = "The output of x0, y0, x1, y1"),
    FV_BOOL(struct corners, background,
            .help = "The first score is for no object, and classes count from the second; also "
                    "taken to be so if there is one label fewer than scores"),
    FV_CHOICE(struct corners, units, .choices = FV_CHOICES("fractions", "pixels"),
              .help = "What corners are measured in, on the model's input"),
};

static bool is_boxes(struct table table, struct table other)
{
    return table.columns == 4 && (table.rows == other.rows || table.rows == other.columns);
}

/* Outputs with other names may come in either order, and scores may lie class by class. */
static fv_status find_outputs(const struct corners *self, const fv_inference *inference,
                              struct fields *scores, struct table *boxes)
{
    struct table others;
    FV_TRY(output_table(inference, self->scores, 0, &others));
    FV_TRY(output_table(inference, self->boxes, 1, boxes));
    if (!is_boxes(*boxes, others) && is_boxes(others, *boxes)) {
        const struct table first = others;
        others = *boxes;
        *boxes = first;
    } else if (!is_boxes(*boxes, others) || others.rows == boxes->rows) {
        FV_TRY(output_scores_and_boxes(inference, self->scores, self->boxes, &others, boxes));
    }
    *scores = others.rows == boxes->rows ? fields_in_rows(others, 0, others.columns)
                                         : fields_in_columns(others, 0, others.rows);
    return FV_OK;
}

static bool has_background(const struct corners *self, const fv_inference *inference,
                           struct fields scores)
{
    const int64_t labels = (int64_t)fv_model_labels(inference->model).count;
    return self->background || (labels && labels == scores.count - 1);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct corners *self = state;
    struct fields scores;
    struct table boxes;
    FV_TRY(find_outputs(self, inference, &scores, &boxes));
    FV_TRY(require_scores(scores));
    const int32_t first = has_background(self, inference, scores);
    const float width = self->units == PIXELS ? 1 : (float)inference->input_width;
    const float height = self->units == PIXELS ? 1 : (float)inference->input_height;
    for (int64_t row = 0; row < boxes.rows; row++) {
        const float *corner = boxes.values + row * 4;
        for (int32_t column = first; column < scores.count; column++) {
            const float score = scores.values[row * scores.candidate_step + column * scores.step];
            if (!(score > sink->min_score))
                continue;
            const fv_box box = {corner[0] * width, corner[1] * height, corner[2] * width,
                                corner[3] * height};
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = score,
                                             .class_id = column - first));
        }
    }
    return FV_OK;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    struct fields scores;
    struct table boxes;
    return find_outputs(state, inference, &scores, &boxes) == FV_OK
               ? scores.count - has_background(state, inference, scores)
               : 0;
}

/* Then they come from a softmax, which needs a class for no object. */
static bool add_up_to_one(struct fields scores)
{
    for (int64_t row = 0; row < scores.candidates; row++) {
        float sum = 0;
        for (int64_t i = 0; i < scores.count; i++)
            sum += scores.values[row * scores.candidate_step + i * scores.step];
        if (!(fabsf(sum - 1) < 0.05f))
            return false;
    }
    return scores.count > 1;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct fields scores;
    struct table boxes;
    if (inference->tensor_count != 2 || output_named(inference, "pred_boxes") ||
        find_outputs(&(struct corners){.scores = "scores", .boxes = "boxes"}, inference, &scores,
                     &boxes) != FV_OK)
        return;
    const struct fields box = fields_in_rows(boxes, 0, 4);
    const bool ssd = add_up_to_one(scores), paddle = has_input(sample, "scale_factor");
    const bool fractions = are_fractions(box);
    for (int background = 0; background < MIN(scores.count, 2); background++) {
        g_autofree char *keys = g_strconcat("units: ", fractions ? "fractions" : "pixels",
                                            background ? ", background: true" : "", NULL);
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess,
                                  .family = background ? "an SSD"
                                            : paddle   ? "PaddleDetection, without its NMS"
                                                       : "a detector of corners and scores",
                                  .evidence = background != ssd || !are_corners(box) ? FV_POSSIBLE
                                              : ssd                                  ? FV_BY_LAYOUT
                                                                                     : FV_BY_SHAPES,
                                  .normalization = background ? "mean: 127, std: 128"
                                                   : paddle   ? paddle_normalization(sample)
                                                              : FV_UNIT_RANGE,
                                  .output = keys, .classes = scores.count - background));
    }
}

FV_DECODER(.name = "corners", .help = "Ready-made corners, and a score for each class (as SSD's)",
           .state_size = sizeof(struct corners), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .guess = guess);
