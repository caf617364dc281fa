
/* A packet as a line of results. */
#include "data/object.h"
#include "data/outline.h"
#include "data/packet.h"
#include "data/results.h"

#include <fovea-private/binding.h>

#include <jansson.h>
#include <math.h>

/* Names in another encoding must stay apart, so their bytes are spelt as in a URL. */
static void add_path(fv_json *map, const char *key, const char *path)
{
    g_autofree char *escaped =
        path && !g_utf8_validate(path, -1, NULL) ? g_uri_escape_string(path, "/", TRUE) : NULL;
    if (path)
        fv_json_add_text(map, key, escaped ? escaped : path);
}

static void add_flag(fv_json *map, const char *key, bool flag)
{
    if (flag)
        fv_json_add_bool(map, key, true);
}

static fv_json *container_at(fv_json *map, const char *key, bool keyed)
{
    fv_json *found = (fv_json *)json_object_get((json_t *)map, key);
    return found ? found : keyed ? fv_json_add_object(map, key) : fv_json_add_array(map, key);
}

static void add_value(fv_json *map, const void *value)
{
    const fv_meta_type *type = fv_meta_type_of(value);
    if (!type->write_json)
        return;
    if (type->many)
        type->write_json(value, container_at(map, type->name, type->key),
                         type->key ? type->key(value) : NULL);
    else
        type->write_json(value, map, type->name);
}

static void add_metadata(fv_json *map, const GPtrArray *values)
{
    for (guint i = 0; values && i < values->len; i++)
        add_value(map, values->pdata[i]);
}

static void describe_object(fv_json *map, const fv_object *object, const fv_image_info *frame)
{
    fv_json_add_class(map, object->label, object->class_id, object->score);
    const float box[] = {object->box.x0, object->box.y0, object->box.x1, object->box.y1};
    fv_json *corners = fv_json_add_array(map, "box");
    for (size_t i = 0; i < G_N_ELEMENTS(box); i++)
        fv_json_add_number(corners, NULL, box[i], 1);
    if (object->track)
        fv_json_add_integer(map, "track", object->track);
    add_flag(map, "predicted", object->predicted);
    add_metadata(map, fv_object_metadata(object));
    const fv_mask *mask = fv_object_mask(object);
    /* Where an application sent tensors, there is no image. */
    if (mask && frame->width)
        fv_json_add_mask(map, *mask, frame->width, frame->height);
}

static void add_objects(fv_json *result, const fv_packet *packet, const fv_image_info *frame)
{
    if (packet->frame.searched)
        fv_json_add_array(result, "objects");
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < packet->objects->len; i++) {
        fv_object *object = packet->objects->pdata[i];
        fv_json *parent = g_hash_table_lookup(by_id, &object->parent);
        fv_json *described = fv_json_add_object(
            container_at(parent ? parent : result, parent ? "children" : "objects", false), NULL);
        describe_object(described, object, frame);
        g_hash_table_insert(by_id, &object->id, described);
    }
}

static void add_utc(fv_json *result, double utc)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc((gint64)utc);
    g_autofree char *seconds = g_date_time_format(moment, "%Y-%m-%dT%H:%M:%S");
    g_autofree char *text = g_strdup_printf("%s.%03dZ", seconds, (int)(fmod(utc, 1) * 1000));
    fv_json_add_text(result, "utc", text);
}

static int append_bytes(const char *bytes, size_t size, void *line)
{
    g_string_append_len(line, bytes, (gssize)size);
    return 0;
}

static char *dump(const json_t *whole)
{
    GString *line = g_string_new(NULL);
    json_dump_callback(whole, append_bytes, line, JSON_COMPACT | JSON_REAL_PRECISION(15));
    return g_string_free(line, FALSE);
}

static char *other_metadata(const GPtrArray *values)
{
    json_auto_t *whole = json_object();
    for (guint i = 0; values && i < values->len; i++) {
        const char *name = fv_meta_type_of(values->pdata[i])->name;
        if (!fv_is_key_of_core(name) && !g_str_equal(name, "embeddings"))
            add_value((fv_json *)whole, values->pdata[i]);
    }
    return json_object_size(whole) ? dump(whole) : NULL;
}

char *fv_packet_meta_to_json(const fv_packet *packet)
{
    return other_metadata(packet->metadata);
}

char *fv_object_meta_to_json(const fv_object *object)
{
    return other_metadata(fv_object_metadata(object));
}

char *fv_packet_to_json(const fv_packet *packet)
{
    const fv_frame *frame = &packet->frame;
    json_auto_t *whole = json_object();
    fv_json *result = (fv_json *)whole;
    fv_json_add_text(result, "stream", frame->stream);
    add_path(result, "source", frame->source);
    if (frame->index >= 0)
        fv_json_add_integer(result, "frame", frame->index);
    if (isfinite(frame->time))
        fv_json_add_number(result, "time", frame->time, 6);
    if (frame->utc > 0)
        add_utc(result, frame->utc);
    const fv_image_info *info =
        packet->source ? fv_image_describe(packet->source) : &packet->released;
    if (info->width) {
        fv_json_add_integer(result, "width", info->width);
        fv_json_add_integer(result, "height", info->height);
    }
    add_flag(result, "discontinuity", frame->discontinuity);
    add_flag(result, "skipped", frame->skipped);
    if (frame->error)
        fv_json_add_text(result, "error", frame->error);
    add_objects(result, packet, info);
    add_metadata(result, packet->metadata);
    add_metadata(result, packet->events);
    return dump(whole);
}
