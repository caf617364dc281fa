#include "postprocess/evidence.h"

#include <glib.h>
#include <math.h>

enum {
    MOBILENET_PRIORS = 1917,
};

struct ssd {
    bool offsets;
};

static const fv_property properties[] = {
    FV_BOOL(struct ssd, offsets,
            .help = "Boxes are offsets from the 1,917 priors of MindSpore's SSD300 on MobileNet or "
                    "GhostNet"),
};

/* `size` is the prior's height and width. */
static void apply_offsets(float *box, double y, double x, const double size[2])
{
    const double center[] = {y, x};
    for (size_t axis = 0; axis < 2; axis++) {
        const double middle = center[axis] + 0.1 * box[axis] * size[axis];
        const double half = exp(0.2 * box[axis + 2]) * size[axis] / 2;
        box[axis] = (float)CLAMP(middle - half, 0, 1);
        box[axis + 2] = (float)CLAMP(middle + half, 0, 1);
    }
}

static float *corners_from_offsets(const float *offsets)
{
    static const int32_t strides[] = {16, 32, 64, 100, 150, 300};
    static const double scales[] = {0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1};
    float *corners = g_memdup2(offsets, sizeof *corners * 4 * MOBILENET_PRIORS), *box = corners;
    for (size_t level = 0; level < G_N_ELEMENTS(strides); level++) {
        const double side = scales[level], first = level ? side : 0.1, root3 = sqrt(3);
        const double between = sqrt(side * scales[level + 1]), step = strides[level] / 300.0;
        const double sizes[][2] = {{first, first},
                                   {side / G_SQRT2, side * G_SQRT2},
                                   {side * G_SQRT2, side / G_SQRT2},
                                   {side / root3, side * root3},
                                   {side * root3, side / root3},
                                   {between, between}};
        const int32_t cells = (300 + strides[level] - 1) / strides[level];
        for (int32_t y = 0; y < cells; y++) {
            for (int32_t x = 0; x < cells; x++) {
                for (size_t i = 0; i < (level ? 6 : 3); i++, box += 4)
                    apply_offsets(box, (y + 0.5) * step, (x + 0.5) * step, sizes[i]);
            }
        }
    }
    return corners;
}

static void add(const fv_inference *inference, const float *corners, float score, double class_id,
                const fv_candidate_sink *sink)
{
    if (!(score > sink->min_score && class_id >= 0 && class_id < 1e6))
        return;
    const float width = (float)inference->input_width, height = (float)inference->input_height;
    const fv_box box = {corners[1] * width, corners[0] * height, corners[3] * width,
                        corners[2] * height};
    sink->add(sink->user,
              FV_OPTIONS(fv_candidate, .box = box, .score = score, .class_id = (int32_t)class_id));
}

static fv_status decode_priors(const struct ssd *self, const fv_inference *inference,
                               const fv_candidate_sink *sink)
{
    struct table boxes, scores;
    FV_TRY(output_table(inference, "boxes", 0, &boxes));
    FV_TRY(output_table(inference, "scores", 1, &scores));
    if (boxes.columns != 4 || boxes.rows != scores.rows)
        return fv_fail(FV_FAILED, "it needs an output of boxes, and then one of their scores");
    FV_TRY(require_scores(fields_in_rows(scores, 0, scores.columns)));
    if (self->offsets && boxes.rows != MOBILENET_PRIORS)
        return fv_fail(FV_FAILED, "'offsets' needs %d boxes, one for each prior", MOBILENET_PRIORS);
    g_autofree float *decoded = self->offsets ? corners_from_offsets(boxes.values) : NULL;
    boxes.values = decoded ? decoded : boxes.values;
    for (int64_t row = 0; row < boxes.rows; row++) {
        for (int32_t column = 1; column < scores.columns; column++)
            add(inference, boxes.values + row * 4, scores.values[row * scores.columns + column],
                column, sink);
    }
    return FV_OK;
}

static const fv_tensor *part(const fv_inference *inference, const char *name, size_t position)
{
    const fv_tensor *named = output_named(inference, name);
    return named ? named : &inference->tensors[position];
}

static fv_status decode_detections(const fv_inference *inference, const fv_candidate_sink *sink)
{
    const fv_tensor *count = part(inference, "num_detections", 0),
                    *scores = part(inference, "detection_scores", 1),
                    *classes = part(inference, "detection_classes", 3);
    struct table boxes;
    FV_TRY(output_table(inference, "detection_boxes", 2, &boxes));
    if (boxes.columns != 4 || element_count(count) != 1 || element_count(scores) != boxes.rows ||
        element_count(classes) != boxes.rows)
        return fv_fail(FV_FAILED, "its outputs must be a count, scores, boxes and classes");
    for (int64_t row = 0; row < boxes.rows && (double)row < fv_tensor_value(count, 0); row++)
        add(inference, boxes.values + row * 4, (float)fv_tensor_value(scores, row),
            fv_tensor_value(classes, row), sink);
    return FV_OK;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    return inference->tensor_count < 4 ? decode_priors(state, inference, sink)
                                       : decode_detections(inference, sink);
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const bool named = output_named(inference, "detection_boxes");
    const fv_tensor *scores = output_named(inference, "detection_multiclass_scores");
    fv_guesses_add(guesses,
                   FV_OPTIONS(fv_guess, .family = "TensorFlow's SSD",
                              .evidence = named ? FV_BY_NAMES : FV_POSSIBLE,
                              .normalization = named ? NULL : FV_SIGNED_RANGE,
                              .classes = scores && scores->rank == 3 ? scores->shape[2] : 0));
}

FV_DECODER(.name = "ssd",
           .help = "TensorFlow's and MindSpore's SSDs, with y0, x0, y1, x1 as fractions and class "
                   "0 for the background: boxes and scores, or a count, scores, boxes and classes",
           .state_size = sizeof(struct ssd), .properties = FV_LIST(properties), .decode = decode,
           .guess = guess);
