#include "postprocess/heat_maps.h"

#include "common/boxes.h"
#include "postprocess/outputs.h"

#include <math.h>

static float value_at(const struct maps *maps, int32_t channel, int32_t x, int32_t y)
{
    const int64_t cell =
        (int64_t)CLAMP(y, 0, maps->height - 1) * maps->width + CLAMP(x, 0, maps->width - 1);
    return maps->values[cell * maps->cell_step + channel * maps->channel_step];
}

float maps_value(const struct maps *maps, int32_t channel, float x, float y)
{
    const int32_t left = (int32_t)floorf(x), top = (int32_t)floorf(y);
    float sum = 0;
    for (int32_t row = top; row <= top + 1; row++) {
        for (int32_t column = left; column <= left + 1; column++)
            sum += (1 - fabsf(x - (float)column)) * (1 - fabsf(y - (float)row)) *
                   value_at(maps, channel, column, row);
    }
    return sum;
}

/* Of equal neighbours, the first counts. */
static bool is_peak(const struct maps *maps, int32_t joint, int32_t x, int32_t y, float heat)
{
    for (int32_t row = MAX(y - 1, 0); row <= MIN(y + 1, maps->height - 1); row++) {
        for (int32_t column = MAX(x - 1, 0); column <= MIN(x + 1, maps->width - 1); column++) {
            const float other = value_at(maps, joint, column, row);
            if (!(other <= heat) || (other == heat && (row < y || (row == y && column < x))))
                return false;
        }
    }
    return true;
}

/* The top of the parabola through three values. */
static float vertex(float before, float peak, float after)
{
    const float shift = (after - before) / (2 * (2 * peak - before - after));
    return isfinite(shift) ? CLAMP(shift, -0.5f, 0.5f) : 0;
}

static void keep_peak(struct peaks *peaks, fv_keypoint point)
{
    if (peaks->count < MAX_PEAKS) {
        peaks->points[peaks->count++] = point;
        return;
    }
    fv_keypoint *weakest = peaks->points;
    for (fv_keypoint *other = peaks->points; other < peaks->points + MAX_PEAKS; other++)
        weakest = other->score < weakest->score ? other : weakest;
    *weakest = point.score > weakest->score ? point : *weakest;
}

void maps_find_peaks(const struct maps *maps, int32_t joint, float least, struct peaks *peaks)
{
    peaks->count = 0;
    for (int32_t y = 0; y < maps->height; y++) {
        for (int32_t x = 0; x < maps->width; x++) {
            const float heat = value_at(maps, joint, x, y);
            if (!(heat > least) || !is_peak(maps, joint, x, y, heat))
                continue;
            const float across =
                vertex(value_at(maps, joint, x - 1, y), heat, value_at(maps, joint, x + 1, y));
            const float down =
                vertex(value_at(maps, joint, x, y - 1), heat, value_at(maps, joint, x, y + 1));
            keep_peak(peaks, (fv_keypoint){(float)x + across, (float)y + down, heat});
        }
    }
}

void maps_add_person(const struct maps *maps, const fv_inference *inference,
                     const fv_keypoint *const *joints, size_t count, float score,
                     const fv_candidate_sink *sink)
{
    const float across = (float)inference->input_width / (float)maps->width;
    const float down = (float)inference->input_height / (float)maps->height;
    fv_keypoint points[MAX_KEYPOINTS];
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        const fv_keypoint *peak = joints[i];
        if (!peak)
            continue;
        points[i] = (fv_keypoint){(peak->x + 0.5f) * across, (peak->y + 0.5f) * down, peak->score};
        box = box_union(box, box_around(points[i].x, points[i].y, 2, 2));
    }
    for (size_t i = 0; i < count; i++) {
        if (!joints[i])
            points[i] = (fv_keypoint){(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, 0};
    }
    sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = score, .keypoints = points,
                                     .keypoint_count = count));
}
