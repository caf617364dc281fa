/* The streams' descriptions and counts in Prometheus's text format. */
#include "handlers.h"
#include "series.h"
#include "streams.h"

#include <string.h>

struct metric {
    const char *name;
    const char *within; /* the stream's array whose items hold it, or NULL for the stream itself */
    const char *key;
    const char *help;
};

static const struct metric metrics[] = {
    {"fovea_stream_up", NULL, "up", "1 if the stream is running and its source is online"},
    {"fovea_stream_restarts_total", NULL, "restarts", "Times that a live stream has failed"},
    {"fovea_frames_total", NULL, "frames", "Frames that went all the way"},
    {"fovea_frames_skipped_total", NULL, "skipped", "Frames that a step left out"},
    {"fovea_frames_failed_total", NULL, "failed", "Frames that had an error"},
    {"fovea_frames_dropped_total", NULL, "dropped", "Frames dropped at a live source"},
    {"fovea_packets_lost_total", NULL, "lost_packets", "Packets of a camera that never arrived"},
    {"fovea_objects_total", NULL, "objects", "Objects, summed over frames"},
    {"fovea_views_total", NULL, "views", "Pictures encoded for viewers"},
    {"fovea_events_total", "events", "count", "Events, by type and name"},
    {"fovea_step_calls_total", "steps", "calls", "Packets that a step worked on"},
    {"fovea_step_seconds_total", "steps", "seconds", "Time in a step, less waits for frames"},
    {"fovea_step_dropped_total", "steps", "dropped", "What a step gave up, such as messages"},
    {"fovea_step_down", "steps", "down", "1 if a step's output fails and is being retried"},
};

static void append_label(GString *text, char before, const char *label, const char *value)
{
    g_string_append_printf(text, "%c%s=\"", before, label);
    for (const char *at = value ? value : ""; *at; at++) {
        if (strchr("\\\"\n", *at))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(text, '"');
}

static void begin_family(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void begin_sample(GString *text, const char *name, const json_t *stream)
{
    g_string_append(text, name);
    append_label(text, '{', "stream", json_get_text(stream, "name"));
    append_label(text, ',', "pipeline", json_get_text(stream, "pipeline"));
}

static void append_sample(GString *text, const struct metric *metric, const json_t *stream,
                          const json_t *item)
{
    begin_sample(text, metric->name, stream);
    if (g_strcmp0(metric->within, "steps") == 0) {
        append_label(text, ',', "step", json_get_text(item, "name"));
    } else if (metric->within) {
        append_label(text, ',', "type", json_get_text(item, "type"));
        append_label(text, ',', "name", json_get_text(item, "name"));
    }
    const json_t *value = json_object_get(item, metric->key);
    g_string_append_printf(text, "} %.15g\n", json_is_true(value) ? 1 : json_number_value(value));
}

static void append_metric(GString *text, const struct metric *metric, const json_t *streams)
{
    begin_family(text, metric->name, metric->help);
    const json_t *stream;
    for (size_t i = 0; (stream = json_array_get(streams, i)); i++) {
        const json_t *items = json_object_get(stream, metric->within);
        if (!items)
            append_sample(text, metric, stream, stream);
        for (size_t j = 0; j < json_array_size(items); j++)
            append_sample(text, metric, stream, json_array_get(items, j));
    }
}

struct place {
    GString *text;
    const json_t *stream;
};

static void append_series(const struct series *series, void *data)
{
    const struct place *place = data;
    begin_sample(place->text, series->kind->metric, place->stream);
    append_label(place->text, ',', "name", series->name);
    if (series->kind->part)
        append_label(place->text, ',', series->kind->part, series->part);
    if (!series->kind->value)
        append_label(place->text, ',', "label", series->label);
    g_string_append_printf(place->text, "} %.15g\n", series->value);
}

/* A stream that is not up knows nothing of who is there, so its gauges are left out. */
static void append_kind(GString *text, const struct series_kind *kind, const json_t *streams,
                        struct streams *running)
{
    begin_family(text, kind->metric, kind->help);
    const json_t *stream;
    for (size_t i = 0; (stream = json_array_get(streams, i)); i++) {
        g_autoptr(monitor) found = streams_find(running, json_get_text(stream, "name"));
        if (found && (!kind->value || json_is_true(json_object_get(stream, "up"))))
            series_set_visit(found->series, kind, append_series, &(struct place){text, stream});
    }
}

struct reply get_metrics(const struct request *request)
{
    json_auto_t *streams = streams_describe(request->server->streams, true);
    json_t *stream;
    for (size_t i = 0; (stream = json_array_get(streams, i)); i++)
        json_object_set_new(stream, "up",
                            json_boolean(g_strv_contains(FV_CHOICES("running", "degraded"),
                                                         json_get_text(stream, "state"))));
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        append_metric(text, &metrics[i], streams);
    for (const struct series_kind *kind = series_kinds; kind->metric; kind++)
        append_kind(text, kind, streams, request->server->streams);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return reply_bytes("text/plain; version=0.0.4; charset=utf-8", bytes);
}
