#include "sink/home_assistant.h"

#include <fovea/base.h>

#include <jansson.h>

/* An id may have only letters, digits, "_" and "-", and no two names may share one. */
static char *id_of(const char *topic)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, topic, -1);
    return g_strdup_printf("fovea_%.16s", digest);
}

char *home_assistant_filter(const struct device *device)
{
    g_autofree char *node = id_of(device->status_topic);
    return g_strdup_printf("%s/+/%s/+/config", device->prefix, node);
}

/* The template turns JSON into Python's words, of which "None" makes the state unknown. A topic
 * that has been cleared has no JSON. */
static json_t *describe_state(enum entity_kind kind)
{
    static const char as_json[] = "{{ value_json | default(none) }}";
    switch (kind) {
    case ENTITY_CAMERA:
        return json_pack("{ss ss ss ss}", "device_class", "connectivity", "entity_category",
                         "diagnostic", "payload_on", "online", "payload_off", "offline");
    case ENTITY_OCCUPIED:
        return json_pack("{ss ss ss ss}", "device_class", "occupancy", "value_template", as_json,
                         "payload_on", "True", "payload_off", "False");
    default:
        return json_pack("{ss ss}", "state_class",
                         kind == ENTITY_TOTAL ? "total_increasing" : "measurement",
                         "value_template", as_json);
    }
}

void home_assistant_describe(const struct device *device, enum entity_kind kind, const char *name,
                             const char *state_topic, GHashTable *values)
{
    g_autofree char *node = id_of(device->status_topic);
    g_autofree char *id = id_of(state_topic);
    g_autofree char *own_name = g_utf8_make_valid(name, -1);
    g_autofree char *device_name = g_utf8_make_valid(device->name, -1);
    json_t *availability = json_pack("[{ss}]", "topic", device->status_topic);
    if (kind != ENTITY_CAMERA)
        json_array_append_new(availability, json_pack("{ss}", "topic", device->camera_topic));
    // clang-format off
    json_auto_t *config = json_pack("{ss ss ss so ss s{s[s] ss ss ss} s{ss ss}}",
        "name", own_name,
        "unique_id", id,
        "state_topic", state_topic,
        "availability", availability,
        "availability_mode", "all",
        "device", "identifiers", node, "name", device_name, "manufacturer", "Fovea",
                  "sw_version", fv_version(),
        "origin", "name", "Fovea", "sw_version", fv_version());
    // clang-format on
    json_object_update_new(config, describe_state(kind));
    const bool binary = kind == ENTITY_CAMERA || kind == ENTITY_OCCUPIED;
    g_hash_table_insert(values,
                        g_strdup_printf("%s/%s/%s/%s/config", device->prefix,
                                        binary ? "binary_sensor" : "sensor", node, id),
                        json_dumps(config, JSON_COMPACT));
}
