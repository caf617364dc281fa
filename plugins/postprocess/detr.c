#include "postprocess/evidence.h"

#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum activation {
    SOFTMAX,
    SIGMOID,
    AUTO,
};

enum {
    COCO_IDS = 91,
    MANY_QUERIES = 50,
};

struct detr {
    const char *scores, *boxes;
    int32_t activation;
};

static const fv_property properties[] = {
    FV_TEXT(struct detr, scores, .initial_text = "logits", .help = "The output of class logits"),
    FV_TEXT(struct detr, boxes, .initial_text = "pred_boxes",
            .help = "The output of centres and sizes, as fractions of the input"),
    FV_CHOICE(struct detr, activation, .choices = FV_CHOICES("softmax", "sigmoid", "auto"),
              .initial = AUTO,
              .help = "softmax, with a last class for no object, as in DETR and YOLOS; sigmoid, as "
                      "in Deformable DETR, RT-DETR and D-FINE; auto is sigmoid if each logit has a "
                      "label"),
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
    FV_TRY(require_scores(fields_in_rows(output, 4, output.columns - 4)));
    for (int64_t row = 0; row < output.rows; row++) {
        const float *box = output.values + row * output.columns;
        const int32_t best = best_of(box + 4, output.columns - 4, 1);
        add(inference, box, best, box[4 + best], sink);
    }
    return FV_OK;
}

static enum activation activation_of(const struct detr *self, const fv_inference *inference)
{
    const int64_t labels = (int64_t)fv_model_labels(inference->model).count;
    return self->activation != AUTO ? (enum activation)self->activation
           : labels == output_columns(inference, self->scores, 0) ? SIGMOID
                                                                  : SOFTMAX;
}

/* Most queries find nothing. With softmax their last logit then leads; with sigmoid all are low.
 * AUTO if the logits show neither. */
static enum activation apparent_activation(struct table logits)
{
    int64_t last_leads = 0, all_low = 0;
    for (int64_t row = 0; row < logits.rows && logits.columns; row++) {
        const float *values = logits.values + row * logits.columns;
        const int32_t best = best_of(values, logits.columns, 1);
        last_leads += best == logits.columns - 1 && values[best] > 0;
        all_low += best != logits.columns - 1 && values[best] < 0;
    }
    return 2 * last_leads > logits.rows ? SOFTMAX : 2 * all_low > logits.rows ? SIGMOID : AUTO;
}

