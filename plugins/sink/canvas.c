#include "sink/canvas.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* The samples of one plane that a rectangle of the image touches. */
struct span {
    int32_t x0, y0, x1, y1;
    int32_t scale; /* pixels a sample, each way */
};

static void to_yuv(const fv_image_info *info, uint8_t red, uint8_t green, uint8_t blue,
                   uint8_t yuv[3])
{
    const double red_share = info->matrix == FV_BT709 ? 0.2126 : 0.299;
    const double blue_share = info->matrix == FV_BT709 ? 0.0722 : 0.114;
    const double luma = red_share * red + (1 - red_share - blue_share) * green + blue_share * blue;
    const bool full = info->range == FV_RANGE_FULL;
    const double chroma_gain = full ? 0.5 : 112.0 / 255;
    yuv[0] = lround(full ? luma : 16 + luma * 219 / 255);
    yuv[1] = lround(fmin(255, 128 + chroma_gain * (blue - luma) / (1 - blue_share)));
    yuv[2] = lround(fmin(255, 128 + chroma_gain * (red - luma) / (1 - red_share)));
}

struct paint canvas_paint(const struct canvas *canvas, uint32_t rgb)
{
    const uint8_t red = rgb >> 16, green = rgb >> 8, blue = rgb;
    if (canvas->info.format == FV_RGB)
        return (struct paint){{{red, green, blue}}};
    if (canvas->info.format == FV_BGR)
        return (struct paint){{{blue, green, red}}};
    uint8_t yuv[3];
    to_yuv(&canvas->info, red, green, blue, yuv);
    /* I420 reads one byte for its second plane, and NV12 two. */
    return (struct paint){{{yuv[0]}, {yuv[1], yuv[2]}, {yuv[2]}}};
}

int32_t canvas_grid(const struct canvas *canvas)
{
    return canvas->pixels.plane_count > 1 ? 2 : 1;
}

static struct span span_of(const struct canvas *canvas, int32_t plane, fv_rect rect)
{
    const int32_t scale = plane == 0 ? 1 : 2;
    const int32_t x0 = MAX(rect.x, 0), x1 = MIN(rect.x + rect.width, canvas->info.width);
    const int32_t y0 = MAX(rect.y, 0), y1 = MIN(rect.y + rect.height, canvas->info.height);
    if (x0 >= x1 || y0 >= y1)
        return (struct span){.scale = scale};
    return (struct span){x0 / scale, y0 / scale, (x1 + scale - 1) / scale, (y1 + scale - 1) / scale,
                         scale};
}

static uint8_t *sample_at(const fv_plane *plane, int32_t x, int32_t y)
{
    return plane->data + y * plane->stride + x * plane->channels;
}

void canvas_fill(const struct canvas *canvas, fv_rect rect, struct paint paint)
{
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++) {
        const fv_plane *plane = &canvas->pixels.planes[i];
        const struct span span = span_of(canvas, i, rect);
        const int32_t size = (span.x1 - span.x0) * plane->channels;
        uint8_t *first = sample_at(plane, span.x0, span.y0);
        for (int32_t at = 0; at < size; at++)
            first[at] = paint.planes[i][at % plane->channels];
        for (int32_t y = span.y0 + 1; y < span.y1; y++)
            memcpy(sample_at(plane, span.x0, y), first, size);
    }
}

void canvas_outline(const struct canvas *canvas, fv_rect rect, int32_t thickness,
                    struct paint paint)
{
    const int32_t across = MIN(thickness, rect.width), down = MIN(thickness, rect.height);
    const int32_t right = rect.x + rect.width - across, bottom = rect.y + rect.height - down;
    canvas_fill(canvas, (fv_rect){rect.x, rect.y, rect.width, down}, paint);
    canvas_fill(canvas, (fv_rect){rect.x, bottom, rect.width, down}, paint);
    canvas_fill(canvas, (fv_rect){rect.x, rect.y, across, rect.height}, paint);
    canvas_fill(canvas, (fv_rect){right, rect.y, across, rect.height}, paint);
}

/* Over a square of `scale` pixels, which may hang over the mask's edge. */
static int32_t mean_opacity(const fv_plane *mask, int32_t left, int32_t top, int32_t scale)
{
    int32_t sum = 0;
    for (int32_t y = MAX(top, 0); y < MIN(top + scale, mask->height); y++) {
        for (int32_t x = MAX(left, 0); x < MIN(left + scale, mask->width); x++)
            sum += *sample_at(mask, x, y);
    }
    return sum / (scale * scale);
}

static void blend(uint8_t *sample, const uint8_t *levels, int32_t channels, int32_t opacity)
{
    for (int32_t i = 0; i < channels; i++)
        sample[i] = (sample[i] * (255 - opacity) + levels[i] * opacity + 127) / 255;
}

