#include "postprocess/evidence.h"
#include "postprocess/skeleton.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum {
    OBJECTNESS = 4,
    FIRST_KEYPOINT = 5,
    CORNERS = 4,
};

struct yolov5_face {
    int32_t keypoints;
    bool corners;
};

static const fv_property properties[] = {
    FV_INT(struct yolov5_face, keypoints, .initial = 5, .min = 1, .max = MAX_KEYPOINTS,
           .help = "How many keypoints come before the class scores"),
    FV_BOOL(struct yolov5_face, corners,
            .help = "They are instead the four corners of the object, clockwise from its top left, "
                    "as of a number plate"),
};

static int32_t count_points(const struct yolov5_face *self)
{
    return self->corners ? CORNERS : self->keypoints;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    return output_columns(inference, NULL, 0) - FIRST_KEYPOINT - 2 * (int64_t)count_points(state);
}

static bool goes_clockwise(const fv_point *corners)
{
    for (int32_t i = 0; i < CORNERS; i++) {
        const fv_point a = corners[i], b = corners[(i + 1) % CORNERS],
                       c = corners[(i + 2) % CORNERS];
        if (!((b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x) > 0))
            return false;
    }
    return true;
}

static void add(const struct yolov5_face *self, const float *row, fv_candidate candidate,
                const fv_candidate_sink *sink)
{
    fv_keypoint keypoints[MAX_KEYPOINTS];
    fv_point corners[CORNERS];
    const float *numbers = row + FIRST_KEYPOINT;
    if (self->corners) {
        for (int32_t i = 0; i < CORNERS; i++, numbers += 2)
            corners[i] = (fv_point){numbers[0], numbers[1]};
        /* A model that is unsure may cross them, and then its box is the better guess. */
        candidate.corners = goes_clockwise(corners) ? corners : NULL;
    } else {
        for (int32_t i = 0; i < self->keypoints; i++, numbers += 2)
            keypoints[i] = (fv_keypoint){numbers[0], numbers[1], NAN};
        candidate.keypoints = keypoints;
        candidate.keypoint_count = (size_t)self->keypoints;
    }
    sink->add(sink->user, &candidate);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, 0, &output));
    const int64_t classes = count_classes(state, inference);
    if (classes < 1 || output.columns > output.rows)
        return fv_fail(FV_FAILED,
                       "it gives [1, %" PRId64 ", %" PRId64
                       "], not [1, boxes, 5 + %d + classes]; check the card's 'keypoints'",
                       output.rows, output.columns, 2 * count_points(state));
    for (int64_t i = 0; i < output.rows; i++) {
        const float *row = output.values + i * output.columns;
        if (!(row[OBJECTNESS] > sink->min_score))
            continue;
        const float *scores = row + output.columns - classes;
        const int32_t best = best_of(scores, classes, 1);
        const float score = row[OBJECTNESS] * scores[best];
        if (score > sink->min_score)
            add(state, row,
                *FV_OPTIONS(fv_candidate, .box = box_around(row[0], row[1], row[2], row[3]),
                            .score = score, .class_id = best),
                sink);
    }
    return FV_OK;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    struct table output;
    if (output_table(sample->inference, NULL, 0, &output) != FV_OK ||
        output.columns <= FIRST_KEYPOINT || !anchors_for(sample->inference, output.rows) ||
        !count_scores(fields_in_rows(output, OBJECTNESS, 1)))
        return;
    int64_t first_class = output.columns;
    while (first_class > FIRST_KEYPOINT && count_scores(fields_in_rows(output, first_class - 1, 1)))
        first_class--;
    const int64_t numbers = first_class - FIRST_KEYPOINT;
    if (first_class == output.columns || numbers < 2 || numbers % 2 ||
        count_scores(fields_in_rows(output, FIRST_KEYPOINT, 1)))
        return;
    const bool plates = numbers / 2 == CORNERS;
    g_autofree char *keys = g_strdup_printf("keypoints: %" PRId64, numbers / 2);
    fv_guesses_add(
        guesses, FV_OPTIONS(fv_guess, .family = plates ? "YOLOv5 for number plates" : "YOLOv5-Face",
                            .evidence = FV_BY_LAYOUT, .normalization = FV_UNIT_RANGE,
                            .fit = YOLO_LETTERBOX, .output = plates ? "corners: true" : keys,
                            .classes = output.columns - first_class));
}

FV_DECODER(.name = "yolov5-face",
           .help =
               "YOLOv5-Face and the plate detectors made from it: YOLOv5's rows, with keypoints "
               "before the class scores",
           .state_size = sizeof(struct yolov5_face), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .guess = guess);
