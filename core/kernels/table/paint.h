/* The jobs behind fovea/canvas.h, and the arithmetic that defines what a stroke covers. Their rows
 * are the target's. Floats give the same bits everywhere, since no compiler may fuse them. */
#ifndef FOVEA_KERNELS_PAINT_H
#define FOVEA_KERNELS_PAINT_H

#include "kernels/table/sampling.h"

#include <math.h>

/* They touch few pixels, so none has a variant for vectors. */
#define FV_PAINT_KERNELS(X) X(paint) X(paste)

enum {
    FV_MAX_COORDINATE = 1000000, /* within which a float is good to a small part of a pixel */
};

enum fv_stroke_kind {
    FV_STROKE_RECT,
    FV_STROKE_LINE,
    FV_STROKE_POLYGON,
    FV_STROKE_STENCIL,
    FV_STROKE_TINT,
};

/* `levels` are a pixel's bytes, or its Y, U and V. */
struct fv_ink {
    uint8_t levels[3], opacity;
};

struct fv_vertex {
    float x, y;
};

struct fv_stroke_line {
    struct fv_vertex from, to;
    float thickness;
};

struct fv_stroke_polygon {
    uint32_t vertices;
    int32_t count;
};

/* A stencil's opacities, or a tint's values. */
struct fv_stroke_mask {
    uint32_t bytes;
    int32_t width, height;
    int32_t x, y;                /* of a stencil's corner */
    struct fv_projection to_map; /* a tint's, from half pixels of the image */
    uint32_t inks;               /* a tint's */
    int32_t ink_count;
};

/* Places are in the image's pixels, and each uint32_t is an offset into the job's `data`. */
struct fv_stroke {
    int32_t left, top, right, bottom; /* it paints nothing outside these, which are in the image */
    enum fv_stroke_kind kind;
    struct fv_ink ink;
    union {
        struct fv_stroke_line line;
        struct fv_stroke_polygon polygon;
        struct fv_stroke_mask mask;
    };
};

/* Lays strokes over one plane, in their order. */
struct fv_paint_job {
    fv_plane target;
    int32_t shift;       /* 1 if a sample is 2x2 pixels, else 0 */
    int32_t first_level; /* which of an ink's levels is the plane's first channel */
    const struct fv_stroke *strokes;
    int32_t stroke_count;
    const uint8_t *data;
};

/* Copies the samples (x, y) for which `mask` is not 0 at (x >> shift, y >> shift). */
struct fv_paste_job {
    fv_plane source, target, mask;
    int32_t shift;
};

struct fv_extent {
    int32_t left, top, right, bottom;
};

/* The samples that a stroke may touch. */
FV_INLINE struct fv_extent fv_extent_of(const struct fv_stroke *stroke, int32_t shift)
{
    const struct fv_extent extent = {stroke->left >> shift, stroke->top >> shift,
                                     (stroke->right + shift) >> shift,
                                     (stroke->bottom + shift) >> shift};
    return extent;
}

FV_INLINE float fv_sample_center(int32_t index, int32_t shift)
{
    return ((float)index + 0.5f) * (float)(1 << shift);
}

/* How many samples deep in a line a sample lies. It is covered from 1 on, and clear up to 0. */
FV_INLINE float fv_depth_in_line(const struct fv_stroke_line *line, int32_t shift, int32_t column,
                                 int32_t row)
{
    const float dx = line->to.x - line->from.x, dy = line->to.y - line->from.y;
    const float x = fv_sample_center(column, shift) - line->from.x;
    const float y = fv_sample_center(row, shift) - line->from.y;
    const float length = dx * dx + dy * dy, projected = x * dx + y * dy;
    const float along = projected <= 0 ? 0 : projected >= length ? 1 : projected / length;
    const float across = x - along * dx, down = y - along * dy;
    return 0.5f + (line->thickness / 2 - sqrtf(across * across + down * down)) * (shift ? 0.5f : 1);
}

FV_INLINE int32_t fv_coverage_at_depth(float depth)
{
    return depth >= 1 ? 255 : depth > 0 ? (int32_t)(255 * depth) : 0;
}

/* The first sample of a row that is to the right of a polygon's side; -1 if that misses the row. */
FV_INLINE int32_t fv_crossing(const struct fv_paint_job *job,
                              const struct fv_stroke_polygon *polygon, int32_t side, int32_t row)
{
    const struct fv_vertex *all = (const struct fv_vertex *)(job->data + polygon->vertices);
    const struct fv_vertex a = all[side], b = all[side + 1 < polygon->count ? side + 1 : 0];
    const float y = fv_sample_center(row, job->shift);
    if ((a.y <= y) == (b.y <= y))
        return -1;
    const float x = a.x + (b.x - a.x) * ((y - a.y) / (b.y - a.y));
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): what is negative becomes 0 anyway
    return fv_max((int32_t)(x * (job->shift ? 0.5f : 1) + 0.5f), 0);
}

/* The mean over a sample's pixels, which may hang over the stencil's edge. */
FV_INLINE int32_t fv_stencil_coverage(const struct fv_paint_job *job,
                                      const struct fv_stroke_mask *mask, int32_t column,
                                      int32_t row)
{
    const int32_t left = (column << job->shift) - mask->x, top = (row << job->shift) - mask->y;
    int32_t sum = 0;
    for (int32_t y = fv_max(top, 0); y <= fv_min(top + job->shift, mask->height - 1); y++) {
        for (int32_t x = fv_max(left, 0); x <= fv_min(left + job->shift, mask->width - 1); x++)
            sum += job->data[mask->bytes + (size_t)y * mask->width + x];
    }
    return sum >> 2 * job->shift;
}

/* NULL where the map is 0, and beside it. */
FV_INLINE const struct fv_ink *fv_tint_ink(const struct fv_paint_job *job,
                                           const struct fv_stroke_mask *mask, int32_t column,
                                           int32_t row)
{
    const int32_t x = (2 * column + 1) << job->shift, y = (2 * row + 1) << job->shift;
    const float *m = mask->to_map.m, w = 1 / fv_linear_form(m + 6, x, y);
    const float across = fv_linear_form(m, x, y) * w, down = fv_linear_form(m + 3, x, y) * w;
    if (!(across >= 0 && across < (float)mask->width && down >= 0 && down < (float)mask->height))
        return NULL;
    const uint8_t value =
        job->data[mask->bytes + (size_t)(int32_t)down * mask->width + (int32_t)across];
    return value ? (const struct fv_ink *)(job->data + mask->inks) + value % mask->ink_count : NULL;
}

FV_INLINE uint8_t fv_mix(uint32_t under, uint32_t over, uint32_t opacity)
{
    return (uint8_t)((under * (255 - opacity) + over * opacity + 127) / 255);
}

/* `coverage` is out of 255. */
FV_INLINE void fv_paint_sample(const struct fv_paint_job *job, const struct fv_ink *ink,
                               int32_t coverage, int32_t column, int32_t row)
{
    if (!ink || !coverage)
        return;
    uint8_t *sample = fv_row(&job->target, row) + column * job->target.channels;
    const uint8_t opacity = fv_mix(0, ink->opacity, coverage);
    for (int32_t i = 0; i < job->target.channels; i++)
        sample[i] = fv_mix(sample[i], ink->levels[job->first_level + i], opacity);
}

#endif
