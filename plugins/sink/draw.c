#include <fovea/plugin.h>

#include "common/track_memory.h"
#include "sink/scene.h"

#include <glib.h>
#include <math.h>

enum {
    MAX_TRAIL = 100,
    SHAPE_COLOR = 0xffffff,
    ACTIVE_COLOR = 0xff5c5c,
    NUMBER_SIZE = 32,
};

#define LEAST_KEYPOINT_SCORE 0.3f

struct trail {
    fv_point points[MAX_TRAIL];
    int64_t count;
};

struct draw {
    const char *image;
    bool captions, scores;
    int32_t trail;
    struct track_memory *trails;
};

static const fv_property properties[] = {
    FV_STEP(struct draw, image, .help = "The step whose image to draw on, if not the source image"),
    FV_BOOL(struct draw, captions, .initial = true,
            .help = "Give each box its label, track and attributes"),
    FV_BOOL(struct draw, scores, .initial = true,
            .help = "Add the score to the caption of an object that has no track"),
    FV_INT(struct draw, trail, .initial = 30, .min = 0, .max = MAX_TRAIL,
           .help = "For how many frames to show where a track has been"),
};

static struct paint paint_for(const struct scene *scene, const fv_object *object)
{
    return scene_paint(scene, object->track ? (uint64_t)object->track
                              : object->class_id >= 0
                                  ? (uint64_t)object->class_id + (object->parent != 0)
                                  : g_str_hash(object->label));
}

static void draw_trail(const struct draw *self, const struct scene *scene, const fv_object *object)
{
    struct trail *trail = track_memory_get(self->trails, object->track);
    trail->points[trail->count++ % self->trail] =
        (fv_point){(object->box.x0 + object->box.x1) / 2, object->box.y1};
    for (int64_t i = MAX(0, trail->count - self->trail) + 1; i < trail->count; i++)
        scene_line(scene, trail->points[(i - 1) % self->trail], trail->points[i % self->trail],
                   scene->thickness, paint_for(scene, object));
}

static void draw_box(const struct draw *self, const struct scene *scene, const fv_object *object,
                     fv_rect box)
{
    if (object->track && self->trail)
        draw_trail(self, scene, object);
    canvas_outline(&scene->canvas, box, scene->thickness, paint_for(scene, object));
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const fv_point at = {object->keypoints[i].x, object->keypoints[i].y};
        if (!(object->keypoints[i].score < LEAST_KEYPOINT_SCORE))
            scene_line(scene, at, at, 1.5 * scene->thickness, paint_for(scene, object));
    }
}

static void draw_caption(const struct draw *self, const struct scene *scene,
                         const fv_object *object, fv_rect box)
{
    char numbers[MAX_WORDS][NUMBER_SIZE];
    const char *words[MAX_WORDS + 1] = {object->label};
    size_t count = 1;
    if (object->track)
        g_snprintf(numbers[0], NUMBER_SIZE, "#%" G_GINT64_FORMAT, object->track);
    else
        g_ascii_formatd(numbers[0], NUMBER_SIZE, "%.2f", object->score);
    if (object->track || self->scores)
        words[count++] = numbers[0];
    const fv_attribute *attribute;
    for (size_t i = 0; count + 2 <= MAX_WORDS && (attribute = fv_object_attribute(object, i));
         i++) {
        words[count++] = attribute->label ? attribute->label : attribute->name;
        if (!attribute->label)
            words[count++] =
                g_ascii_formatd(numbers[i + 1], NUMBER_SIZE,
                                fabs(attribute->value) < 10 ? "%.1f" : "%.0f", attribute->value);
    }
    scene_tag(scene, words, box.x, box.y, true, paint_for(scene, object));
}

static void draw_each(const struct draw *self, const struct scene *scene, const fv_packet *packet,
                      void (*draw)(const struct draw *, const struct scene *, const fv_object *,
                                   fv_rect))
{
    /* Detectors list their surest objects first, and those should end up on top. */
    for (size_t i = fv_packet_object_count(packet); i-- > 0;) {
        const fv_object *object = fv_packet_object(packet, i);
        fv_rect box;
        if (scene_locate(scene, object->box, &box))
            draw(self, scene, object, box);
    }
}

