/* Strokes are gathered, so that a GPU gets them in one upload and one launch for each plane. */
#include <fovea/canvas.h>

#include "kernels/surface.h"

#include <string.h>

enum {
    MAX_WAITING_BYTES = 4 << 20,
    MAX_INKS = 256,
};

struct fv_canvas {
    fv_queue *queue;
    fv_image_info info;
    fv_pixels pixels;
    GArray *strokes;  /* fv_stroke */
    GByteArray *data; /* what they refer to */
    int64_t cost;     /* of painting them */
    fv_status status; /* of the first failure, */
    char *error;      /* and its message */
};

fv_canvas *fv_canvas_new(fv_queue *queue, const fv_image_info *info, const fv_pixels *pixels)
{
    fv_canvas *canvas = g_new(fv_canvas, 1);
    *canvas = (fv_canvas){.queue = fv_queue_ref(queue),
                          .info = *info,
                          .pixels = *pixels,
                          .strokes = g_array_new(FALSE, FALSE, sizeof(struct fv_stroke)),
                          .data = g_byte_array_new()};
    return canvas;
}

static void note(fv_canvas *canvas, fv_status status)
{
    if (status == FV_OK || canvas->error)
        return;
    canvas->status = status;
    canvas->error = g_strdup(fv_error_message());
}

/* Gives the offset of `size` more bytes, which suits any of the strokes' types. */
static uint32_t reserve(fv_canvas *canvas, size_t size)
{
    const uint32_t offset = canvas->data->len;
    g_byte_array_set_size(canvas->data, offset + (size + 3) / 4 * 4);
    return offset;
}

static fv_status paint_strokes(fv_canvas *canvas)
{
    const int32_t count = (int32_t)canvas->strokes->len;
    const uint32_t strokes = canvas->data->len;
    g_byte_array_append(canvas->data, (const uint8_t *)canvas->strokes->data,
                        count * sizeof(struct fv_stroke));
    const int32_t size = (int32_t)canvas->data->len;
    g_auto(fv_buffer) uploaded = {0};
    if (canvas->queue) {
        FV_TRY(fv_buffer_take(canvas->queue, size, &uploaded));
        FV_TRY(fv_copy_planes(NULL, &(fv_plane){canvas->data->data, size, size, 1, 1},
                              canvas->queue, &(fv_plane){uploaded.data, size, size, 1, 1}, 1));
    }
    const uint8_t *data = canvas->queue ? uploaded.data : canvas->data->data;
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++) {
        const struct fv_paint_job job = {.target = canvas->pixels.planes[i],
                                         .shift = i > 0,
                                         .first_level = i,
                                         .strokes = (const struct fv_stroke *)(data + strokes),
                                         .stroke_count = count,
                                         .data = data};
        FV_RUN(canvas->queue, paint, &job, job.target.height, canvas->cost >> 2 * job.shift);
    }
    return FV_OK;
}

static void flush(fv_canvas *canvas)
{
    if (canvas->strokes->len)
        note(canvas, paint_strokes(canvas));
    g_array_set_size(canvas->strokes, 0);
    g_byte_array_set_size(canvas->data, 0);
    canvas->cost = 0;
}

fv_status fv_canvas_finish(fv_canvas *canvas)
{
    flush(canvas);
    note(canvas, fv_queue_check(canvas->queue));
    const fv_status status = canvas->error ? fv_fail(canvas->status, "%s", canvas->error) : FV_OK;
    fv_queue_unref(canvas->queue);
    g_array_unref(canvas->strokes);
    g_byte_array_unref(canvas->data);
    g_free(canvas->error);
    g_free(canvas);
    return status;
}

static struct fv_ink ink_of(const fv_image_info *info, uint32_t color)
{
    const uint8_t opacity = color >> 24, red = color >> 16, green = color >> 8, blue = color;
    if (info->format == FV_RGB)
        return (struct fv_ink){{red, green, blue}, opacity};
    if (info->format == FV_BGR)
        return (struct fv_ink){{blue, green, red}, opacity};
    const bool grey = info->format == FV_GRAY8, hd = !grey && info->matrix == FV_BT709;
    const double red_share = hd ? 0.2126 : 0.299, blue_share = hd ? 0.0722 : 0.114;
    const double luma = red_share * red + (1 - red_share - blue_share) * green + blue_share * blue;
    const bool full = grey || info->range == FV_RANGE_FULL;
    const double chroma_gain = full ? 0.5 : 112.0 / 255;
    return (struct fv_ink){{lround(full ? luma : 16 + luma * 219 / 255),
                            lround(fmin(255, 128 + chroma_gain * (blue - luma) / (1 - blue_share))),
                            lround(fmin(255, 128 + chroma_gain * (red - luma) / (1 - red_share)))},
                           opacity};
}

