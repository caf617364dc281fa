#include "postprocess/outputs.h"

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
            .help = "The first score is for no object, and classes count from the second"),
    FV_CHOICE(struct corners, units, .choices = FV_CHOICES("fractions", "pixels"),
              .help = "What corners are measured in, on the model's input"),
};

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct corners *self = state;
    struct table scores, boxes;
    FV_TRY(output_scores_and_boxes(inference, self->scores, self->boxes, &scores, &boxes));
    const float width = self->units == PIXELS ? 1 : (float)inference->input_width;
    const float height = self->units == PIXELS ? 1 : (float)inference->input_height;
    for (int64_t row = 0; row < scores.rows; row++) {
        const float *corner = boxes.values + row * 4;
        for (int32_t column = self->background; column < scores.columns; column++) {
            const float score = scores.values[row * scores.columns + column];
            if (!(score > sink->min_score))
                continue;
            const fv_box box = {corner[0] * width, corner[1] * height, corner[2] * width,
                                corner[3] * height};
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = score,
                                             .class_id = column - self->background));
        }
    }
    return FV_OK;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    const struct corners *self = state;
    return output_columns(inference, self->scores, 0) - self->background;
}

FV_DECODER(.name = "corners", .help = "Ready-made corners, and a score for each class (as SSD's)",
           .state_size = sizeof(struct corners), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes);
