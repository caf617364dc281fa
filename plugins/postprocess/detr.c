#include "postprocess/outputs.h"

#include <math.h>

enum activation {
    SOFTMAX,
    SIGMOID,
};

struct detr {
    const char *scores, *boxes;
    int32_t activation;
};

static const fv_property properties[] = {
    FV_TEXT(struct detr, scores, .initial_text = "logits", .help = "The output of class logits"),
    FV_TEXT(struct detr, boxes, .initial_text = "pred_boxes",
            .help = "The output of centres and sizes, as fractions of the input"),
    FV_CHOICE(struct detr, activation, .choices = FV_CHOICES("softmax", "sigmoid"),
              .help = "softmax, with a last class for no object, as in DETR and YOLOS; sigmoid, as "
                      "in Deformable DETR, RT-DETR and D-FINE"),
};

static void add(const fv_inference *inference, const float *box, int32_t class_id, float score,
                const fv_candidate_sink *sink)
{
    const float width = (float)inference->input_width, height = (float)inference->input_height;
    if (score > sink->min_score)
        sink->add(sink->user, FV_OPTIONS(fv_candidate, .score = score, .class_id = class_id,
                                         .box = box_around(box[0] * width, box[1] * height,
                                                           box[2] * width, box[3] * height)));
}

/* Ultralytics' RT-DETR has one output, in which finished scores follow each box. */
static fv_status decode_joined(const fv_inference *inference, const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, 0, &output));
    if (output.columns <= 4 || output.columns > output.rows * 8)
        return fv_fail(FV_FAILED, "its one output is not [1, queries, 4 + classes]");
    for (int64_t row = 0; row < output.rows; row++) {
        const float *box = output.values + row * output.columns;
        const int32_t best = best_of(box + 4, output.columns - 4, 1);
        add(inference, box, best, box[4 + best], sink);
    }
    return FV_OK;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct detr *self = state;
    if (inference->tensor_count == 1)
        return decode_joined(inference, sink);
    struct table scores, boxes;
    FV_TRY(output_scores_and_boxes(inference, self->scores, self->boxes, &scores, &boxes));
    for (int64_t row = 0; row < scores.rows && scores.columns > (self->activation == SOFTMAX);
         row++) {
        const float *logits = scores.values + row * scores.columns, *box = boxes.values + row * 4;
        if (self->activation == SIGMOID) {
            for (int32_t i = 0; i < scores.columns; i++)
                add(inference, box, i, 1 / (1 + expf(-logits[i])), sink);
            continue;
        }
        const int32_t best = best_of(logits, scores.columns - 1, 1);
        float sum = 0;
        for (int64_t i = 0; i < scores.columns; i++)
            sum += expf(logits[i] - logits[best]);
        add(inference, box, best, 1 / sum, sink);
    }
    return FV_OK;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    const struct detr *self = state;
    return output_columns(inference, self->scores, 0) -
           (inference->tensor_count == 1 ? 4 : self->activation == SOFTMAX);
}

FV_DECODER(.name = "detr", .help = "The DETR family: class logits and a box for each query",
           .distinct = true, .state_size = sizeof(struct detr), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes);
