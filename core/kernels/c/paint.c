#include "kernels/table/table.h"

#include <stdlib.h>
#include <string.h>

FV_INLINE void paint_span(const struct fv_paint_job *job, const struct fv_ink *ink, int32_t left,
                          int32_t right, int32_t y)
{
    for (int32_t x = left; x < right; x++)
        fv_paint_sample(job, ink, 255, x, y);
}

FV_INLINE void paint_rect(const struct fv_paint_job *job, const struct fv_ink *ink,
                          struct fv_extent area)
{
    const size_t start = (size_t)area.left * job->target.channels;
    for (int32_t y = area.top; y < area.bottom; y++) {
        if (y == area.top || ink->opacity < 255)
            paint_span(job, ink, area.left, area.right, y);
        else
            memcpy(fv_row(&job->target, y) + start, fv_row(&job->target, area.top) + start,
                   (size_t)area.right * job->target.channels - start);
    }
}

/* Of each row, only the part is tried that lies near the line, with a pixel for rounding. */
FV_INLINE void paint_line(const struct fv_paint_job *job, const struct fv_stroke *stroke,
                          struct fv_extent area)
{
    const struct fv_stroke_line *line = &stroke->line;
    const double dx = (double)line->to.x - line->from.x, dy = (double)line->to.y - line->from.y;
    const double scale = 1 << job->shift, slope = dy != 0 ? dx / dy : 0;
    const double reach =
        dy != 0 ? ((line->thickness + scale) / 2 + 1) * sqrt(1 + slope * slope) : INFINITY;
    for (int32_t y = area.top; y < area.bottom; y++) {
        const double middle = line->from.x + ((y + 0.5) * scale - line->from.y) * slope;
        const double left = (middle - reach) / scale, right = (middle + reach) / scale + 1;
        if (left >= area.right || right <= area.left)
            continue;
        const int32_t end = right < area.right ? (int32_t)right : area.right;
        for (int32_t x = left > area.left ? (int32_t)left : area.left; x < end; x++)
            fv_paint_sample(job, &stroke->ink,
                            fv_coverage_at_depth(fv_depth_in_line(line, job->shift, x, y)), x, y);
    }
}

static int ascending(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

FV_INLINE void paint_polygon(const struct fv_paint_job *job, const struct fv_stroke *stroke,
                             struct fv_extent area, int32_t y)
{
    int32_t *crossings = fv_scratch(stroke->polygon.count * sizeof *crossings), count = 0;
    for (int32_t side = 0; side < stroke->polygon.count; side++) {
        crossings[count] = fv_crossing(job, &stroke->polygon, side, y);
        count += crossings[count] >= 0;
    }
    qsort(crossings, count, sizeof *crossings, ascending);
    for (int32_t i = 0; i + 1 < count; i += 2)
        paint_span(job, &stroke->ink, fv_max(crossings[i], area.left),
                   fv_min(crossings[i + 1], area.right), y);
}

FV_INLINE void paint_row(const struct fv_paint_job *job, const struct fv_stroke *stroke,
                         struct fv_extent area, int32_t y)
{
    if (stroke->kind == FV_STROKE_POLYGON) {
        paint_polygon(job, stroke, area, y);
    } else if (stroke->kind == FV_STROKE_STENCIL) {
        for (int32_t x = area.left; x < area.right; x++)
            fv_paint_sample(job, &stroke->ink, fv_stencil_coverage(job, &stroke->mask, x, y), x, y);
    } else {
        for (int32_t x = area.left; x < area.right; x++)
            fv_paint_sample(job, fv_tint_ink(job, &stroke->mask, x, y), 255, x, y);
    }
}

/* The copies are what no sample can alias, so the compiler keeps them in registers. */
FV_INLINE void paint_as(struct fv_paint_job job, int32_t shift, int32_t channels, int32_t begin,
                        int32_t end)
{
    job.shift = shift;
    job.target.channels = channels;
    for (int32_t i = 0; i < job.stroke_count; i++) {
        const struct fv_stroke stroke = job.strokes[i];
        struct fv_extent area = fv_extent_of(&stroke, job.shift);
        area.top = fv_max(area.top, begin);
        area.bottom = fv_min(area.bottom, end);
        if (stroke.kind == FV_STROKE_RECT) {
            paint_rect(&job, &stroke.ink, area);
        } else if (stroke.kind == FV_STROKE_LINE) {
            paint_line(&job, &stroke, area);
        } else {
            for (int32_t y = area.top; y < area.bottom; y++)
                paint_row(&job, &stroke, area, y);
        }
    }
}

/* The planes of video get loops of their own. */
static void paint(const void *given, int32_t begin, int32_t end)
{
    const struct fv_paint_job *job = given;
    if (job->target.channels == 1 && job->shift == 0)
        paint_as(*job, 0, 1, begin, end);
    else if (job->target.channels == 1)
        paint_as(*job, 1, 1, begin, end);
    else
        paint_as(*job, job->shift, job->target.channels, begin, end);
}

static void paste(const void *given, int32_t begin, int32_t end)
{
    const struct fv_paste_job *job = given;
    const int32_t channels = job->target.channels, length = job->target.width * channels;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *marks = fv_row(&job->mask, y >> job->shift);
        for (int32_t first = 0; first < job->mask.width; first++) {
            if (!marks[first])
                continue;
            const uint8_t *clear = memchr(marks + first, 0, job->mask.width - first);
            const int32_t start = (first << job->shift) * channels;
            first = clear ? (int32_t)(clear - marks) : job->mask.width;
            memcpy(fv_row(&job->target, y) + start, fv_row(&job->source, y) + start,
                   fv_min((first << job->shift) * channels, length) - start);
        }
    }
}

void fv_install_paint_c(struct fv_kernels *kernels)
{
    kernels->paint = paint;
    kernels->paste = paste;
}