static fv_status draw_class_map(const struct scene *scene, const fv_transform *to_source,
                                const fv_class_map *map)
{
    fv_pixels pixels;
    fv_transform to_map;
    if (!map || !fv_transform_invert(&map->to_source, &to_map))
        return FV_OK;
    FV_TRY(fv_image_pixels(map->image, &pixels));
    struct paint paints[256];
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++)
        paints[i] = scene_paint(scene, i);
    to_map = fv_transform_chain(to_source, &to_map);
    canvas_tint(&scene->canvas, &pixels.planes[0], &to_map, paints);
    return FV_OK;
}

static struct paint shape_paint(const struct scene *scene, const fv_shape *shape)
{
    return canvas_paint(&scene->canvas, shape->active ? ACTIVE_COLOR : SHAPE_COLOR);
}

/* Edged in black, so that it shows on any ground. */
static void draw_shape(const struct scene *scene, const fv_shape *shape)
{
    const size_t count = shape->point_count, sides = count - (shape->kind == FV_SHAPE_LINE);
    for (int edge = 1; edge >= 0; edge--) {
        for (size_t i = 0; i < sides; i++)
            scene_line(scene, shape->points[i], shape->points[(i + 1) % count],
                       scene->thickness + 2 * edge,
                       edge ? canvas_paint(&scene->canvas, 0) : shape_paint(scene, shape));
    }
}

/* A shape's caption goes at its first point; notes and the frame's classes go down the left. */
static void draw_notes(const struct scene *scene, const fv_packet *packet)
{
    int32_t top = 0;
    const fv_shape *shape;
    for (size_t i = 0; (shape = fv_packet_shape(packet, i)); i++) {
        const char *const words[] = {shape->caption, NULL};
        if (shape->kind == FV_SHAPE_NOTE) {
            top += scene_tag(scene, words, 0, top, false, shape_paint(scene, shape));
            continue;
        }
        const float x = (float)shape->points[0].x, y = (float)shape->points[0].y;
        fv_rect at;
        if (shape->caption && scene_locate(scene, (fv_box){x - 1, y - 1, x + 1, y + 1}, &at))
            scene_tag(scene, words, at.x, at.y, true, shape_paint(scene, shape));
    }
    const fv_attribute *found;
    for (size_t i = 0; top < scene->canvas.info.height && (found = fv_packet_class(packet, i));
         i++) {
        char score[NUMBER_SIZE];
        const char *const words[] = {
            found->label, g_ascii_formatd(score, sizeof score, "%.2f", found->score), NULL};
        top +=
            scene_tag(scene, words, 0, top, false, scene_paint(scene, (uint64_t)found->class_id));
    }
}

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    ((struct draw *)state)->trails = track_memory_new(sizeof(struct trail));
    return FV_OK;
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct draw *self = state;
    track_memory_forget(self->trails, packet);
    FV_TRY(fv_packet_restore_image(packet, self->image));

    struct scene scene;
    fv_transform to_source;
    const fv_format format = fv_image_describe(fv_packet_image(packet, &to_source))->format;
    const bool empty = !fv_packet_object(packet, 0) && !fv_packet_shape(packet, 0) &&
                       !fv_packet_class(packet, 0) && !fv_packet_class_map(packet);
    if (empty || !fv_transform_invert(&to_source, &scene.from_source))
        return FV_OK;
    FV_TRY(
        fv_packet_edit_pixels(packet, format == FV_GRAY8 ? FV_RGB : format, &scene.canvas.pixels));
    scene.canvas.info = *fv_image_describe(fv_packet_image(packet, NULL));
    scene_choose_sizes(&scene);

    FV_TRY(draw_class_map(&scene, &to_source, fv_packet_class_map(packet)));
    const fv_shape *shape;
    for (size_t i = 0; (shape = fv_packet_shape(packet, i)); i++) {
        if (shape->kind != FV_SHAPE_NOTE)
            draw_shape(&scene, shape);
    }
    draw_each(self, &scene, packet, draw_box);
    if (self->captions)
        draw_each(self, &scene, packet, draw_caption);
    draw_notes(&scene, packet);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    track_memory_free(((struct draw *)state)->trails);
}

FV_PLUGIN(.name = "draw",
          .help =
              "Draw what is known of the frame: objects, tracks, classes, lines, zones and counts",
          .needs = FV_IMAGE, .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_STATELESS,
          .state_size = sizeof(struct draw), .properties = FV_LIST(properties), .start = start,
          .process = process, .stop = stop);
