#include "routes.h"

#include "handlers.h"
#include "history.h"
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
    /* Jansson marks what it is printing, so threads must not share a value. */
    for (guint i = 0; i < templates->len; i++)
        json_array_append_new(
            list, json_deep_copy(((struct pipeline_template *)templates->pdata[i])->description));
    return reply_json(MHD_HTTP_OK, json_pack("{so}", "pipelines", list));
}

static struct reply list_streams(const struct request *request)
{
    return reply_json(MHD_HTTP_OK, json_pack("{so}", "streams",
                                             streams_describe(request->server->streams, false)));
}

static struct reply get_stream(const struct request *request)
{
    g_autoptr(monitor) stream = streams_find(request->server->streams, request->name);
    json_t *description = stream ? monitor_describe(stream, true) : NULL;
    return description ? reply_json(MHD_HTTP_OK, description) : no_stream(request);
}

/* Each as "name=value", in which JSON's numbers and lists are YAML's too. */
static fv_status read_params(json_t *params, GStrv *settings)
{
    if (params && !json_is_object(params))
        return fv_fail(FV_INVALID, "'params' must be an object, as in {\"min_score\": 0.5}");
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (strchr(name, '=') || json_is_object(value) || json_is_null(value))
            return fv_fail(FV_INVALID,
                           "param '%s' must have a plain name, and be text, a number, a boolean or "
                           "a list",
                           name);
        g_autofree char *printed = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        g_autofree char *setting = g_strconcat(
            name, "=", json_is_string(value) ? json_string_value(value) : printed, NULL);
        g_strv_builder_add(list, setting);
    }
    *settings = g_strv_builder_end(list);
    return FV_OK;
}

static fv_status load_requested(const struct request *request,
                                const struct pipeline_template **tmpl, fv_pipeline **pipeline)
{
    struct server *server = request->server;
    const char *text = request->body->len ? (const char *)request->body->data : "";
    const size_t mark = request->body->len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_auto_t *body =
        json_loadb(text + mark, request->body->len - mark, JSON_REJECT_DUPLICATES, &error);
    /* Jansson's own message quotes the text, which may be part of a password. */
    if (!body)
        return fv_fail(FV_INVALID, "the body is not JSON, or repeats a key, at line %d, column %d",
                       error.line, error.column);
    const char *wanted, *name;
    json_t *params = NULL;
    if (json_unpack_ex(body, &error, JSON_STRICT, "{ss ss s?o}", "pipeline", &wanted, "name", &name,
                       "params", &params) != 0)
        return fv_fail(FV_INVALID, "%s; send {\"pipeline\": ..., \"name\": ..., \"params\": {...}}",
                       error.text);
    *tmpl = templates_find(server->templates, wanted);
    if (!*tmpl)
        return fv_fail(FV_INVALID,
                       "the server was given no pipeline '%s'; /v1/pipelines lists them", wanted);
    g_auto(GStrv) settings = NULL;
    FV_TRY(read_params(params, &settings));
    return template_load(*tmpl, server->options, name, streams_had(server->streams, *tmpl, name),
                         settings, pipeline);
}

static struct reply add_stream(const struct request *request)
{
    struct streams *streams = request->server->streams;
    const struct pipeline_template *tmpl = NULL;
    g_autoptr(fv_pipeline) pipeline = NULL;
    if (load_requested(request, &tmpl, &pipeline) != FV_OK)
        return last_error(MHD_HTTP_BAD_REQUEST);
    g_autoptr(monitor) stream = NULL;
    const fv_status status = streams_add(streams, tmpl, pipeline, 0, &stream);
    if (status != FV_OK || streams_start(streams) != FV_OK)
        return last_error(status == FV_INVALID ? MHD_HTTP_CONFLICT : MHD_HTTP_SERVICE_UNAVAILABLE);
    fv_log(FV_LOG_INFO, "added stream '%s'", stream->name);
    json_t *description = monitor_describe(stream, true);
    if (!description)
        return reply_error(MHD_HTTP_CONFLICT, "another request has removed the stream already");
    const struct reply reply = reply_json(MHD_HTTP_CREATED, description);
    g_autofree char *escaped = g_uri_escape_string(stream->name, NULL, FALSE);
    g_autofree char *location = g_strconcat("/v1/streams/", escaped, NULL);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_LOCATION, location);
    return reply;
}

static struct reply remove_stream(const struct request *request)
{
    const fv_status status = streams_remove(request->server->streams, request->name);
    if (status == FV_END)
        return no_stream(request);
    fv_log(FV_LOG_INFO, "removed stream '%s'%s", request->name,
           status == FV_OK ? "" : ", whose steps have yet to end");
    return reply_empty(status == FV_OK ? MHD_HTTP_NO_CONTENT : MHD_HTTP_ACCEPTED);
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
    const fv_status status = view_take(stream->view, chosen, seen,
                                       after && chosen == VIEW_LARGE ? VIEW_SECONDS : 0, &json);
    if (status == FV_TIMEOUT)
        return reply_empty(MHD_HTTP_NO_CONTENT);
    return status == FV_OK ? reply_bytes("application/json", json)
                           : last_error(MHD_HTTP_SERVICE_UNAVAILABLE);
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
    {"POST", "/v1/streams/*/pictures", post_picture, .max_body = MAX_PICTURE_BYTES},
    {"GET", "/v1/streams/*/view", .handle = get_view},
    {0},
};
