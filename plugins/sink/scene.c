#include "sink/scene.h"

#include "common/lettering.h"

#include <math.h>

enum {
    SMALLEST_TEXT = 12, /* pixels to the em */
    TEXT_COLOR = 0x000000,
};

static const uint32_t palette[] = {
    0x3ddc84, 0xffb000, 0x40c4ff, 0xff7a90, 0xeeee44, 0xc79bff,
    0x2ee6d6, 0xff8a4c, 0xb2e65a, 0xff8ae2, 0x94b0ff, 0xe6c9a0,
};

static int32_t round_up(int32_t value, int32_t grid)
{
    return (value + grid - 1) / grid * grid;
}

static int32_t snap(float place, int32_t limit, int32_t grid)
{
    return (int32_t)lroundf(CLAMP(place, 0, (float)limit) / (float)grid) * grid;
}

void scene_choose_sizes(struct scene *scene)
{
    /* In proportion to the image, so that it looks the same when that fills a screen. */
    const double extent = sqrt((double)scene->canvas.info.width * scene->canvas.info.height);
    scene->text_size = MAX(SMALLEST_TEXT, (int32_t)lround(extent / 60));
    scene->thickness = 2 * (int32_t)lround(scene->text_size / 14.0);
}

struct paint scene_paint(const struct scene *scene, uint64_t key)
{
    return canvas_paint(&scene->canvas, palette[key % G_N_ELEMENTS(palette)]);
}

bool scene_locate(const struct scene *scene, fv_box box, fv_rect *rect)
{
    const int32_t width = scene->canvas.info.width, height = scene->canvas.info.height;
    box = fv_transform_box(&scene->from_source, box);
    if (!(box.x1 > 0 && box.y1 > 0 && box.x0 < (float)width && box.y0 < (float)height))
        return false;
    const int32_t grid = canvas_grid(&scene->canvas);
    rect->x = snap(box.x0, width - 1, grid);
    rect->y = snap(box.y0, height - 1, grid);
    rect->width = MAX(snap(box.x1, width, grid) - rect->x, grid);
    rect->height = MAX(snap(box.y1, height, grid) - rect->y, grid);
    return true;
}

void scene_line(const struct scene *scene, fv_point from, fv_point to, double thickness,
                struct paint paint)
{
    canvas_line(&scene->canvas, fv_transform_point(&scene->from_source, from),
                fv_transform_point(&scene->from_source, to), thickness, paint);
}

/* The words are cached apart: together they would hardly ever repeat. */
int32_t scene_tag(const struct scene *scene, const char *const *words, int32_t x, int32_t y,
                  bool above, struct paint paint)
{
    const struct canvas *canvas = &scene->canvas;
    const int32_t grid = canvas_grid(canvas);
    const int32_t margin = scene->text_size / 4, gap = scene->text_size * 2 / 5;
    const struct lettering *lettered[MAX_WORDS];
    int32_t count = 0, width = 2 * margin - gap, ascent = 0, descent = 0;
    for (; count < MAX_WORDS && words[count]; count++) {
        const struct lettering *word = lettered[count] =
            lettering_get(words[count], scene->text_size);
        width += word->mask.width + gap;
        ascent = MAX(ascent, word->baseline + margin / 4);
        descent = MAX(descent, word->mask.height - word->baseline);
    }
    fv_rect tag = {.width = round_up(width, grid), .height = round_up(ascent + descent, grid)};
    tag.x = MAX(MIN(x, round_up(canvas->info.width, grid) - tag.width), 0);
    tag.y = above && y >= tag.height ? y - tag.height : y;

    canvas_fill(canvas, tag, paint);
    const struct paint ink = canvas_paint(canvas, TEXT_COLOR);
    for (int32_t i = 0, left = tag.x + margin; i < count; i++) {
        canvas_stencil(canvas, &lettered[i]->mask, left, tag.y + ascent - lettered[i]->baseline,
                       ink);
        left += lettered[i]->mask.width + gap;
        lettering_unref(lettered[i]);
    }
    return tag.height;
}
