#include "postprocess/outputs.h"

#include <glib.h>
#include <inttypes.h>

enum {
    FIRST_CLASS = 4,
    BLOCK = 256,
};

struct yolov8 {
    int32_t keypoints, ignore;
    bool keypoint_scores;
};

static const fv_property properties[] = {
    TRAILER_PROPERTIES(struct yolov8),
};

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    const struct yolov8 *self = state;
    const fv_tensor *output = &inference->tensors[0];
    return output->shape[output->rank - 2] - FIRST_CLASS - self->ignore -
           self->keypoints * (2 + self->keypoint_scores);
}

static void add(const struct yolov8 *self, const float *column, int64_t step, int64_t classes,
                const fv_candidate_sink *sink)
{
    fv_keypoint keypoints[MAX_KEYPOINTS];
    read_keypoints(column + (FIRST_CLASS + classes) * step, step, self->keypoints,
                   self->keypoint_scores, keypoints);
    const int32_t best = best_of(column + FIRST_CLASS * step, classes, step);
    sink->add(sink->user, FV_OPTIONS(fv_candidate,
                                     .box = box_around(column[0], column[step], column[2 * step],
                                                       column[3 * step]),
                                     .score = column[(FIRST_CLASS + best) * step], .class_id = best,
                                     .keypoints = keypoints, .keypoint_count = self->keypoints));
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, 0, &output));
    const int64_t classes = count_classes(state, inference), cells = output.columns;
    if (classes < 1 || output.rows > cells)
        return fv_fail(FV_FAILED,
                       "it gives [1, %" PRId64 ", %" PRId64
                       "], not [1, 4 + classes, boxes]; check the card's 'decoder'",
                       output.rows, cells);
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
                add(state, output.values + first + i, cells, classes, sink);
        }
    }
    return FV_OK;
}

FV_DECODER(.name = "yolov8",
           .help = "YOLOv8, v9 and 11: columns of a centre and size in pixels, class scores and "
                   "any keypoints",
           .state_size = sizeof(struct yolov8), .properties = FV_LIST(properties), .decode = decode,
           .count_classes = count_classes);
