#include "postprocess/evidence.h"
#include "postprocess/trailer.h"

#include <glib.h>
#include <inttypes.h>

enum {
    OBJECTNESS = 4,
    FIRST_CLASS = 5,
};

struct yolov5 {
    struct trailer trailer;
    double multi_label_below;
};

static const fv_property properties[] = {
    TRAILER_PROPERTIES,
    FV_NUMBER(struct yolov5, multi_label_below, .initial = 0.05, .min = 0, .max = 1,
              .help = "With a `min_score` below this, as for measuring mAP, a box has each class "
                      "that scores enough, as in its makers' validation; otherwise only its best"),
};

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    return output_columns(inference, NULL, trailer_head(state, inference)) - FIRST_CLASS -
           trailer_width(state);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, trailer_head(state, inference), &output));
    const int64_t classes = count_classes(state, inference);
    if (classes < 1 || output.columns > output.rows)
        return fv_fail(FV_FAILED,
                       "it gives [1, %" PRId64 ", %" PRId64
                       "], not [1, boxes, 5 + classes]; check the card's 'decoder'",
                       output.rows, output.columns);
    FV_TRY(require_scores(fields_in_rows(output, OBJECTNESS, 1 + classes)));
    FV_TRY(require_pixels(inference, fields_in_rows(output, 0, 4)));
    const struct yolov5 *self = state;
    const bool every_class = sink->min_score < (float)self->multi_label_below;
    for (int64_t i = 0; i < output.rows; i++) {
        const float *row = output.values + i * output.columns;
        if (!(row[OBJECTNESS] > sink->min_score))
            continue;
        const fv_box box = box_around(row[0], row[1], row[2], row[3]);
        const int32_t first = every_class ? 0 : best_of(row + FIRST_CLASS, classes, 1);
        for (int32_t id = first; id < (every_class ? classes : first + 1); id++) {
            const float score = row[OBJECTNESS] * row[FIRST_CLASS + id];
            if (score > sink->min_score)
                trailer_add(
                    state, row + FIRST_CLASS + classes, 1,
                    FV_OPTIONS(fv_candidate, .box = box, .score = score, .class_id = id, .row = i),
                    sink);
        }
    }
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, trailer_head(state, inference), &output));
    const float *end = output.values + (candidate->row + 1) * output.columns;
    return trailer_finish(state, end - trailer_width(state), 1, inference, candidate, object);
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct table output;
    if (output_table(inference, NULL, first_table(inference), &output) != FV_OK ||
        output.columns <= FIRST_CLASS)
        return;
    const struct fields box = fields_in_rows(output, 0, 4);
    const struct fields scores = fields_in_rows(output, FIRST_CLASS, output.columns - FIRST_CLASS);
    int64_t classes;
    g_autofree char *keys = guess_scores_and_trailer(inference, scores, &classes);
    if (!keys || are_fractions(box))
        return;
    const int32_t anchors = anchors_for(inference, output.rows);
    const bool v6 =
        output_named(inference, "outputs") || are_all(fields_in_rows(output, OBJECTNESS, 1), 1);
    const bool finished = classes == 1 && are_corners(box) && are_classes(scores);
    const bool named = v6 ? output_named(inference, "outputs") != NULL
                          : anchors == 3 && has_input(sample, "images");
    fv_guess found = *FV_OPTIONS(fv_guess, .family = v6 ? "YOLOv6" : "YOLOv5 or v7",
                                 .evidence = finished   ? FV_POSSIBLE
                                             : !anchors ? FV_BY_SHAPES
                                             : named    ? FV_BY_NAMES
                                                        : FV_BY_LAYOUT,
                                 .normalization = FV_UNIT_RANGE, .fit = YOLO_LETTERBOX,
                                 .output = keys, .classes = classes);
    if (anchors == 1 && !v6) {
        found.family = "YOLOX, with its boxes decoded";
        found.evidence = MIN(found.evidence, FV_BY_SHAPES); /* `yolox` refuses it if so */
        found.bgr = true;
        found.normalization = NULL;
        found.fit = YOLOX_LETTERBOX;
    }
    fv_guesses_add(guesses, &found);
}

static bool find_scores(const void *state, const fv_inference *inference, fv_score_layout *layout)
{
    *layout = (fv_score_layout){trailer_head(state, inference), false, OBJECTNESS, 1};
    return true;
}

FV_DECODER(.name = "yolov5",
           .help = "YOLOv5, v6 and v7: rows of a centre and size in pixels, an objectness and "
                   "class scores",
           .state_size = sizeof(struct yolov5), .properties = FV_LIST(properties), .decode = decode,
           .count_classes = count_classes, .finish = finish, .guess = guess,
           .find_scores = find_scores);
