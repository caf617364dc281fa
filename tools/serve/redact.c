#include "redact.h"

static bool has_text(json_t *value)
{
    bool found = json_is_string(value) || json_is_object(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        found |= has_text(json_array_get(value, i));
    return found;
}

static void drop_text(json_t *map, const char *const *kept_keys)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(map, next, key, value)
    {
        if (json_is_object(value))
            drop_text(value, NULL);
        else if (has_text(value) && !(kept_keys && g_strv_contains(kept_keys, key)))
            json_object_del(map, key);
    }
}

void redact_event(json_t *event)
{
    /* A count has only the names, labels and directions of other events. */
    if (g_strcmp0(json_get_text(event, "type"), "count") != 0)
        drop_text(json_object_get(event, "data"), FV_CHOICES("direction", "bay", "reason", "unit"));
}

static void keep_only(json_t *map, const char *const *kept_keys)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(map, next, key, value)
    {
        if (!g_strv_contains(kept_keys, key))
            json_object_del(map, key);
    }
}

static void redact_objects(json_t *objects)
{
    json_t *object;
    for (size_t i = 0; (object = json_array_get(objects, i)); i++) {
        keep_only(object, FV_CHOICES("label", "class", "score", "box", "track", "predicted",
                                     "stationary", "children"));
        redact_objects(json_object_get(object, "children"));
    }
}

void redact_result(json_t *result)
{
    keep_only(result, FV_CHOICES("stream", "source", "frame", "time", "utc", "width", "height",
                                 "discontinuity", "skipped", "objects"));
    redact_objects(json_object_get(result, "objects"));
}
