
#include "sink/overlay.h"

#include "sink/text_cache.h"

#include <math.h>

enum {
    SMALLEST_TEXT = 12, /* pixels to the em */
    MAX_WORDS = 8,
    BLACK = 0x000000,
};

struct overlay {
    const struct canvas *canvas;
    fv_transform to_source, from_source;
    int32_t text_size, thickness;
    int32_t notes_bottom;
};

static int32_t round_up(int32_t value, int32_t grid)
{
    return (value + grid - 1) / grid * grid;
}

static int32_t snap(float place, int32_t limit, int32_t grid)
{
    return (int32_t)lroundf(CLAMP(place, 0, (float)limit) / (float)grid) * grid;
}

/* The rectangle around the shape's points. False if no part of it is on the canvas. */
static bool locate(const struct overlay *self, const fv_shape *shape, fv_rect *rect)
{
    const float reach = shape->point_count == 1 ? 1 : 0;
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (const fv_point *at = shape->points; at < shape->points + shape->point_count; at++)
        box = (fv_box){fminf(box.x0, (float)at->x - reach), fminf(box.y0, (float)at->y - reach),
                       fmaxf(box.x1, (float)at->x + reach), fmaxf(box.y1, (float)at->y + reach)};
    box = fv_transform_box(&self->from_source, box);
    const int32_t width = self->canvas->info.width, height = self->canvas->info.height;
    if (!(box.x1 > 0 && box.y1 > 0 && box.x0 < (float)width && box.y0 < (float)height))
        return false;
    const int32_t grid = canvas_grid(self->canvas);
    rect->x = snap(box.x0, width - 1, grid);
    rect->y = snap(box.y0, height - 1, grid);
    rect->width = MAX(snap(box.x1, width, grid) - rect->x, grid);
    rect->height = MAX(snap(box.y1, height, grid) - rect->y, grid);
    return true;
}

/* Above (x, y) or else below it; gives its height. The parts between tabs are cached apart, since
 * together they would hardly ever repeat. */
static int32_t paint_tag(const struct overlay *self, const fv_shape *shape, int32_t x, int32_t y,
                         bool above)
{
    const struct canvas *canvas = self->canvas;
    const int32_t grid = canvas_grid(canvas);
    const int32_t margin = self->text_size / 4, gap = self->text_size * 2 / 5;
    g_auto(GStrv) words = g_strsplit(shape->caption, "\t", MAX_WORDS + 1);
    const struct rendered_text *rendered[MAX_WORDS];
    int32_t count = 0, width = 2 * margin - gap, ascent = 0, descent = 0;
    for (; count < MAX_WORDS && words[count]; count++) {
        const struct rendered_text *word = rendered[count] =
            text_cache_get(words[count], self->text_size);
        width += word->mask.width + gap;
        ascent = MAX(ascent, word->baseline + margin / 4);
        descent = MAX(descent, word->mask.height - word->baseline);
    }
    fv_rect tag = {.width = round_up(width, grid), .height = round_up(ascent + descent, grid)};
    tag.x = MAX(MIN(x, round_up(canvas->info.width, grid) - tag.width), 0);
    tag.y = above && y >= tag.height ? y - tag.height : y;

    canvas_fill(canvas, tag, canvas_paint(canvas, shape->color));
    const struct paint ink = canvas_paint(canvas, BLACK);
    for (int32_t i = 0, left = tag.x + margin; i < count; i++) {
        canvas_stencil(canvas, &rendered[i]->mask, left, tag.y + ascent - rendered[i]->baseline,
                       ink);
        left += rendered[i]->mask.width + gap;
        rendered_text_unref(rendered[i]);
    }
    return tag.height;
}

static void paint_box(const struct overlay *self, const fv_shape *shape)
{
    fv_rect box;
    if (!locate(self, shape, &box))
        return;
    const double right = box.x + box.width, bottom = box.y + box.height;
    const fv_point corners[] = {{box.x, box.y}, {right, box.y}, {right, bottom}, {box.x, bottom}};
    canvas_fill_polygon(self->canvas, corners, 4, canvas_paint(self->canvas, shape->fill),
                        (int32_t)(shape->fill >> 24));
    canvas_outline(self->canvas, box,
                   MAX(1, (int32_t)lroundf(shape->width * (float)self->thickness)),
                   canvas_paint(self->canvas, shape->color));
}

static void paint_path(const struct overlay *self, const fv_shape *shape)
{
    const size_t count = shape->point_count, sides = count - (shape->kind == FV_SHAPE_LINE);
    g_autofree fv_point *points = g_new(fv_point, count);
    for (size_t i = 0; i < count; i++)
        points[i] = fv_transform_point(&self->from_source, shape->points[i]);
    if (shape->kind == FV_SHAPE_POLYGON)
        canvas_fill_polygon(self->canvas, points, count, canvas_paint(self->canvas, shape->fill),
                            (int32_t)(shape->fill >> 24));
    for (int edge = shape->edged; edge >= 0; edge--) {
        const struct paint paint = canvas_paint(self->canvas, edge ? BLACK : shape->color);
        for (size_t i = 0; i < sides; i++)
            canvas_line(self->canvas, points[i],
                        points[shape->kind == FV_SHAPE_DOTS ? i : (i + 1) % count],
                        (double)shape->width * self->thickness + 2 * edge, paint);
    }
}

static fv_status paint_mask(const struct overlay *self, const fv_shape *shape)
{
    fv_pixels pixels;
    fv_transform to_mask;
    if (!fv_transform_invert(&shape->mask_to_source, &to_mask))
        return FV_OK;
    FV_TRY(fv_image_pixels(shape->mask, &pixels));
    struct paint paints[256];
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++)
        paints[i] = canvas_paint(self->canvas, shape->color ? shape->color : fv_palette_color(i));
    to_mask = fv_transform_chain(&self->to_source, &to_mask);
    canvas_tint(self->canvas, &pixels.planes[0], &to_mask, paints);
    return FV_OK;
}

static fv_status paint_shape(struct overlay *self, const fv_shape *shape)
{
    fv_rect at;
    switch (shape->kind) {
    case FV_SHAPE_MASK:
        return paint_mask(self, shape);
    case FV_SHAPE_BOX:
        paint_box(self, shape);
        break;
    case FV_SHAPE_LINE:
    case FV_SHAPE_POLYGON:
    case FV_SHAPE_DOTS:
        paint_path(self, shape);
        break;
    case FV_SHAPE_TEXT:
        if (locate(self, shape, &at))
            paint_tag(self, shape, at.x, at.y, true);
        break;
    case FV_SHAPE_NOTE:
        if (self->notes_bottom < self->canvas->info.height)
            self->notes_bottom += paint_tag(self, shape, 0, self->notes_bottom, false);
        break;
    }
    return FV_OK;
}

fv_status overlay_paint(const struct canvas *canvas, const fv_transform *to_source,
                        const fv_display_list *list)
{
    /* In proportion to the image, so that it looks the same when that fills a screen. */
    const double extent = sqrt((double)canvas->info.width * canvas->info.height);
    struct overlay self = {.canvas = canvas,
                           .to_source = *to_source,
                           .text_size = MAX(SMALLEST_TEXT, (int32_t)lround(extent / 60))};
    self.thickness = 2 * (int32_t)lround(self.text_size / 14.0);
    if (!fv_transform_invert(to_source, &self.from_source))
        return FV_OK;
    const fv_shape *shape;
    for (size_t i = 0; (shape = fv_display_list_item(list, i)); i++)
        FV_TRY(paint_shape(&self, shape));
    return FV_OK;
}
