/* The operations that map levels along a curve that does not depend on the picture. */
#include <fovea/filter.h>

#include "base/base.h"
#include "kernels/luma.h"
#include "kernels/table/levels.h"

#include <math.h>

static void scale_chroma(fv_queue *queue, fv_plane source, fv_plane target, double gain,
                         bool limited)
{
    struct fv_look_up_job job = {.source = source, .target = target};
    const double low = limited ? 16 : 0, high = limited ? 240 : 255;
    for (int32_t value = 0; value < FV_LEVELS; value++)
        job.fixed_table[value] = (uint8_t)lrint(fmin(fmax(128 + (value - 128) * gain, low), high));
    fv_run_look_up(queue, &job);
}

static fv_status map_levels(const fv_image *image, const uint8_t levels[FV_LEVELS],
                            double chroma_gain, fv_image **result)
{
    const bool limited = fv_has_limited_range(image);
    const fv_pixels source = fv_image_planes(image);
    fv_pixels target = {.plane_count = 1};
    if (chroma_gain == 1)
        FV_TRY(fv_image_new_first_plane(image, result, &target.planes[0]));
    else
        FV_TRY(fv_image_new_on(fv_image_queue(image), fv_image_describe(image), result, &target));

    struct fv_look_up_job job = {.source = source.planes[0], .target = target.planes[0]};
    for (int32_t value = 0; value < FV_LEVELS; value++)
        job.fixed_table[value] =
            fv_value_of_level(levels[fv_level_of_value(value, limited)], limited);
    fv_run_look_up(fv_image_queue(image), &job);
    for (int32_t i = 1; i < target.plane_count; i++)
        scale_chroma(fv_image_queue(image), source.planes[i], target.planes[i], chroma_gain,
                     limited);
    return FV_OK;
}

static fv_status check_points(const fv_point *points, size_t count)
{
    if (!points || count == 0)
        return fv_fail(FV_INVALID, "a contrast curve needs at least one point");
    for (size_t i = 0; i < count; i++) {
        const fv_point point = points[i];
        if (!(point.x >= 0 && point.x <= 255 && point.y >= 0 && point.y <= 255))
            return fv_fail(FV_INVALID,
                           "a contrast curve's pixel values must be from 0 to 255, not (%g, %g)",
                           point.x, point.y);
        if (i > 0 && point.x <= points[i - 1].x)
            return fv_fail(FV_INVALID, "a contrast curve's old values must rise, but %g follows %g",
                           point.x, points[i - 1].x);
    }
    return FV_OK;
}

fv_status fv_image_contrast(const fv_image *image, const fv_point *points, size_t count,
                            fv_image **result)
{
    *result = NULL;
    FV_TRY(check_points(points, count));
    uint8_t levels[FV_LEVELS];
    fv_point from = {0, 0};
    size_t next = 0;
    for (int32_t level = 0; level < FV_LEVELS; level++) {
        while (next < count && points[next].x <= level)
            from = points[next++];
        const fv_point to = next < count ? points[next] : (fv_point){255, 255};
        const double along = level == from.x ? 0 : (level - from.x) / (to.x - from.x);
        levels[level] = (uint8_t)lrint(from.y + along * (to.y - from.y));
    }
    return map_levels(image, levels, 1, result);
}

static fv_status default_or_positive(const char *name, double *number, double by_default)
{
    if (*number < 0 || !isfinite(*number))
        return fv_fail(FV_INVALID, "a tone's %s must be finite and above 0, not %g", name, *number);
    *number = *number == 0 ? by_default : *number;
    return FV_OK;
}

static fv_status read_tone_options(const fv_tone_options *options, fv_tone_options *tone)
{
    FV_TRY(fv_copy_sized(tone, sizeof *tone, options));
    FV_TRY(default_or_positive("gain", &tone->gain, 1));
    FV_TRY(default_or_positive("strength", &tone->strength, 255));
    FV_TRY(default_or_positive("gamma", &tone->gamma, 1));
    if (!isfinite(tone->offset))
        return fv_fail(FV_INVALID, "a tone's offset must be finite, not %g", tone->offset);
    if ((unsigned)tone->curve > FV_TONE_EXPONENTIAL)
        return fv_fail(FV_INVALID, "%d is not a tone curve", (int)tone->curve);
    tone->levels = tone->levels ? tone->levels : FV_LEVELS;
    if (tone->levels < 2 || tone->levels > FV_LEVELS)
        return fv_fail(FV_INVALID, "a tone keeps from 2 to 256 levels, not %d", tone->levels);
    return FV_OK;
}

static uint8_t toned(int32_t level, const fv_tone_options *tone)
{
    const double linear = level * tone->gain + tone->offset;
    double x = CLAMP(linear, 0, 255) / 255;
    if (tone->curve == FV_TONE_LOG)
        x = log1p(tone->strength * x) / log1p(tone->strength);
    else if (tone->curve == FV_TONE_EXPONENTIAL)
        x = expm1(x * log1p(tone->strength)) / tone->strength;
    if (tone->gamma != 1)
        x = pow(fmin(x, 1), tone->gamma);
    const int32_t rounded = (int32_t)lrint(255 * (tone->invert ? 1 - x : x));
    if (tone->levels == FV_LEVELS)
        return (uint8_t)rounded;
    const int32_t band = rounded * tone->levels / FV_LEVELS, top_band = tone->levels - 1;
    return (uint8_t)((band * 255 + top_band / 2) / top_band);
}

fv_status fv_image_tone(const fv_image *image, const fv_tone_options *options, fv_image **result)
{
    *result = NULL;
    fv_tone_options tone;
    FV_TRY(read_tone_options(options, &tone));
    uint8_t levels[FV_LEVELS];
    for (int32_t level = 0; level < FV_LEVELS; level++)
        levels[level] = toned(level, &tone);
    return map_levels(image, levels, tone.invert ? -tone.gain : tone.gain, result);
}
