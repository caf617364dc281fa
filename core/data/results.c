
#include "data/results.h"

#include "data/display_list.h"

#include <jansson.h>
#include <math.h>

#define LEAST_KEYPOINT_SCORE 0.3f
#define TYPE(type, ...)                                                                            \
    {                                                                                              \
        .struct_size = sizeof(fv_meta_type), .size = sizeof(type), __VA_ARGS__                     \
    }

static void own_text(const char **text)
{
    *text = g_strdup(*text);
}

static void free_const(const void *memory)
{
    g_free((void *)memory);
}

static void add_text_if_any(fv_json *map, const char *key, const char *text)
{
    if (text)
        fv_json_add_text(map, key, text);
}

void fv_json_add_class(fv_json *map, const char *label, int32_t class_id, float score)
{
    add_text_if_any(map, "label", label);
    if (class_id >= 0)
        fv_json_add_integer(map, "class", class_id);
    fv_json_add_number(map, "score", score, 4);
}

void fv_caption_add_number(GString *caption, const char *format, double number)
{
    char text[32];
    g_string_append_printf(caption, "\t%s", g_ascii_formatd(text, sizeof text, format, number));
}

void fv_caption_add_attribute(GString *caption, const fv_attribute *attribute)
{
    g_string_append(caption, caption->len ? "\t" : "");
    g_string_append(caption, attribute->label ? attribute->label : attribute->name);
    if (!attribute->label)
        fv_caption_add_number(caption, fabs(attribute->value) < 10 ? "%.1f" : "%.0f",
                              attribute->value);
}

static void own_attribute(void *value)
{
    own_text(&((fv_attribute *)value)->name);
    own_text(&((fv_attribute *)value)->label);
}

static void clear_attribute(void *value)
{
    free_const(((fv_attribute *)value)->name);
    free_const(((fv_attribute *)value)->label);
}

static const char *name_of_attribute(const void *value)
{
    return ((const fv_attribute *)value)->name;
}

static void write_attribute(const void *value, fv_json *parent, const char *key)
{
    const fv_attribute *found = value;
    if (found->label)
        fv_json_add_class(fv_json_add_object(parent, key), found->label, found->class_id,
                          found->score);
    else
        fv_json_add_number(parent, key, found->value, 4);
}

const fv_meta_type fv_attribute_type =
    TYPE(fv_attribute, .name = "attributes", .many = true, .key = name_of_attribute,
         .own = own_attribute, .clear = clear_attribute, .write_json = write_attribute);

static void write_class(const void *value, fv_json *parent, const char *key)
{
    const fv_attribute *found = value;
    fv_json *map = fv_json_add_object(parent, key);
    if (found->label)
        fv_json_add_class(map, found->label, found->class_id, found->score);
    fv_json_add_text(map, "name", found->name);
    if (!found->label)
        fv_json_add_number(map, "value", found->value, 4);
}

static void draw_class(const void *value, fv_display_list *list)
{
    const fv_attribute *found = value;
    /* A name or read text may be that of something hidden. */
    if (list->hidden && found->label && found->class_id < 0)
        return;
    g_autoptr(GString) caption = g_string_new(NULL);
    fv_caption_add_attribute(caption, found);
    if (found->label)
        fv_caption_add_number(caption, "%.2f", found->score);
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_NOTE, .caption = caption->str,
                                         .color = fv_palette_color((uint64_t)found->class_id)));
}

const fv_meta_type fv_class_type =
    TYPE(fv_attribute, .name = "classes", .many = true, .own = own_attribute,
         .clear = clear_attribute, .write_json = write_class, .draw = draw_class);

static void own_keypoints(void *value)
{
    struct fv_keypoints *all = value;
    all->points = g_memdup2(all->points, all->count * sizeof *all->points);
    all->limbs = g_memdup2(all->limbs, all->limb_count * sizeof *all->limbs);
}

static void clear_keypoints(void *value)
{
    free_const(((struct fv_keypoints *)value)->points);
    free_const(((struct fv_keypoints *)value)->limbs);
}

static void write_keypoints(const void *value, fv_json *parent, const char *key)
{
    const struct fv_keypoints *all = value;
    fv_json *list = fv_json_add_array(parent, key);
    for (const fv_keypoint *point = all->points; point < all->points + all->count; point++) {
        fv_json *numbers = fv_json_add_array(list, NULL);
        fv_json_add_number(numbers, NULL, point->x, 1);
        fv_json_add_number(numbers, NULL, point->y, 1);
        if (!isnan(point->score))
            fv_json_add_number(numbers, NULL, point->score, 4);
    }
}

static bool is_sure(fv_keypoint point)
{
    return !(point.score < LEAST_KEYPOINT_SCORE);
}