void canvas_stencil(const struct canvas *canvas, const fv_plane *mask, int32_t x, int32_t y,
                    struct paint paint)
{
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++) {
        const fv_plane *plane = &canvas->pixels.planes[i];
        const struct span span = span_of(canvas, i, (fv_rect){x, y, mask->width, mask->height});
        for (int32_t row = span.y0; row < span.y1; row++) {
            for (int32_t column = span.x0; column < span.x1; column++) {
                const int32_t opacity =
                    mean_opacity(mask, column * span.scale - x, row * span.scale - y, span.scale);
                blend(sample_at(plane, column, row), paint.planes[i], plane->channels, opacity);
            }
        }
    }
}

static double distance_to_line(fv_point point, fv_point from, fv_point to)
{
    const double dx = to.x - from.x, dy = to.y - from.y, x = point.x - from.x, y = point.y - from.y;
    const double along =
        dx == 0 && dy == 0 ? 0 : CLAMP((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1);
    return sqrt((x - along * dx) * (x - along * dx) + (y - along * dy) * (y - along * dy));
}

static int32_t sample_near(double place, int32_t scale, int32_t count)
{
    return (int32_t)CLAMP(place / scale, 0, count - 1);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Where the outline crosses a row, from left to right. */
static size_t find_crossings(const fv_point *points, size_t count, double y, double *crossings)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const fv_point a = points[i], b = points[(i + 1) % count];
        const double x = a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y);
        if ((a.y <= y) != (b.y <= y) && isfinite(x))
            crossings[found++] = x;
    }
    qsort(crossings, found, sizeof *crossings, ascending);
    return found;
}

void canvas_fill_polygon(const struct canvas *canvas, const fv_point *points, size_t count,
                         struct paint paint, int32_t opacity)
{
    g_autofree double *crossings = opacity ? g_new(double, count) : NULL;
    for (int32_t i = 0; crossings && i < canvas->pixels.plane_count; i++) {
        const fv_plane *plane = &canvas->pixels.planes[i];
        const int32_t scale = i == 0 ? 1 : 2;
        for (int32_t y = 0; y < plane->height; y++) {
            const size_t found = find_crossings(points, count, (y + 0.5) * scale, crossings);
            for (size_t at = 0; at + 1 < found; at += 2) {
                const int32_t end =
                    sample_near(crossings[at + 1] + scale / 2.0, scale, plane->width + 1);
                for (int32_t x = sample_near(crossings[at] + scale / 2.0, scale, plane->width + 1);
                     x < end; x++)
                    blend(sample_at(plane, x, y), paint.planes[i], plane->channels, opacity);
            }
        }
    }
}

void canvas_line(const struct canvas *canvas, fv_point from, fv_point to, double thickness,
                 struct paint paint)
{
    for (int32_t i = 0; i < canvas->pixels.plane_count && isfinite(from.x + from.y + to.x + to.y);
         i++) {
        const fv_plane *plane = &canvas->pixels.planes[i];
        const int32_t scale = i == 0 ? 1 : 2;
        const double reach = (thickness + scale) / 2;
        const int32_t left = sample_near(MIN(from.x, to.x) - reach, scale, plane->width);
        const int32_t right = sample_near(MAX(from.x, to.x) + reach, scale, plane->width);
        const int32_t bottom = sample_near(MAX(from.y, to.y) + reach, scale, plane->height);
        for (int32_t y = sample_near(MIN(from.y, to.y) - reach, scale, plane->height); y <= bottom;
             y++) {
            for (int32_t x = left; x <= right; x++) {
                const fv_point centre = {(x + 0.5) * scale, (y + 0.5) * scale};
                const double depth = (reach - distance_to_line(centre, from, to)) / scale;
                if (depth > 0)
                    blend(sample_at(plane, x, y), paint.planes[i], plane->channels,
                          (int32_t)(255 * MIN(depth, 1)));
                else /* no nearer sample can be on the line */
                    x += (int32_t)MIN(-depth, plane->width);
            }
        }
    }
}

void canvas_tint(const struct canvas *canvas, const fv_plane *map, const fv_transform *to_map,
                 const struct paint paints[256])
{
    const double *m = to_map->m;
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++) {
        const fv_plane *plane = &canvas->pixels.planes[i];
        const int32_t scale = i == 0 ? 1 : 2;
        for (int32_t row = 0; row < plane->height; row++) {
            for (int32_t column = 0; column < plane->width; column++) {
                const double x = (column + 0.5) * scale, y = (row + 0.5) * scale,
                             w = 1 / (m[6] * x + m[7] * y + m[8]);
                const double across = (m[0] * x + m[1] * y + m[2]) * w,
                             down = (m[3] * x + m[4] * y + m[5]) * w;
                const bool inside =
                    across >= 0 && across < map->width && down >= 0 && down < map->height;
                const uint8_t level = inside ? *sample_at(map, (int32_t)across, (int32_t)down) : 0;
                if (level)
                    blend(sample_at(plane, column, row), paints[level].planes[i], plane->channels,
                          128);
            }
        }
    }
}
