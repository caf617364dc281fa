#include "postprocess/outputs.h"

#include <math.h>

struct detr {
    const char *scores, *boxes;
};

static const fv_property properties[] = {
    FV_TEXT(struct detr, scores, .initial_text = "logits",
            .help = "The output of class logits, whose last class means no object"),
    FV_TEXT(struct detr, boxes, .initial_text = "pred_boxes",
            .help = "The output of centres and sizes, as fractions of the input"),
};

/* The likeliest real class, and its share of the softmax over all. */
static float best_class(const float *logits, int64_t count, int32_t *class_id)
{
    *class_id = 0;
    for (int32_t i = 1; i < count - 1; i++) {
        if (logits[i] > logits[*class_id])
            *class_id = i;
    }
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += expf(logits[i] - logits[*class_id]);
    return 1 / sum;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct detr *self = state;
    struct table logits, boxes;
    FV_TRY(output_scores_and_boxes(inference, self->scores, self->boxes, &logits, &boxes));
    const float width = (float)inference->input_width, height = (float)inference->input_height;
    for (int64_t row = 0; row < logits.rows && logits.columns > 1; row++) {
        const float *box = boxes.values + row * 4;
        fv_candidate candidate = {
            .struct_size = sizeof candidate,
            .box = box_around(box[0] * width, box[1] * height, box[2] * width, box[3] * height)};
        candidate.score =
            best_class(logits.values + row * logits.columns, logits.columns, &candidate.class_id);
        if (candidate.score > sink->min_score)
            sink->add(sink->user, &candidate);
    }
    return FV_OK;
}

FV_DECODER(.name = "detr", .help = "DETR: class logits and a box for each query", .distinct = true,
           .state_size = sizeof(struct detr), .properties = FV_LIST(properties), .decode = decode);
