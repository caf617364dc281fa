#include "sink/overlay.h"

#include <fovea/canvas.h>
#include <fovea/geometry.h>

#include "common/cleanup.h"
#include "sink/text_cache.h"

#include <math.h>

#define OPAQUE 0xff000000U
#define HALF_OPAQUE 0x80000000U

enum {
    SMALLEST_TEXT = 12, /* pixels to the em */
    MAX_WORDS = 8,
};

struct overlay {
    fv_canvas *canvas;
    int32_t width, height;
    int32_t grid; /* edges on multiples of this are sharp */
    int32_t text_size, thickness;
};

/* The parts between a caption's tabs are cached apart, since together they would hardly ever
 * repeat. */
struct tag {
    const struct rendered_text *words[MAX_WORDS];
    int32_t count;
    int32_t width, height, ascent, margin, gap;
};

static int32_t round_up(int32_t value, int32_t grid)
{
    return (value + grid - 1) / grid * grid;
}

static int32_t snap(double place, int32_t limit, int32_t grid)
{
    return (int32_t)lround(CLAMP(place, 0, limit) / grid) * grid;
}

static struct tag tag_of(const struct overlay *self, const char *caption)
{
    struct tag tag = {.margin = self->text_size / 4, .gap = self->text_size * 2 / 5};
    g_auto(GStrv) words = g_strsplit(caption, "\t", MAX_WORDS + 1);
    int32_t width = 2 * tag.margin - tag.gap, descent = 0;
    for (; tag.count < MAX_WORDS && words[tag.count]; tag.count++) {
        const struct rendered_text *word = tag.words[tag.count] =
            text_cache_get(words[tag.count], self->text_size);
        width += word->mask.width + tag.gap;
        tag.ascent = MAX(tag.ascent, word->baseline + tag.margin / 4);
        descent = MAX(descent, word->mask.height - word->baseline);
    }
    tag.width = round_up(width, self->grid);
    tag.height = round_up(tag.ascent + descent, self->grid);
    return tag;
}

static void tag_clear(struct tag *tag)
{
    for (int32_t i = 0; i < tag->count; i++)
        rendered_text_unref(tag->words[i]);
}

static fv_point measure(const char *caption, void *self)
{
    struct tag tag = tag_of(self, caption);
    tag_clear(&tag);
    return (fv_point){tag.width, tag.height};
}

static void paint_tag(const struct overlay *self, const fv_shape *shape)
{
    struct tag tag = tag_of(self, shape->caption);
    const fv_rect rect = {snap(shape->points[0].x, self->width, self->grid),
                          snap(shape->points[0].y - tag.height, self->height, self->grid),
                          tag.width, tag.height};
    fv_canvas_fill(self->canvas, rect, shape->color | OPAQUE);
    for (int32_t i = 0, left = rect.x + tag.margin; i < tag.count; i++) {
        const struct rendered_text *word = tag.words[i];
        fv_canvas_stencil(self->canvas, &word->mask, left, rect.y + tag.ascent - word->baseline,
                          shape->fill);
        left += word->mask.width + tag.gap;
    }
    tag_clear(&tag);
}

/* Its outline lies just inside it. */
static void paint_box(const struct overlay *self, const fv_shape *shape)
{
    const fv_point first = shape->points[0], last = shape->points[1];
    if (!(last.x > 0 && last.y > 0 && first.x < self->width && first.y < self->height))
        return;
    const int32_t grid = self->grid;
    const int32_t x = snap(first.x, self->width - 1, grid),
                  y = snap(first.y, self->height - 1, grid);
    const int32_t width = MAX(snap(last.x, self->width, grid) - x, grid);
    const int32_t height = MAX(snap(last.y, self->height, grid) - y, grid);
    const int32_t thickness = MAX(1, (int32_t)lroundf(shape->width * (float)self->thickness));
    const int32_t across = MIN(thickness, width), down = MIN(thickness, height);
    const fv_rect sides[] = {{x, y, width, down},
                             {x, y + height - down, width, down},
                             {x, y, across, height},
                             {x + width - across, y, across, height}};
    fv_canvas_fill(self->canvas, (fv_rect){x, y, width, height}, shape->fill);
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        fv_canvas_fill(self->canvas, sides[i], shape->color | OPAQUE);
}

static void paint_path(const struct overlay *self, const fv_shape *shape)
{
    const fv_point *points = shape->points;
    const size_t count = shape->point_count, sides = count - (shape->kind == FV_SHAPE_LINE);
    if (shape->kind == FV_SHAPE_POLYGON)
        fv_canvas_fill_polygon(self->canvas, points, count, shape->fill);
    for (int edge = shape->edged; edge >= 0; edge--) {
        for (size_t i = 0; i < sides; i++)
            fv_canvas_line(self->canvas, points[i],
                           points[shape->kind == FV_SHAPE_DOTS ? i : (i + 1) % count],
                           (double)shape->width * self->thickness + 2 * edge,
                           (edge ? 0 : shape->color) | OPAQUE);
    }
}

static fv_status paint_mask(const struct overlay *self, const fv_shape *shape)
{
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(shape->mask, &pixels));
    uint32_t colors[256];
    const size_t count = shape->color ? 1 : G_N_ELEMENTS(colors);
    for (size_t i = 0; i < count; i++)
        colors[i] = ((shape->color ? shape->color : fv_palette_color(i)) & ~OPAQUE) | HALF_OPAQUE;
    fv_canvas_tint(self->canvas, &pixels.planes[0], &shape->mask_to_source, colors, count);
    return FV_OK;
}

static fv_status paint_all(const struct overlay *self, const fv_display_list *list)
{
    const fv_shape *shape;
    for (size_t i = 0; (shape = fv_display_list_item(list, i)); i++) {
        if (shape->kind == FV_SHAPE_MASK)
            FV_TRY(paint_mask(self, shape));
        else if (shape->kind == FV_SHAPE_BOX)
            paint_box(self, shape);
        else if (shape->caption)
            paint_tag(self, shape);
        else
            paint_path(self, shape);
    }
    return FV_OK;
}

fv_status overlay_paint(const fv_image *image, const fv_transform *to_source, fv_display_list *list,
                        fv_caption_history *history, fv_image **painted)
{
    const fv_format format = fv_image_describe(image)->format;
    g_autoptr(fv_image) colored = NULL;
    g_autoptr(fv_image) copy = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_convert(image, format == FV_GRAY8 ? FV_RGB : format, &colored));
    FV_TRY(fv_image_copy_on(fv_image_queue(colored), colored, &copy, &pixels));
    const fv_image_info *info = fv_image_describe(copy);

    /* In proportion to the image, so that it looks the same when that fills a screen. */
    const double extent = sqrt((double)info->width * info->height);
    struct overlay self = {.width = info->width,
                           .height = info->height,
                           .grid = pixels.plane_count > 1 ? 2 : 1,
                           .text_size = MAX(SMALLEST_TEXT, (int32_t)lround(extent / 60))};
    self.thickness = 2 * (int32_t)lround(self.text_size / 14.0);
    FV_TRY(fv_display_list_lay_out(list, FV_OPTIONS(fv_display_target, .width = info->width,
                                                    .height = info->height, .to_source = *to_source,
                                                    .measure = measure, .user = &self,
                                                    .history = history)));
    self.canvas = fv_canvas_new(fv_image_queue(copy), info, &pixels);
    const fv_status status = paint_all(&self, list);
    FV_TRY(fv_canvas_finish(self.canvas));
    FV_TRY(status);
    *painted = g_steal_pointer(&copy);
    return FV_OK;
}
