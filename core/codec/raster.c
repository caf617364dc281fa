#include "codec/raster.h"

#include "data/image.h"

#include <math.h>

enum {
    FEWEST_LEVELS = 16, /* of 256; a picture that would be left with fewer is stretched */
};

struct range {
    float low, high;
};

static inline float sample_at(const uint8_t *row, enum fv_sample_type type, size_t index)
{
    if (type == FV_SAMPLE_UINT8)
        return row[index];
    if (type == FV_SAMPLE_UINT16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

/* Of `count` channels from `first` on. */
static struct range find_range(const struct fv_raster *raster, int32_t first, int32_t count)
{
    /* Maps mark a gap with the largest float, or with NaN. */
    const float no_data = 1e30f;
    struct range range = {INFINITY, -INFINITY};
    for (int32_t y = 0; y < raster->height; y++) {
        const uint8_t *row = raster->data + y * raster->stride;
        for (size_t x = 0; x < (size_t)raster->width; x++) {
            for (int32_t channel = first; channel < first + count; channel++) {
                const float value = sample_at(row, raster->type, x * raster->channels + channel);
                if (fabsf(value) < no_data)
                    range = (struct range){MIN(range.low, value), MAX(range.high, value)};
            }
        }
    }
    return range;
}

/* The least of the usual full scales that holds `highest`. */
static float full_scale(const struct fv_raster *raster, float highest)
{
    if (raster->type == FV_SAMPLE_FLOAT && highest <= 1)
        return 1;
    for (int bits = 8; bits <= 16; bits += 2) {
        if (highest < (float)(1 << bits))
            return (float)((1 << bits) - 1);
    }
    return highest;
}

/* The values that become black and white. Cameras put 10, 12 or 14 bits in a file of 16, and
 * thermal ones use a narrow band far from zero. */
static struct range choose_levels(const struct fv_raster *raster, int32_t colours)
{
    if (raster->type == FV_SAMPLE_UINT8)
        return (struct range){0, UINT8_MAX};
    if (raster->white > 0)
        return (struct range){0, raster->white};
    const struct range used = find_range(raster, 0, colours);
    const float white = full_scale(raster, used.high), span = used.high - used.low;
    const bool measured = colours == 1 || raster->type == FV_SAMPLE_FLOAT;
    if (span > 0 && (used.low < -span / 256 || (measured && span < white * FEWEST_LEVELS / 256))) {
        fv_log_once(FV_LOG_INFO, "a picture's values have no usual range, so its lowest is read as "
                                 "black and its highest as white; decode's `bits` sets a range");
        return used;
    }
    if (raster->type == FV_SAMPLE_UINT16 && white < UINT16_MAX && used.high > 0)
        fv_log_once(FV_LOG_INFO,
                    "a picture uses %d of its 16 bits, and is read as having that many; decode's "
                    "`bits` sets the number",
                    ilogbf(white + 1));
    return (struct range){0, white};
}

/* NaN becomes 0. */
static inline float clip(float fraction)
{
    return fraction > 0 ? MIN(fraction, 1) : 0;
}

static void convert_row(const struct fv_raster *raster, const uint8_t *from, int32_t colours,
                        struct range levels, float opaque, uint8_t *to)
{
    const float gain = 1 / (levels.high - levels.low);
    const enum fv_sample_type type = raster->type;
    for (size_t x = 0, at = 0; x < (size_t)raster->width; x++, at += raster->channels) {
        const float opacity =
            opaque > 0 ? clip(sample_at(from, type, at + colours + raster->cmyk) / opaque) : 1;
        for (int32_t channel = 0; channel < colours; channel++) {
            float value = clip((sample_at(from, type, at + channel) - levels.low) * gain);
            if (raster->cmyk)
                value = (1 - value) * (1 - clip(sample_at(from, type, at + 3) * gain));
            *to++ = (uint8_t)((1 - opacity * (1 - value)) * UINT8_MAX + 0.5f);
        }
    }
}

fv_status fv_raster_to_image(const struct fv_raster *raster, fv_image **image)
{
    const int32_t colours = raster->channels >= 3 ? 3 : 1, inks = colours + raster->cmyk;
    const bool alpha = raster->alpha && raster->channels > inks;
    if (raster->channels > inks + alpha)
        fv_log_once(FV_LOG_INFO, "a picture has %d channels, of which the first %s read",
                    raster->channels, colours == 1 ? "is" : "three are");
    const fv_image_info info = {.format = colours == 1 ? FV_GRAY8 : FV_RGB,
                                .width = raster->width,
                                .height = raster->height};
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, image, &pixels));

    const struct range levels = choose_levels(raster, inks);
    const float opaque = alpha ? full_scale(raster, find_range(raster, inks, 1).high) : 0;
    const bool plain = raster->type == FV_SAMPLE_UINT8 && raster->channels == colours;
    for (int32_t y = 0; y < raster->height; y++) {
        const uint8_t *from = raster->data + y * raster->stride;
        uint8_t *to = pixels.planes[0].data + y * pixels.planes[0].stride;
        if (plain)
            memcpy(to, from, (size_t)raster->width * colours);
        else
            convert_row(raster, from, colours, levels, opaque, to);
    }
    return FV_OK;
}