static fv_status check_activation(const struct detr *self, enum activation chosen,
                                  struct table logits)
{
    const enum activation apparent = self->activation == AUTO && logits.rows >= MANY_QUERIES
                                         ? apparent_activation(logits)
                                         : AUTO;
    if (apparent == AUTO || apparent == chosen)
        return FV_OK;
    return fv_fail(FV_FAILED, apparent == SIGMOID
                                  ? "its logits seem to have no class for no object; add "
                                    "'activation: sigmoid' to the card's 'output'"
                                  : "its last logit seems to be for no object; give that no label");
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct detr *self = state;
    if (inference->tensor_count == 1)
        return decode_joined(inference, sink);
    struct table scores, boxes;
    FV_TRY(output_scores_and_boxes(inference, self->scores, self->boxes, &scores, &boxes));
    const enum activation activation = activation_of(self, inference);
    FV_TRY(check_activation(self, activation, scores));
    for (int64_t row = 0; row < scores.rows && scores.columns > (activation == SOFTMAX); row++) {
        const float *logits = scores.values + row * scores.columns, *box = boxes.values + row * 4;
        if (activation == SIGMOID) {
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
           (inference->tensor_count == 1 ? 4 : activation_of(self, inference) == SOFTMAX);
}

/* RF-DETR's late exports name their classes, some of which may be unused. Release it with free().
 */
static char *rf_detr_labels(fv_map metadata, int64_t classes)
{
    json_auto_t *said = NULL, *labels = json_array();
    for (size_t i = 0; i < metadata.count && !said; i++) {
        if (strcmp(metadata.keys[i], "rfdetr_inference") == 0)
            said = json_loads(metadata.values[i], 0, NULL);
    }
    const json_t *names = json_object_get(said, "class_id_to_name");
    for (int64_t id = 0; names && id < classes; id++) {
        char key[24];
        g_snprintf(key, sizeof key, "%" G_GINT64_FORMAT, id);
        const char *name = json_string_value(json_object_get(names, key));
        json_array_append_new(labels, json_string(name ? name : ""));
    }
    return json_object_size(names) ? json_dumps(labels, 0) : NULL;
}

static void guess_joined(const fv_inference *inference, fv_guesses *guesses)
{
    struct table output;
    if (output_table(inference, NULL, 0, &output) != FV_OK || output.columns <= 4 ||
        inference->tensors[0].rank != 3 || anchors_for(inference, output.rows) ||
        !are_fractions(fields_in_rows(output, 0, 4)))
        return;
    const bool finished = output.columns == 6 && are_classes(fields_in_rows(output, 5, 1));
    const bool named = output_named(inference, "output0");
    fv_guesses_add(guesses,
                   FV_OPTIONS(fv_guess, .family = "Ultralytics' RT-DETR",
                              .evidence = finished             ? FV_POSSIBLE
                                          : named              ? FV_BY_NAMES
                                          : output.rows == 300 ? FV_BY_SHAPES
                                                               : FV_POSSIBLE,
                              .normalization = FV_UNIT_RANGE, .classes = output.columns - 4));
}

/* Transformers' RT-DETR and D-FINE are not normalised, and have no `pixel_mask`. */
static fv_guess family_of(const fv_model_sample *sample, enum activation activation, int64_t logits)
{
    fv_guess found =
        *FV_OPTIONS(fv_guess, .family = activation == SOFTMAX ? "DETR" : "Deformable DETR",
                    .normalization = FV_IMAGENET_RGB, .classes = logits - (activation == SOFTMAX));
    if (output_named(sample->inference, "dets")) {
        found.family = "RF-DETR";
    } else if (activation == SIGMOID && logits != COCO_IDS && !has_input(sample, "pixel_mask")) {
        found.family = "RT-DETR or D-FINE";
        found.normalization = FV_UNIT_RANGE;
        found.fit = "fit: stretch, method: antialias";
    } else if (sample->image->shape[2] < 0 && sample->image->shape[3] < 0) {
        found.fit = "fit: short-side, short_side: 800, max_aspect: 1.6667, method: antialias";
        found.width = found.height = -1;
    }
    return found;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    if (inference->tensor_count == 1)
        guess_joined(inference, guesses);
    const bool rf = output_named(inference, "dets") && output_named(inference, "labels");
    const char *names[] = {rf                                       ? "labels"
                           : output_named(inference, "pred_logits") ? "pred_logits"
                                                                    : "logits",
                           rf ? "dets" : "pred_boxes"};
    struct table logits, boxes;
    if (output_scores_and_boxes(inference, names[0], names[1], &logits, &boxes) != FV_OK)
        return;
    if (!output_named(inference, names[1]) &&
        (!are_fractions(fields_in_rows(boxes, 0, 4)) ||
         count_scores(fields_in_rows(logits, 0, logits.columns)) == logits.columns))
        return;
    const enum activation apparent = rf ? SIGMOID : apparent_activation(logits);
    const enum activation likeliest = apparent != AUTO                 ? apparent
                                      : logits.columns == COCO_IDS + 1 ? SOFTMAX
                                                                       : SIGMOID;
    char *labels = rf_detr_labels(sample->metadata, logits.columns);
    for (enum activation activation = SOFTMAX; activation <= SIGMOID; activation++) {
        g_autofree char *keys =
            g_strdup_printf("scores: %s, boxes: %s, activation: %s", names[0], names[1],
                            activation == SOFTMAX ? "softmax" : "sigmoid");
        fv_guess found = family_of(sample, activation, logits.columns);
        found.evidence = activation != likeliest             ? FV_POSSIBLE
                         : output_named(inference, names[1]) ? FV_BY_NAMES
                                                             : FV_BY_SHAPES;
        found.output = keys;
        found.labels = activation == SIGMOID ? labels : NULL;
        fv_guesses_add(guesses, &found);
    }
    free(labels);
}

FV_DECODER(.name = "detr", .help = "The DETR family: class logits and a box for each query",
           .distinct = true, .state_size = sizeof(struct detr), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .guess = guess);
