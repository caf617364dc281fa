/* What is drawn of a packet: its objects and its metadata, as a display list. */
#include "base/base.h"
#include "data/colors.h"
#include "data/display_list.h"
#include "data/hidden.h"
#include "data/image.h"
#include "data/object.h"
#include "data/object_color.h"
#include "data/packet.h"
#include "data/results.h"

#include <fovea/coverage.h>

#include <math.h>
#include <string.h>

enum {
    DIM_CELL = 2, /* pixels */
};

static void own_options(void *value)
{
    fv_display_options *options = value;
    fv_named_color *colors = g_memdup2(options->colors, options->color_count * sizeof *colors);
    options->colors = colors;
    options->color_count = colors ? options->color_count : 0;
    for (size_t i = 0; i < options->color_count; i++)
        colors[i].name = g_strdup(colors[i].name);
    options->spotlight = g_memdup2(options->spotlight, options->spotlight_count * sizeof(int64_t));
    options->spotlight_count = options->spotlight ? options->spotlight_count : 0;
}

static void clear_options(void *value)
{
    const fv_display_options *options = value;
    for (size_t i = 0; i < options->color_count; i++)
        g_free((void *)options->colors[i].name);
    g_free((void *)options->colors);
    g_free((void *)options->spotlight);
}

static const fv_meta_type options_type = {.struct_size = sizeof(fv_meta_type),
                                          .name = "fovea.display_options",
                                          .size = sizeof(fv_display_options),
                                          .own = own_options,
                                          .clear = clear_options};

fv_status fv_packet_set_display_options(fv_packet *packet, const fv_display_options *given)
{
    fv_display_options options;
    FV_TRY(fv_copy_sized(&options, sizeof options, given));
    options.struct_size = sizeof options;
    return fv_meta_list_add(&packet->metadata, &options_type, &options, NULL);
}

void fv_packet_mark_hidden(fv_packet *packet, const fv_rect *rects, size_t count,
                           const fv_image *mask)
{
    fv_hidden_mark(&packet->metadata, rects, count, mask);
}

static void draw_all(const GPtrArray *metadata, fv_display_list *list)
{
    for (guint i = 0; metadata && i < metadata->len; i++) {
        const fv_meta_type *type = fv_meta_type_of(metadata->pdata[i]);
        if (type->draw)
            type->draw(metadata->pdata[i], list);
    }
}

/* A label of no class is a name or read text, which may have come from a hidden face or plate
 * within the object: in this frame or, along a track, in another. */
static char *caption_of(const fv_object *object, bool with_score, const GPtrArray *marks,
                        bool hidden)
{
    const bool hides_text = marks && (object->track || fv_hides_box(marks, object->box, 0));
    GString *caption = g_string_new(object->label);
    if (object->track)
        g_string_append_printf(caption, "\t#%" G_GINT64_FORMAT, object->track);
    else if (with_score)
        fv_caption_add_number(caption, "%.2f", object->score);
    const fv_attribute *attribute;
    for (size_t i = 0; (attribute = fv_object_attribute(object, i)); i++) {
        if (!attribute->label || !(hidden || (hides_text && attribute->class_id < 0)))
            fv_caption_add_attribute(caption, attribute);
    }
    return g_string_free(caption, FALSE);
}

static bool has_word(const char *label, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(label ? label : "", -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, "_- ", -1);
    for (char **part = parts; *part; part++) {
        if (g_strv_contains(words, *part))
            return true;
    }
    return false;
}

/* A person's face is taken to be at the top of the box, as high as half its width. */
static void note_face(fv_display_list *list, const fv_object *object)
{
    static const char *const faces[] = {"face",     "head",   "mask",    "masked", "nomask",
                                        "unmasked", "helmet", "hardhat", NULL};
    static const char *const people[] = {"person", "people", "pedestrian", "human", "man",
                                         "woman",  "child",  "rider",      NULL};
    fv_box box = object->box;
    if (has_word(object->label, faces)) {
        g_array_append_val(list->faces, box);
    } else if (has_word(object->label, people)) {
        const float width = box.x1 - box.x0, height = box.y1 - box.y0;
        box = (fv_box){box.x0 + width / 8, box.y0, box.x1 - width / 8,
                       box.y0 + CLAMP(width * 0.6f, height / 5, height * 0.6f)};
        g_array_append_val(list->faces, box);
    }
}

static bool is_singled_out(const fv_packet *packet, const fv_display_options *options,
                           const fv_object *object)
{
    for (size_t i = 0; object->track && i < options->spotlight_count; i++) {
        if (options->spotlight[i] == object->track)
            return true;
    }
    const fv_event *event;
    for (size_t i = 0; !options->spotlight_count && (event = fv_packet_event(packet, i)); i++) {
        if (object->track && event->track == object->track && strcmp(event->type, "alert") == 0)
            return true;
    }
    return false;
}

/* Wide enough that a bold outline leaves all of the object in view. */
static float halo_of(const fv_packet *packet)
{
    const fv_image_info *info = packet->source ? fv_image_describe(packet->source) : NULL;
    return fmaxf(info ? sqrtf((float)info->width * (float)info->height) / 100 : 0, 7);
}

