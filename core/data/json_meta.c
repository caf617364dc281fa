/* Metadata with no C type of its own: a JSON value, kept as its text. */
#include "data/meta.h"
#include "data/object.h"
#include "data/packet.h"

#include <fovea-private/python.h>

#include <jansson.h>

/* Types of one name and size are the same type. No struct with a pointer or a number has this size,
 * so a plugin whose type has the same name never takes such a value for its own. */
#define VALUE_SIZE (sizeof(char *) + 1)

static void own(void *value)
{
    *(char **)value = g_strdup(*(char **)value);
}

static void clear(void *value)
{
    g_free(*(char **)value);
}

static void write_json(const void *value, fv_json *parent, const char *key)
{
    json_object_set_new((json_t *)parent, key,
                        json_loads(*(char *const *)value, JSON_DECODE_ANY, NULL));
}

static fv_meta_type type_named(const char *key)
{
    return (fv_meta_type){.struct_size = sizeof(fv_meta_type),
                          .name = g_intern_string(key),
                          .size = VALUE_SIZE,
                          .own = own,
                          .clear = clear,
                          .write_json = write_json};
}

/* On the object, or with NULL on the packet. */
static fv_status set(fv_packet *packet, fv_object *object, const char *key, const char *json)
{
    const fv_meta_type type = type_named(key);
    if (!json) {
        fv_meta_list_remove(object ? fv_object_metadata(object) : packet->metadata, &type);
        return FV_OK;
    }
    json_error_t error;
    json_auto_t *parsed = json_loads(json, JSON_DECODE_ANY, &error);
    if (!parsed)
        return fv_fail(FV_INVALID, "the value of '%s' cannot be kept: %s", key, error.text);
    const char *const value[2] = {json};
    return object ? fv_object_add_meta(object, &type, value, NULL)
                  : fv_packet_add_meta(packet, &type, value, NULL);
}

fv_status fv_packet_set_json(fv_packet *packet, const char *key, const char *json)
{
    return set(packet, NULL, key, json);
}

fv_status fv_object_set_json(fv_object *object, const char *key, const char *json)
{
    return set(NULL, object, key, json);
}
