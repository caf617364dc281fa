/* What the parts of the server share. Like the command, it uses only what the library exports. */
#ifndef FOVEA_SERVE_CONTEXT_H
#define FOVEA_SERVE_CONTEXT_H

#include "serve.h"

#include <fovea-private/graph.h>
#include <fovea/fovea.h>

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_pipeline, fv_pipeline_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_packet, fv_packet_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)

struct server {
    const struct serve_options *options;
    GPtrArray *templates; /* of struct pipeline_template; fixed before the first request */
    struct streams *streams;
    struct site *site;
    struct event_log *events;
};

/* Text with any bytes that are not UTF-8 replaced; NULL for NULL, which json_pack's "o*" omits. */
static inline json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static inline const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* One line. Release it with g_free(). */
static inline char *json_line(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

/* Consumes text that the library handed over. */
static inline json_t *json_take(char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    fv_free(text);
    return json;
}

#endif
