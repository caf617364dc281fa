/* The messages of Home Assistant's MQTT discovery: a device for a stream, and its entities. */
#ifndef FOVEA_SINK_HOME_ASSISTANT_H
#define FOVEA_SINK_HOME_ASSISTANT_H

#include <glib.h>

enum entity_kind {
    ENTITY_CAMERA, /* online or offline; the others' states are JSON, and null if unknown */
    ENTITY_TOTAL,
    ENTITY_NUMBER,
    ENTITY_OCCUPIED,
};

struct device {
    const char *prefix; /* of discovery's topics */
    const char *name;
    const char *status_topic, *camera_topic; /* the first also tells it from all others */
};

/* A filter for the config topics of all its entities. Release it with g_free(). */
char *home_assistant_filter(const struct device *device);

/* Adds an entity's config topic and payload to a table that frees both. */
void home_assistant_describe(const struct device *device, enum entity_kind kind, const char *name,
                             const char *state_topic, GHashTable *values);

#endif
