/* A packet as a line of results. */
#include "data/packet.h"

#include <jansson.h>
#include <math.h>

static void set_text(json_t *map, const char *key, const char *text)
{
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(map, key, json_string(valid));
}

/* Names in another encoding must stay apart, so their bytes are spelt as in a URL. */
static void set_path(json_t *map, const char *key, const char *path)
{
    g_autofree char *escaped =
        path && !g_utf8_validate(path, -1, NULL) ? g_uri_escape_string(path, "/", TRUE) : NULL;
    set_text(map, key, escaped ? escaped : path);
}

static json_t *rounded(double value, double scale)
{
    return isfinite(value) ? json_real(round(value * scale) / scale) : json_null();
}

static void set_flag(json_t *map, const char *key, bool flag)
{
    if (flag)
        json_object_set_new(map, key, json_true());
}

static void append_to(json_t *map, const char *key, json_t *item)
{
    if (!json_object_get(map, key))
        json_object_set_new(map, key, json_array());
    json_array_append_new(json_object_get(map, key), item);
}

static json_t *describe_class(const char *label, int32_t class_id, float score)
{
    json_t *map = json_object();
    set_text(map, "label", label);
    if (class_id >= 0)
        json_object_set_new(map, "class", json_integer(class_id));
    json_object_set_new(map, "score", rounded(score, 1e4));
    return map;
}

static void add_attributes(json_t *described, const fv_object *object)
{
    const fv_attribute *attribute;
    for (size_t i = 0; (attribute = fv_object_attribute(object, i)); i++) {
        if (i == 0)
            json_object_set_new(described, "attributes", json_object());
        g_autofree char *name = g_utf8_make_valid(attribute->name, -1);
        json_object_set_new(json_object_get(described, "attributes"), name,
                            attribute->label ? describe_class(attribute->label, attribute->class_id,
                                                              attribute->score)
                                             : rounded(attribute->value, 1e4));
    }
}

static void add_keypoints(json_t *described, const fv_object *object)
{
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const fv_keypoint *point = &object->keypoints[i];
        json_t *numbers = json_pack("[oo]", rounded(point->x, 10), rounded(point->y, 10));
        if (!isnan(point->score))
            json_array_append_new(numbers, rounded(point->score, 1e4));
        append_to(described, "keypoints", numbers);
    }
}

static json_t *describe_object(const fv_object *object)
{
    json_t *map = describe_class(object->label, object->class_id, object->score);
    const float box[] = {object->box.x0, object->box.y0, object->box.x1, object->box.y1};
    for (size_t i = 0; i < G_N_ELEMENTS(box); i++)
        append_to(map, "box", rounded(box[i], 10));
    if (object->track)
        json_object_set_new(map, "track", json_integer(object->track));
    set_flag(map, "predicted", object->predicted);
    add_attributes(map, object);
    add_keypoints(map, object);
    return map;
}

static void add_objects(json_t *result, const fv_packet *packet)
{
    if (packet->frame.searched)
        json_object_set_new(result, "objects", json_array());
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < packet->objects->len; i++) {
        fv_object *object = packet->objects->pdata[i];
        json_t *parent = g_hash_table_lookup(by_id, &object->parent);
        json_t *described = describe_object(object);
        append_to(parent ? parent : result, parent ? "children" : "objects", described);
        g_hash_table_insert(by_id, &object->id, described);
    }
}

static void add_events(json_t *result, const fv_packet *packet)
{
    for (guint i = 0; i < packet->events->len; i++) {
        const fv_event *event = packet->events->pdata[i];
        json_t *map = json_object();
        set_text(map, "type", event->type);
        set_text(map, "step", event->step);
        set_text(map, "name", event->name);
        if (event->track)
            json_object_set_new(map, "track", json_integer(event->track));
        set_text(map, "label", event->label);
        if (event->data)
            json_object_set_new(map, "data", json_loads(event->data, 0, NULL));
        append_to(result, "events", map);
    }
}

static void add_classes(json_t *result, const fv_packet *packet)
{
    const fv_attribute *found;
    for (size_t i = 0; (found = fv_packet_class(packet, i)); i++) {
        json_t *map = describe_class(found->label, found->class_id, found->score);
        set_text(map, "name", found->name);
        append_to(result, "classes", map);
    }
}

/* The map itself would swamp the line, so it gives each class's share of the pixels. */
static void add_segments(json_t *result, const fv_class_map *map)
{
    fv_pixels pixels;
    if (!map || fv_image_pixels(map->image, &pixels) != FV_OK)
        return;
    const fv_plane *plane = &pixels.planes[0];
    int32_t counts[256] = {0};
    for (int32_t y = 0; y < plane->height; y++) {
        for (int32_t x = 0; x < plane->width; x++)
            counts[plane->data[y * plane->stride + x]]++;
    }
    for (size_t id = 0; id < G_N_ELEMENTS(counts); id++) {
        if (!counts[id])
            continue;
        json_t *segment = json_object();
        g_autofree char *number = g_strdup_printf("%zu", id);
        set_text(segment, "label", id < map->label_count ? map->labels[id] : number);
        json_object_set_new(segment, "class", json_integer((json_int_t)id));
        json_object_set_new(segment, "share",
                            rounded((double)counts[id] / plane->width / plane->height, 1e6));
        append_to(result, "segments", segment);
    }
}

static void add_utc(json_t *result, double utc)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc((gint64)utc);
    g_autofree char *seconds = g_date_time_format(moment, "%Y-%m-%dT%H:%M:%S");
    json_object_set_new(result, "utc",
                        json_sprintf("%s.%03dZ", seconds, (int)(fmod(utc, 1) * 1000)));
}

static int append_bytes(const char *bytes, size_t size, void *line)
{
    g_string_append_len(line, bytes, (gssize)size);
    return 0;
}

char *fv_packet_to_json(const fv_packet *packet)
{
    const fv_frame *frame = &packet->frame;
    json_auto_t *result = json_object();
    set_text(result, "stream", frame->stream);
    set_path(result, "source", frame->source);
    if (frame->index >= 0)
        json_object_set_new(result, "frame", json_integer(frame->index));
    if (isfinite(frame->time))
        json_object_set_new(result, "time", rounded(frame->time, 1e6));
    if (frame->utc > 0)
        add_utc(result, frame->utc);
    const fv_image_info *info =
        packet->source ? fv_image_describe(packet->source) : &packet->released;
    if (info->width) {
        json_object_set_new(result, "width", json_integer(info->width));
        json_object_set_new(result, "height", json_integer(info->height));
    }
    set_flag(result, "discontinuity", frame->discontinuity);
    set_flag(result, "skipped", frame->skipped);
    set_text(result, "error", frame->error);
    add_objects(result, packet);
    add_classes(result, packet);
    add_segments(result, packet->class_map);
    add_events(result, packet);

    GString *line = g_string_new(NULL);
    json_dump_callback(result, append_bytes, line, JSON_COMPACT | JSON_REAL_PRECISION(15));
    return g_string_free(line, FALSE);
}
