#include "routes.h"

#include "handlers.h"
#include "history.h"
#include "redact.h"
#include "site.h"
#include "streams.h"

#include <string.h>

#define QUEUE_SECONDS 5.0
#define RESULT_SECONDS 60.0
#define VIEW_SECONDS 1.0

enum {
    MAX_JSON_BYTES = 64 << 10,
    MAX_PICTURE_BYTES = 32 << 20,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_ticket, fv_ticket_free)

static struct reply last_error(unsigned status)
{
    return reply_error(status, "%s", fv_error_message());
}

static struct reply no_stream(const struct request *request)
{
    return reply_error(MHD_HTTP_NOT_FOUND, "there is no stream '%s'", request->name);
}

static struct reply get_health(const struct request *request)
{
    json_auto_t *streams = streams_describe(request->server->streams, false);
    g_autofree char *history = history_fault();
    bool degraded = history != NULL;
    for (size_t i = 0; i < json_array_size(streams); i++)
        degraded |=
            g_strv_contains(FV_CHOICES("degraded", "offline", "restarting", "stuck", "failed"),
                            json_get_text(json_array_get(streams, i), "state"));
    return reply_json(MHD_HTTP_OK,
                      json_pack("{ss ss so*}", "status", degraded ? "degraded" : "ok", "version",
                                fv_version(), "history", json_text(history)));
}

static struct reply list_pipelines(const struct request *request)
{
    const GPtrArray *templates = request->server->templates;
    json_t *list = json_array();
    for (guint i = 0; i < templates->len; i++)
        json_array_append_new(list, template_describe(templates->pdata[i]));
    return reply_json(MHD_HTTP_OK, json_pack("{so}", "pipelines", list));
}

static struct reply list_streams(const struct request *request)
{
    json_t *streams = streams_describe(request->server->streams, false);
    for (size_t i = 0; i < json_array_size(streams); i++)
        site_tell_unsaved(request->server->site, json_array_get(streams, i));
    return reply_json(MHD_HTTP_OK, json_pack("{so}", "streams", streams));
}

static struct reply get_stream(const struct request *request)
{
    json_t *description = streams_describe_one(request->server->streams, request->name);
    site_tell_unsaved(request->server->site, description);
    /* An alert may name the plate or the person that it waits for. */
    if (access_is_read_only(request) && access_redacts(request->server->streams, request->name)) {
        const json_t *steps = json_object_get(description, "steps");
        for (size_t i = 0; i < json_array_size(steps); i++)
            json_object_set_new(json_array_get(steps, i), "properties", json_object());
    }
    return description ? reply_json(MHD_HTTP_OK, description) : no_stream(request);
}

static struct reply post_picture(const struct request *request)
{
    g_autoptr(monitor) stream = streams_find(request->server->streams, request->name);
    if (!stream)
        return no_stream(request);
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (request->body->len == 0 || (type && g_str_has_prefix(type, "multipart/")))
        return reply_error(MHD_HTTP_BAD_REQUEST, "the body must be the picture's file itself, as "
                                                 "in: curl --data-binary @photo.jpg");
    g_autoptr(fv_ticket) ticket = NULL;
    g_autoptr(fv_packet) result = NULL;
    const fv_input *input =
        FV_OPTIONS(fv_input, .bytes = request->body->data, .byte_count = request->body->len);
    fv_status status =
        fv_manager_send(stream->manager, stream->name, input, QUEUE_SECONDS, &ticket);
    if (status == FV_OK)
        status = fv_ticket_wait(ticket, RESULT_SECONDS, &result);
    if (status != FV_OK)
        return last_error(status == FV_TIMEOUT ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_CONFLICT);
    if (fv_packet_frame(result)->error)
        return reply_error(MHD_HTTP_UNPROCESSABLE_CONTENT, "%s", fv_packet_frame(result)->error);
    return reply_json(MHD_HTTP_OK, json_take(fv_packet_to_json(result)));
}

