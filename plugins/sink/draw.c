#include <fovea/plugin.h>

#include "common/canvas.h"
#include "common/lettering.h"

#include <math.h>

enum {
    SMALLEST_TEXT = 12, /* pixels to the em */
    TEXT_COLOR = 0x000000,
};

/* All are light enough for black text. */
static const uint32_t palette[] = {
    0x3ddc84, 0xffb000, 0x40c4ff, 0xff7a90, 0xeeee44, 0xc79bff,
    0x2ee6d6, 0xff8a4c, 0xb2e65a, 0xff8ae2, 0x94b0ff, 0xe6c9a0,
};

struct draw {
    const char *image;
};

static const fv_property properties[] = {
    FV_STEP(struct draw, image, .help = "The step whose image to draw on, if not the source image"),
};

struct scene {
    struct canvas canvas;
    fv_transform from_source;
    int32_t text_size, thickness;
};

static int32_t round_up(int32_t value, int32_t grid)
{
    return (value + grid - 1) / grid * grid;
}

static int32_t snap(float place, int32_t limit, int32_t grid)
{
    return (int32_t)lroundf(CLAMP(place, 0, (float)limit) / (float)grid) * grid;
}

/* False if no part of the object is in the image. */
static bool locate(const struct scene *scene, const fv_object *object, fv_rect *rect)
{
    const int32_t width = scene->canvas.info.width, height = scene->canvas.info.height;
    const fv_box box = fv_transform_box(&scene->from_source, object->box);
    if (!(box.x1 > 0 && box.y1 > 0 && box.x0 < (float)width && box.y0 < (float)height))
        return false;
    const int32_t grid = canvas_grid(&scene->canvas);
    rect->x = snap(box.x0, width - 1, grid);
    rect->y = snap(box.y0, height - 1, grid);
    rect->width = MAX(snap(box.x1, width, grid) - rect->x, grid);
    rect->height = MAX(snap(box.y1, height, grid) - rect->y, grid);
    return true;
}

static struct paint paint_for(const struct scene *scene, const fv_object *object)
{
    const guint key = object->class_id >= 0 ? (guint)object->class_id : g_str_hash(object->label);
    return canvas_paint(&scene->canvas, palette[key % G_N_ELEMENTS(palette)]);
}

static void draw_box(const struct scene *scene, const fv_object *object, fv_rect box)
{
    canvas_outline(&scene->canvas, box, scene->thickness, paint_for(scene, object));
}

/* The label and the score are cached apart: together they would hardly ever repeat. */
static void draw_caption(const struct scene *scene, const fv_object *object, fv_rect box)
{
    const struct canvas *canvas = &scene->canvas;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.2f", object->score);
    g_autoptr(shared_lettering) label = lettering_get(object->label, scene->text_size);
    g_autoptr(shared_lettering) score = lettering_get(digits, scene->text_size);

    const int32_t grid = canvas_grid(canvas);
    const int32_t margin = scene->text_size / 4, gap = scene->text_size * 2 / 5;
    const int32_t above = MAX(label->baseline, score->baseline) + margin / 4;
    const int32_t below =
        MAX(label->mask.height - label->baseline, score->mask.height - score->baseline);
    fv_rect tag = {
        .width = round_up(margin + label->mask.width + gap + score->mask.width + margin, grid),
        .height = round_up(above + below, grid)};
    tag.x = MAX(MIN(box.x, round_up(canvas->info.width, grid) - tag.width), 0);
    tag.y = box.y >= tag.height ? box.y - tag.height : box.y;

    canvas_fill(canvas, tag, paint_for(scene, object));
    const struct paint ink = canvas_paint(canvas, TEXT_COLOR);
    const int32_t left = tag.x + margin, baseline = tag.y + above;
    canvas_stencil(canvas, &label->mask, left, baseline - label->baseline, ink);
    canvas_stencil(canvas, &score->mask, left + label->mask.width + gap, baseline - score->baseline,
                   ink);
}

static void draw_each(const struct scene *scene, const fv_packet *packet,
                      void (*draw)(const struct scene *, const fv_object *, fv_rect))
{
    /* Detectors list their surest objects first, and those should end up on top. */
    for (size_t i = fv_packet_object_count(packet); i-- > 0;) {
        const fv_object *object = fv_packet_object(packet, i);
        fv_rect box;
        if (locate(scene, object, &box))
            draw(scene, object, box);
    }
}

static fv_status process(G_GNUC_UNUSED fv_node *node, void *state, fv_packet *packet)
{
    const struct draw *self = state;
    FV_TRY(fv_packet_restore_image(packet, self->image));

    struct scene scene;
    fv_transform to_source;
    const fv_format format = fv_image_describe(fv_packet_image(packet, &to_source))->format;
    if (fv_packet_object_count(packet) == 0 || !fv_transform_invert(&to_source, &scene.from_source))
        return FV_OK;
    FV_TRY(
        fv_packet_edit_pixels(packet, format == FV_GRAY8 ? FV_RGB : format, &scene.canvas.pixels));
    scene.canvas.info = *fv_image_describe(fv_packet_image(packet, NULL));

    /* In proportion to the image, so that it looks the same when that fills a screen. */
    const double extent = sqrt((double)scene.canvas.info.width * scene.canvas.info.height);
    scene.text_size = MAX(SMALLEST_TEXT, (int32_t)lround(extent / 60));
    scene.thickness = 2 * (int32_t)lround(scene.text_size / 14.0);

    draw_each(&scene, packet, draw_box);
    draw_each(&scene, packet, draw_caption);
    return FV_OK;
}

FV_PLUGIN(.name = "draw", .help = "Draw each object's box, label and score",
          .needs = FV_IMAGE | FV_OBJECTS, .flags = FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct draw), .properties = FV_LIST(properties), .process = process);