/* A new stroke within `bounds`, to be filled in; NULL if it would not show. */
static struct fv_stroke *add(fv_canvas *canvas, enum fv_stroke_kind kind, fv_box bounds,
                             uint32_t color)
{
    const float width = (float)canvas->info.width, height = (float)canvas->info.height;
    if (!(color >> 24 && bounds.x0 < width && bounds.y0 < height && bounds.x1 > 0 &&
          bounds.y1 > 0 && bounds.x0 < bounds.x1 && bounds.y0 < bounds.y1))
        return NULL;
    if (canvas->data->len + canvas->strokes->len * sizeof(struct fv_stroke) > MAX_WAITING_BYTES)
        flush(canvas);
    const struct fv_stroke stroke = {.left = (int32_t)MAX(bounds.x0, 0),
                                     .top = (int32_t)MAX(bounds.y0, 0),
                                     .right = (int32_t)ceilf(MIN(bounds.x1, width)),
                                     .bottom = (int32_t)ceilf(MIN(bounds.y1, height)),
                                     .kind = kind,
                                     .ink = ink_of(&canvas->info, color)};
    if (kind == FV_STROKE_POLYGON || kind == FV_STROKE_TINT)
        canvas->cost += (int64_t)(stroke.right - stroke.left) * (stroke.bottom - stroke.top) * 2;
    g_array_append_val(canvas->strokes, stroke);
    return &g_array_index(canvas->strokes, struct fv_stroke, canvas->strokes->len - 1);
}

static fv_box box_of(fv_rect rect)
{
    return (fv_box){(float)rect.x, (float)rect.y, (float)((int64_t)rect.x + rect.width),
                    (float)((int64_t)rect.y + rect.height)};
}

static struct fv_vertex vertex_of(fv_point point)
{
    return (struct fv_vertex){(float)CLAMP(point.x, -FV_MAX_COORDINATE, FV_MAX_COORDINATE),
                              (float)CLAMP(point.y, -FV_MAX_COORDINATE, FV_MAX_COORDINATE)};
}