static struct reply get_view(const struct request *request)
{
    g_autoptr(monitor) stream = streams_find(request->server->streams, request->name);
    if (!stream)
        return no_stream(request);
    if (!view_is_possible(stream->view))
        return reply_error(MHD_HTTP_CONFLICT, "no step's image has been through every 'blur', so "
                                              "none is shown; put them on one branch");
    g_autofree char *size = request_query(request, "size");
    g_autofree char *after = request_query(request, "after");
    int64_t seen = 0;
    if (!read_count(after, &seen) ||
        (size && !g_strv_contains(FV_CHOICES("large", "medium", "small"), size)))
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "'after' must be a view's sequence, and 'size' large, medium or small");
    /* Lesser ones are for going round many streams, so an idle one must not hold up the round. */
    const enum view_size chosen = g_strcmp0(size, "small") == 0    ? VIEW_SMALL
                                  : g_strcmp0(size, "medium") == 0 ? VIEW_MEDIUM
                                                                   : VIEW_LARGE;
    g_autoptr(GBytes) json = NULL;
    const bool redacted = access_is_read_only(request) && view_conceals(stream->view);
    const fv_status status = view_take(stream->view, chosen, redacted, seen,
                                       after && chosen == VIEW_LARGE ? VIEW_SECONDS : 0, &json);
    if (status == FV_TIMEOUT)
        return reply_empty(MHD_HTTP_NO_CONTENT);
    return status == FV_OK ? reply_bytes("application/json", json)
                           : last_error(MHD_HTTP_SERVICE_UNAVAILABLE);
}

static struct reply get_history(const struct request *request)
{
    json_t *answer = NULL, *event;
    const struct reply refusal = history_list(request, &answer);
    if (!answer)
        return refusal;
    const json_t *events = access_is_read_only(request) ? json_object_get(answer, "events") : NULL;
    for (size_t i = 0; (event = json_array_get(events, i)); i++) {
        if (access_redacts(request->server->streams, json_get_text(event, "stream")))
            redact_event(event);
    }
    return reply_json(MHD_HTTP_OK, answer);
}

const struct route routes[] = {
    {"GET", "/", get_asset, .open = true},
    {"GET", "/page/*", get_asset, .open = true},
    {"GET", "/openapi.json", get_asset, .open = true},
    {"GET", "/health", get_health, .open = true},
    {"GET", "/metrics", .handle = get_metrics},
    {"GET", "/v1/access", .handle = get_access},
    {"GET", "/v1/pipelines", .handle = list_pipelines},
    {"GET", "/v1/events", .handle = get_events},
    {"GET", "/v1/history", .handle = get_history},
    {"GET", "/v1/history/counts", .handle = get_history_counts},
    {"GET", "/v1/history/heat", .handle = get_history_heat},
    {"GET", "/v1/history/status", .handle = get_history_status},
    {"GET", "/v1/history/*/snapshot", .handle = get_history_file},
    {"GET", "/v1/history/*/thumbnail", .handle = get_history_file},
    {"GET", "/v1/history/*/clip", .handle = get_history_file},
    {"GET", "/v1/streams", .handle = list_streams},
    {"POST", "/v1/streams", add_stream, .max_body = MAX_JSON_BYTES},
    {"GET", "/v1/streams/*", .handle = get_stream},
    {"DELETE", "/v1/streams/*", .handle = remove_stream},
    {"GET", "/v1/streams/*/params", .handle = get_params},
    {"PATCH", "/v1/streams/*/params", change_params, .max_body = MAX_JSON_BYTES},
    {"GET", "/v1/streams/*/config", .handle = get_config},
    {"PATCH", "/v1/streams/*/config", change_config, .max_body = MAX_JSON_BYTES},
    {"DELETE", "/v1/streams/*/config", .handle = reset_config},
    {"POST", "/v1/streams/*/pictures", post_picture, .max_body = MAX_PICTURE_BYTES},
    {"GET", "/v1/streams/*/view", .handle = get_view},
    {0},
};
