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

static json_t *describe_object(const fv_object *object)
{
    json_t *map = json_object();
    set_text(map, "label", object->label);
    if (object->class_id >= 0)
        json_object_set_new(map, "class", json_integer(object->class_id));
    json_object_set_new(map, "score", rounded(object->score, 1e4));
    const float box[] = {object->box.x0, object->box.y0, object->box.x1, object->box.y1};
    for (size_t i = 0; i < G_N_ELEMENTS(box); i++)
        append_to(map, "box", rounded(box[i], 10));
    if (object->track)
        json_object_set_new(map, "track", json_integer(object->track));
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
        append_to(result, "events", map);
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
    set_text(result, "source", frame->source);
    if (frame->index >= 0)
        json_object_set_new(result, "frame", json_integer(frame->index));
    if (isfinite(frame->time))
        json_object_set_new(result, "time", rounded(frame->time, 1e6));
    if (frame->utc > 0)
        add_utc(result, frame->utc);
    if (packet->source) {
        const fv_image_info *info = fv_image_describe(packet->source);
        json_object_set_new(result, "width", json_integer(info->width));
        json_object_set_new(result, "height", json_integer(info->height));
    }
    set_flag(result, "discontinuity", frame->discontinuity);
    set_flag(result, "skipped", frame->skipped);
    set_text(result, "error", frame->error);
    add_objects(result, packet);
    add_events(result, packet);

    GString *line = g_string_new(NULL);
    json_dump_callback(result, append_bytes, line, JSON_COMPACT | JSON_REAL_PRECISION(15));
    return g_string_free(line, FALSE);
}
