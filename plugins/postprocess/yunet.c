#include "postprocess/outputs.h"

#include <glib.h>
#include <math.h>

enum {
    LANDMARKS = 5,
};

struct yunet {
    fv_numbers strides;
};

static const fv_property properties[] = {
    STRIDES_PROPERTY(struct yunet, "[8, 16, 32]"),
};

struct head {
    const float *scores, *objectness, *boxes, *landmarks;
};

static fv_status find_output(const fv_inference *inference, const char *kind, struct grid grid,
                             int32_t columns, const float **values)
{
    char name[32];
    g_snprintf(name, sizeof name, "%s_%d", kind, (int)grid.stride);
    struct table table;
    FV_TRY(output_table(inference, name, SIZE_MAX, &table));
    *values = table.values;
    if (table.rows != grid.cells || table.columns != columns)
        return fv_fail(FV_FAILED,
                       "'%s' is not [1, %d, %d]; its input's sides must be multiples of 32", name,
                       grid.cells, columns);
    return FV_OK;
}

static void decode_cell(const struct head *head, struct grid grid, int32_t cell,
                        const fv_candidate_sink *sink)
{
    const float score = head->scores[cell] * head->objectness[cell];
    if (!(score > sink->min_score))
        return;
    const int32_t column = cell % grid.across, row = cell / grid.across;
    const float x = (float)column, y = (float)row, stride = grid.stride;
    const float *box = head->boxes + cell * 4, *mark = head->landmarks + cell * 2 * LANDMARKS;
    fv_keypoint keypoints[LANDMARKS];
    for (int i = 0; i < LANDMARKS; i++, mark += 2)
        keypoints[i] = (fv_keypoint){(mark[0] + x) * stride, (mark[1] + y) * stride, NAN};
    sink->add(sink->user,
              FV_OPTIONS(fv_candidate, .score = score, .keypoints = keypoints,
                         .keypoint_count = LANDMARKS,
                         .box = box_around((box[0] + x) * stride, (box[1] + y) * stride,
                                           expf(box[2]) * stride, expf(box[3]) * stride)));
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const fv_numbers strides = ((const struct yunet *)state)->strides;
    for (size_t i = 0; i < strides.count; i++) {
        const struct grid grid = grid_for(inference, strides.items[i]);
        struct head head;
        FV_TRY(find_output(inference, "cls", grid, 1, &head.scores));
        FV_TRY(find_output(inference, "obj", grid, 1, &head.objectness));
        FV_TRY(find_output(inference, "bbox", grid, 4, &head.boxes));
        FV_TRY(find_output(inference, "kps", grid, 2 * LANDMARKS, &head.landmarks));
        for (int32_t cell = 0; cell < grid.cells; cell++)
            decode_cell(&head, grid, cell, sink);
    }
    return FV_OK;
}

static int64_t count_classes(const void *state G_GNUC_UNUSED,
                             const fv_inference *inference G_GNUC_UNUSED)
{
    return 1;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    if (output_named(inference, "kps_8"))
        fv_guesses_add(guesses, FV_OPTIONS(fv_guess, .family = "YuNet", .evidence = FV_BY_NAMES,
                                           .bgr = true, .fit = "fit: letterbox, align: top-left",
                                           .classes = 1, .labels = "[face]"));
}

FV_DECODER(.name = "yunet",
           .help = "YuNet: faces, with the eyes, the nose and the mouth's corners as keypoints",
           .state_size = sizeof(struct yunet), .properties = FV_LIST(properties), .decode = decode,
           .count_classes = count_classes, .guess = guess);
