#include "analytics/appearance.h"

#include <glib.h>
#include <math.h>

enum {
    STRIPES = 6, /* from top to bottom, each with a histogram of Y, of U and of V */
    BINS = 8,
    ROWS = 4, /* of samples in a stripe */
    COLUMNS = 8,
    LEARNING_SPAN = 500,
    LEAST_LEARNT = 5,
};

static void normalize(struct appearance *self)
{
    float squares = 0;
    for (size_t i = 0; i < self->count; i++)
        squares += self->values[i] * self->values[i];
    if (!isnormal(squares)) {
        appearance_clear(self);
        return;
    }
    const float factor = 1 / sqrtf(squares);
    for (size_t i = 0; i < self->count; i++)
        self->values[i] *= factor;
}

struct appearance appearance_of_vector(const float *values, size_t count)
{
    struct appearance self = {g_memdup2(values, count * sizeof *values), count};
    normalize(&self);
    return self;
}

/* The pixel at this share of the way from `low` to `high`. */
static int32_t sample_at(float low, float high, float share, int32_t size)
{
    const float place = low + (high - low) * share;
    return (int32_t)CLAMP(place, 0, (float)size - 1);
}

struct appearance appearance_of_colors(const fv_pixels *pixels, fv_box box)
{
    /* The sides of a box are mostly background. */
    const float middle_share = 0.5F;
    /* Levels from the first bin to the last. Most things have little colour. */
    const float spans[] = {200, 80, 80};
    const fv_plane *luma = &pixels->planes[0];
    int32_t xs[COLUMNS];
    for (int32_t i = 0; i < COLUMNS; i++)
        xs[i] = sample_at(box.x0, box.x1,
                          0.5F + middle_share * (((float)i + 0.5F) / COLUMNS - 0.5F), luma->width);
    float counts[STRIPES * 3 * BINS] = {0};
    for (int32_t row = 0; row < STRIPES * ROWS; row++) {
        const int32_t y =
            sample_at(box.y0, box.y1, ((float)row + 0.5F) / (STRIPES * ROWS), luma->height);
        for (int32_t channel = 0; channel < 3; channel++) {
            const fv_plane *plane = &pixels->planes[channel];
            const int32_t shift = channel > 0;
            const uint8_t *levels = plane->data + (y >> shift) * plane->stride;
            float *bins = &counts[(ptrdiff_t)(row / ROWS * 3 + channel) * BINS];
            const float scale = (BINS - 1) / spans[channel];
            for (int32_t i = 0; i < COLUMNS; i++) {
                const float exact =
                    (float)(levels[xs[i] >> shift] - 128) * scale + (BINS - 1) / 2.F;
                const float place = CLAMP(exact, 0, BINS - 1.001F);
                const int32_t bin = (int32_t)place;
                bins[bin] += (float)bin + 1 - place;
                bins[bin + 1] += place - (float)bin;
            }
        }
    }
    /* The cosine of the roots is Bhattacharyya's coefficient. */
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        counts[i] = sqrtf(counts[i]);
    return appearance_of_vector(counts, G_N_ELEMENTS(counts));
}

double appearance_distance(struct appearance a, struct appearance b)
{
    if (!a.count || a.count != b.count)
        return NAN;
    float product = 0;
    for (size_t i = 0; i < a.count; i++)
        product += a.values[i] * b.values[i];
    return fmax(0, 1 - product);
}

void appearance_blend(struct appearance *self, struct appearance other, double share)
{
    if (!other.count)
        return;
    if (self->count != other.count) {
        appearance_clear(self);
        *self = appearance_of_vector(other.values, other.count);
        return;
    }
    for (size_t i = 0; i < self->count; i++)
        self->values[i] += (float)share * (other.values[i] - self->values[i]);
    normalize(self);
}

void appearance_clear(struct appearance *self)
{
    g_free(self->values);
    *self = (struct appearance){0};
}

static void take_in(struct running_mean *mean, double value)
{
    if (isnan(value))
        return;
    mean->count = MIN(mean->count + 1, LEARNING_SPAN);
    mean->value += (value - mean->value) / mean->count;
}

void appearance_scale_learn(struct appearance_scale *self, double same, double different)
{
    take_in(&self->same, same);
    take_in(&self->different, different);
}

double appearance_likeness(const struct appearance_scale *self, double distance)
{
    const double same = self->same.value, different = self->different.value;
    if (MIN(self->same.count, self->different.count) < LEAST_LEARNT || different < 2 * same + 1e-3)
        return NAN;
    return (different - distance) / (different - same);
}