static void draw_keypoints(const void *value, fv_display_list *list)
{
    const struct fv_keypoints *all = value;
    for (size_t i = 0; i < all->limb_count; i++) {
        const fv_keypoint from = all->points[all->limbs[i].from],
                          to = all->points[all->limbs[i].to];
        const fv_point ends[] = {{from.x, from.y}, {to.x, to.y}};
        if (is_sure(from) && is_sure(to))
            fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_LINE, .points = ends,
                                                 .point_count = 2));
    }
    g_autofree fv_point *sure = g_new(fv_point, all->count);
    size_t count = 0;
    for (const fv_keypoint *point = all->points; point < all->points + all->count; point++) {
        if (is_sure(*point))
            sure[count++] = (fv_point){point->x, point->y};
    }
    fv_display_list_add(list,
                        FV_OPTIONS(fv_shape, .kind = FV_SHAPE_DOTS, .points = sure,
                                   .point_count = count, .width = all->limb_count ? 2.5f : 1.5f));
}

const fv_meta_type fv_keypoints_type =
    TYPE(struct fv_keypoints, .name = "keypoints", .own = own_keypoints, .clear = clear_keypoints,
         .write_json = write_keypoints, .draw = draw_keypoints);

static void own_class_map(void *value)
{
    fv_class_map *map = value;
    char **labels = g_new0(char *, map->label_count + 1);
    for (size_t i = 0; i < map->label_count; i++)
        labels[i] = g_strdup(map->labels[i] ? map->labels[i] : "");
    map->labels = (const char *const *)labels;
    fv_image_ref(map->image);
}

static void clear_class_map(void *value)
{
    g_strfreev((char **)((fv_class_map *)value)->labels);
    fv_image_unref((fv_image *)((fv_class_map *)value)->image);
}

/* The map itself would swamp the line, so it gives each class's share of the pixels. */
static void write_class_map(const void *value, fv_json *parent, const char *key)
{
    const fv_class_map *map = value;
    fv_pixels pixels;
    if (fv_image_pixels(map->image, &pixels) != FV_OK)
        return;
    const fv_plane *plane = &pixels.planes[0];
    int32_t counts[256] = {0};
    for (int32_t y = 0; y < plane->height; y++) {
        for (int32_t x = 0; x < plane->width; x++)
            counts[plane->data[y * plane->stride + x]]++;
    }
    fv_json *segments = fv_json_add_array(parent, key);
    for (size_t id = 0; id < G_N_ELEMENTS(counts); id++) {
        if (!counts[id])
            continue;
        fv_json *segment = fv_json_add_object(segments, NULL);
        g_autofree char *number = g_strdup_printf("%zu", id);
        fv_json_add_text(segment, "label", id < map->label_count ? map->labels[id] : number);
        fv_json_add_integer(segment, "class", (int64_t)id);
        fv_json_add_number(segment, "share", (double)counts[id] / plane->width / plane->height, 6);
    }
}

static void draw_class_map(const void *value, fv_display_list *list)
{
    const fv_class_map *map = value;
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_MASK, .mask = map->image,
                                         .mask_to_source = map->to_source));
}

const fv_meta_type fv_class_map_type =
    TYPE(fv_class_map, .name = "segments", .own = own_class_map, .clear = clear_class_map,
         .write_json = write_class_map, .draw = draw_class_map);

static void draw_shape(const void *value, fv_display_list *list)
{
    fv_display_list_add(list, value);
}

const fv_meta_type fv_shape_type =
    TYPE(fv_shape, .name = "shapes", .many = true, .own = fv_shape_own, .clear = fv_shape_clear,
         .draw = draw_shape);

static void own_payload(void *value)
{
    fv_payload *payload = value;
    own_text(&payload->type);
    own_text(&payload->step);
    payload->bytes = g_memdup2(payload->bytes, payload->byte_count);
}

static void clear_payload(void *value)
{
    const fv_payload *payload = value;
    free_const(payload->type);
    free_const(payload->step);
    free_const(payload->bytes);
}

const fv_meta_type fv_payload_type =
    TYPE(fv_payload, .name = "payloads", .many = true, .holds_pixels = true, .own = own_payload,
         .clear = clear_payload);

static void own_event(void *value)
{
    fv_event *event = value;
    own_text(&event->type);
    own_text(&event->step);
    own_text(&event->name);
    own_text(&event->label);
    own_text(&event->data);
}

static void clear_event(void *value)
{
    const fv_event *event = value;
    free_const(event->type);
    free_const(event->step);
    free_const(event->name);
    free_const(event->label);
    free_const(event->data);
}

static void write_event(const void *value, fv_json *parent, const char *key)
{
    const fv_event *event = value;
    fv_json *map = fv_json_add_object(parent, key);
    add_text_if_any(map, "type", event->type);
    add_text_if_any(map, "step", event->step);
    add_text_if_any(map, "name", event->name);
    if (event->track)
        fv_json_add_integer(map, "track", event->track);
    add_text_if_any(map, "label", event->label);
    if (event->data)
        json_object_set_new((json_t *)map, "data", json_loads(event->data, 0, NULL));
}

const fv_meta_type fv_event_type = TYPE(fv_event, .name = "events", .many = true, .own = own_event,
                                        .clear = clear_event, .write_json = write_event);
