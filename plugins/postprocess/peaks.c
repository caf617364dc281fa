#include "postprocess/peaks.h"

#include "postprocess/outputs.h"

#include <glib.h>
#include <math.h>

enum {
    LEAST_CELLS = 4, /* a side of a heat map; what has fewer is a list of points */
};

struct heat_maps {
    const float *values;
    int64_t count, width, height;
    int64_t cell_step, map_step;
};

/* How far a map is from the proportions of the model's input. */
static double distortion(const fv_inference *inference, int64_t height, int64_t width)
{
    return fabs(
        log((double)width * inference->input_height / ((double)height * inference->input_width)));
}

static bool holds_floats(const fv_tensor *tensor, int32_t rank)
{
    return tensor->dtype == FV_FLOAT32 && tensor->rank == rank && tensor->shape[0] == 1 &&
           fv_tensor_bytes(tensor) && element_count(tensor) <= INT32_MAX;
}

static bool find_heat_maps(const fv_inference *inference, struct heat_maps *maps)
{
    const fv_tensor *tensor = &inference->tensors[0];
    const int64_t *shape = tensor->shape;
    if (!holds_floats(tensor, 4))
        return false;
    if (distortion(inference, shape[1], shape[2]) < distortion(inference, shape[2], shape[3]))
        *maps = (struct heat_maps){tensor->data, shape[3], shape[2], shape[1], shape[3], 1};
    else
        *maps =
            (struct heat_maps){tensor->data, shape[1], shape[3], shape[2], 1, shape[2] * shape[3]};
    return maps->count <= MAX_KEYPOINTS && MIN(maps->width, maps->height) >= LEAST_CELLS;
}

static float refined(const float *peak, int64_t step, int64_t place, int64_t length)
{
    if (place == 0 || place == length - 1)
        return (float)place;
    return (float)place + 0.25f * (float)((peak[step] > peak[-step]) - (peak[step] < peak[-step]));
}

/* Such models are trained with a cell's corner, not its centre, standing for its place. */
static void read_heat_maps(const fv_inference *inference, struct heat_maps maps, bool refine,
                           struct pose *pose)
{
    for (pose->count = 0; pose->count < (size_t)maps.count; pose->count++) {
        const float *map = maps.values + pose->count * maps.map_step;
        const int64_t cell = best_of(map, maps.width * maps.height, maps.cell_step);
        const int64_t column = cell % maps.width, row = cell / maps.width;
        const float *peak = map + cell * maps.cell_step;
        const float x = refine ? refined(peak, maps.cell_step, column, maps.width) : (float)column;
        const float y =
            refine ? refined(peak, maps.cell_step * maps.width, row, maps.height) : (float)row;
        pose->points[pose->count] =
            (fv_keypoint){x * (float)inference->input_width / (float)maps.width,
                          y * (float)inference->input_height / (float)maps.height, *peak};
    }
}

/* The bins for x come first, unless their names or their lengths say otherwise. */
static bool find_bins(const fv_inference *inference, const fv_tensor *axes[2])
{
    if (inference->tensor_count != 2)
        return false;
    const fv_tensor *a = &inference->tensors[0], *b = &inference->tensors[1];
    if (!holds_floats(a, 3) || !holds_floats(b, 3) || a->shape[1] != b->shape[1] ||
        a->shape[1] > MAX_KEYPOINTS)
        return false;
    const bool swapped = output_named(inference, "simcc_x") == b ||
                         distortion(inference, a->shape[2], b->shape[2]) <
                             distortion(inference, b->shape[2], a->shape[2]);
    axes[0] = swapped ? b : a;
    axes[1] = swapped ? a : b;
    return axes[0]->shape[2] * inference->input_height ==
           axes[1]->shape[2] * inference->input_width;
}

/* A keypoint is as sure as the less sure of its axes, as in MMPose. */
static void read_bins(const fv_inference *inference, const fv_tensor *const axes[2],
                      struct pose *pose)
{
    const int64_t across = axes[0]->shape[2], down = axes[1]->shape[2];
    const float bin = (float)inference->input_width / (float)across;
    for (pose->count = 0; pose->count < (size_t)axes[0]->shape[1]; pose->count++) {
        const float *xs = (const float *)axes[0]->data + pose->count * across;
        const float *ys = (const float *)axes[1]->data + pose->count * down;
        const int32_t x = best_of(xs, across, 1), y = best_of(ys, down, 1);
        pose->points[pose->count] =
            (fv_keypoint){(float)x * bin, (float)y * bin, MIN(xs[x], ys[y])};
    }
}

fv_status peaks_read(const fv_inference *inference, bool refine, struct pose *pose)
{
    struct heat_maps maps;
    const fv_tensor *axes[2];
    pose->count = 0;
    pose->score = 0;
    if (!inference->input_width || !inference->input_height || !inference->tensor_count)
        return fv_fail(FV_FAILED, "keypoints need the outputs of a model that was given an image");
    if (find_bins(inference, axes)) {
        read_bins(inference, axes, pose);
    } else if (find_heat_maps(inference, &maps)) {
        read_heat_maps(inference, maps, refine, pose);
    } else {
        g_autofree char *found = fv_tensor_describe(&inference->tensors[0]);
        return fv_fail(FV_FAILED,
                       "'%s' gives %s, not heat maps [1, keypoints, height, width] nor SimCC's two "
                       "outputs [1, keypoints, bins]",
                       fv_model_name(inference->model), found);
    }
    for (size_t i = 0; i < inference->tensor_count; i++) {
        if (has_bad_numbers(&inference->tensors[i]))
            return fail_for_bad_numbers(inference);
    }
    for (size_t i = 0; i < pose->count; i++) {
        pose->points[i].score = CLAMP(pose->points[i].score, 0, 1);
        pose->score += pose->points[i].score / (float)pose->count;
    }
    return FV_OK;
}