static void add_box(fv_display_list *list, const fv_object *object, const char *caption,
                    float width)
{
    const fv_point *corners = fv_object_corners(object);
    fv_point points[4] = {{object->box.x0, object->box.y0}, {object->box.x1, object->box.y1}};
    /* A polygon's caption is at its first point, which should be the nearest to the top left. */
    size_t first = 0;
    for (size_t i = 1; corners && i < 4; i++)
        first = corners[i].x + corners[i].y < corners[first].x + corners[first].y ? i : first;
    for (size_t i = 0; corners && i < 4; i++)
        points[i] = corners[(first + i) % 4];
    fv_display_list_add(list,
                        FV_OPTIONS(fv_shape, .kind = corners ? FV_SHAPE_POLYGON : FV_SHAPE_BOX,
                                   .points = points, .point_count = corners ? 4 : 2,
                                   .caption = caption, .width = width));
}

static void dim_around(fv_display_list *list, const fv_packet *packet, const GPtrArray *objects)
{
    const fv_image_info *frame = fv_image_describe(packet->source);
    const fv_image_info cells = {.format = FV_GRAY8,
                                 .width = (frame->width + DIM_CELL - 1) / DIM_CELL,
                                 .height = (frame->height + DIM_CELL - 1) / DIM_CELL};
    g_autoptr(fv_image) mask = NULL;
    fv_pixels pixels;
    if (fv_image_new(&cells, &mask, &pixels) != FV_OK)
        return;
    memset(pixels.planes[0].data, 1, pixels.planes[0].stride * cells.height);
    const fv_rect cell = {0, 0, DIM_CELL, DIM_CELL}, pixel = {0, 0, 1, 1};
    const fv_transform to_mask = fv_transform_between(cell, pixel);
    for (guint i = 0; i < objects->len; i++) {
        const fv_box box = ((const fv_object *)objects->pdata[i])->box;
        const float halo = halo_of(packet);
        const fv_box hole = {box.x0 - halo, box.y0 - halo, box.x1 + halo, box.y1 + halo};
        fv_mask_erase(&pixels.planes[0], fv_transform_box(&to_mask, hole));
    }
    GPtrArray *hidden = g_steal_pointer(&list->hidden); /* this mask shows nothing of the frame */
    fv_display_list_add(list,
                        FV_OPTIONS(fv_shape, .kind = FV_SHAPE_MASK, .color = FV_BLACK, .mask = mask,
                                   .mask_to_source = fv_transform_between(pixel, cell)));
    list->hidden = hidden;
}

static void add_object(fv_display_list *list, const fv_object *object, float halo)
{
    const fv_display_options *options = list->options;
    const bool hidden = fv_hides_box(list->hidden, object->box, 0.5f);
    g_autofree char *caption =
        options->no_captions ? NULL : caption_of(object, !options->no_scores, list->hidden, hidden);
    list->owner = (struct fv_shape_owner){
        .color = fv_object_color_with(object, options), .track = object->track, .halo = halo};
    add_box(list, object, caption, 1);
    list->owner.hidden = hidden;
    draw_all(fv_object_metadata(object), list);
}

/* Older tracks end up on top, where their captions keep their places as scores change. */
static int newest_first(const void *left, const void *right)
{
    const uint64_t a = (*(const fv_object *const *)left)->track - 1;
    const uint64_t b = (*(const fv_object *const *)right)->track - 1;
    return (a < b) - (a > b);
}

static void add_objects(fv_display_list *list, const fv_packet *packet)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GPtrArray) singled_out = g_ptr_array_new();
    /* Detectors list their surest objects first, and those should end up on top. */
    for (guint i = packet->objects->len; i-- > 0;) {
        fv_object *object = packet->objects->pdata[i];
        g_ptr_array_add(is_singled_out(packet, list->options, object) ? singled_out : others,
                        object);
        note_face(list, object);
    }
    g_ptr_array_sort(others, newest_first);
    if (singled_out->len && list->options->spotlight_count && packet->source)
        dim_around(list, packet, singled_out);
    for (guint i = 0; i < others->len; i++) {
        const fv_object *object = others->pdata[i];
        list->owner = (struct fv_shape_owner){.color = FV_GREY};
        if (singled_out->len)
            add_box(list, object, NULL, 0.5f);
        else
            add_object(list, object, 0);
    }
    for (guint i = 0; i < singled_out->len; i++)
        add_object(list, singled_out->pdata[i], halo_of(packet));
    list->owner = (struct fv_shape_owner){0};
}

fv_display_list *fv_display_list_new(const fv_packet *packet, const fv_display_options *given)
{
    fv_display_options options;
    given = given ? given : fv_packet_meta(packet, &options_type, 0);
    if (fv_copy_sized(&options, sizeof options, given) != FV_OK)
        options = (fv_display_options){0};
    fv_display_list *list = fv_display_list_new_empty(fv_hidden_marks(packet->metadata));
    list->options = &options;
    add_objects(list, packet);
    draw_all(packet->metadata, list);
    list->options = NULL;
    return list;
}