/* Empty unless all are finite. */
static fv_box bounds_of(const fv_point *points, size_t count, float margin)
{
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(points[i].x + points[i].y))
            return (fv_box){0};
        const struct fv_vertex at = vertex_of(points[i]);
        box = (fv_box){MIN(box.x0, at.x), MIN(box.y0, at.y), MAX(box.x1, at.x), MAX(box.y1, at.y)};
    }
    return (fv_box){box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

void fv_canvas_fill(fv_canvas *canvas, fv_rect rect, uint32_t color)
{
    add(canvas, FV_STROKE_RECT, box_of(rect), color);
}

void fv_canvas_fill_polygon(fv_canvas *canvas, const fv_point *points, size_t count, uint32_t color)
{
    struct fv_stroke *stroke = add(canvas, FV_STROKE_POLYGON, bounds_of(points, count, 0), color);
    if (!stroke)
        return;
    const uint32_t offset = reserve(canvas, count * sizeof(struct fv_vertex));
    stroke->polygon = (struct fv_stroke_polygon){offset, (int32_t)count};
    for (size_t i = 0; i < count; i++)
        ((struct fv_vertex *)(canvas->data->data + offset))[i] = vertex_of(points[i]);
}

void fv_canvas_line(fv_canvas *canvas, fv_point from, fv_point to, double thickness, uint32_t color)
{
    const float limited = (float)MIN(thickness, FV_MAX_IMAGE_SIDE);
    const fv_box bounds = bounds_of((fv_point[]){from, to}, 2, limited / 2 + 1);
    struct fv_stroke *stroke = thickness > 0 ? add(canvas, FV_STROKE_LINE, bounds, color) : NULL;
    if (stroke)
        stroke->line = (struct fv_stroke_line){vertex_of(from), vertex_of(to), limited};
}

static struct fv_stroke_mask keep_mask(fv_canvas *canvas, const fv_plane *mask)
{
    const uint32_t offset = reserve(canvas, (size_t)mask->width * mask->height);
    for (int32_t y = 0; y < mask->height; y++)
        memcpy(canvas->data->data + offset + (size_t)y * mask->width, fv_row(mask, y), mask->width);
    return (struct fv_stroke_mask){.bytes = offset, .width = mask->width, .height = mask->height};
}

void fv_canvas_stencil(fv_canvas *canvas, const fv_plane *mask, int32_t x, int32_t y,
                       uint32_t color)
{
    const fv_box bounds = box_of((fv_rect){x, y, mask->width, mask->height});
    struct fv_stroke *stroke = add(canvas, FV_STROKE_STENCIL, bounds, color);
    if (!stroke)
        return;
    stroke->mask = keep_mask(canvas, mask);
    stroke->mask.x = x;
    stroke->mask.y = y;
}

/* A map that reaches the horizon is not within its corners. */
static fv_box bounds_of_map(const fv_plane *map, const fv_transform *to_canvas)
{
    const double *m = to_canvas->m, across = m[6] * map->width, down = m[7] * map->height;
    if ((m[8] + MIN(across, 0) + MIN(down, 0)) * (m[8] + MAX(across, 0) + MAX(down, 0)) <= 0)
        return (fv_box){0, 0, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_SIDE};
    return fv_transform_box(to_canvas, box_of((fv_rect){0, 0, map->width, map->height}));
}

void fv_canvas_tint(fv_canvas *canvas, const fv_plane *map, const fv_transform *to_canvas,
                    const uint32_t *colors, size_t color_count)
{
    fv_transform to_map;
    if (!color_count || !fv_transform_invert(to_canvas, &to_map))
        return;
    struct fv_stroke *stroke = add(canvas, FV_STROKE_TINT, bounds_of_map(map, to_canvas), ~0U);
    if (!stroke)
        return;
    struct fv_stroke_mask *mask = &stroke->mask;
    *mask = keep_mask(canvas, map);
    for (size_t i = 0; i < G_N_ELEMENTS(to_map.m); i++)
        mask->to_map.m[i] = (float)(i % 3 == 2 ? to_map.m[i] : to_map.m[i] / 2);
    mask->ink_count = (int32_t)MIN(color_count, MAX_INKS);
    mask->inks = reserve(canvas, mask->ink_count * sizeof(struct fv_ink));
    for (int32_t i = 0; i < mask->ink_count; i++)
        ((struct fv_ink *)(canvas->data->data + mask->inks))[i] = ink_of(&canvas->info, colors[i]);
}

static fv_status paste_masked(const fv_canvas *canvas, const fv_image *image, const fv_image *mask,
                              const fv_plane *targets)
{
    const fv_image_info *info = fv_image_describe(image), *marks = fv_image_describe(mask);
    if (marks->format != FV_GRAY8 || marks->width != (info->width + 1) / 2 ||
        marks->height != (info->height + 1) / 2)
        return fv_fail(FV_INVALID,
                       "a mask to paste through must be grey, and half the image's size");
    g_autoptr(fv_image) near_image = NULL;
    g_autoptr(fv_image) near_mask = NULL;
    FV_TRY(fv_image_move(image, canvas->queue, &near_image));
    FV_TRY(fv_image_move(mask, canvas->queue, &near_mask));
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++) {
        const struct fv_paste_job job = {fv_image_planes(near_image).planes[i], targets[i],
                                         fv_image_planes(near_mask).planes[0], i == 0};
        FV_RUN(canvas->queue, paste, &job, job.target.height, fv_plane_bytes(&job.target) / 16);
    }
    return FV_OK;
}

static fv_status paste(const fv_canvas *canvas, const fv_image *image, int32_t x, int32_t y,
                       const fv_image *mask)
{
    const fv_image_info *info = fv_image_describe(image);
    if (info->format != canvas->info.format || x < 0 || y < 0 ||
        x > canvas->info.width - info->width || y > canvas->info.height - info->height ||
        (fv_format_is_yuv(info->format) && (x | y) % 2))
        return fv_fail(FV_INVALID, "an image to paste must have the canvas's format and lie inside "
                                   "it, in YUV at an even place");
    fv_plane targets[3];
    for (int32_t i = 0; i < canvas->pixels.plane_count; i++)
        targets[i] = fv_plane_part(&canvas->pixels.planes[i],
                                   fv_rect_in_plane((fv_rect){x, y, info->width, info->height}, i));
    if (mask)
        return paste_masked(canvas, image, mask, targets);

    fv_queue *source = fv_image_queue(image);
    fv_pixels from = fv_image_planes(image);
    if (source && fv_queue_device(source) != fv_queue_device(canvas->queue)) {
        FV_TRY(fv_image_pixels(image, &from));
        source = NULL;
    }
    return fv_copy_planes(source, from.planes, canvas->queue, targets, from.plane_count);
}

void fv_canvas_paste(fv_canvas *canvas, const fv_image *image, int32_t x, int32_t y,
                     const fv_image *mask)
{
    flush(canvas);
    note(canvas, paste(canvas, image, x, y, mask));
}
