/* The requests that add, edit and remove streams. */
#include "handlers.h"
#include "site.h"
#include "streams.h"

#include <string.h>

static struct reply refuse(enum outcome outcome)
{
    static const unsigned statuses[] = {
        [WRONG] = MHD_HTTP_BAD_REQUEST,
        [NO_STREAM] = MHD_HTTP_NOT_FOUND,
        [CONFLICT] = MHD_HTTP_CONFLICT,
        [UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
    };
    return reply_error(statuses[outcome], "%s", fv_error_message());
}

/* NULL, with an error, if it is not JSON. */
static json_t *read_body(const struct request *request)
{
    const char *text = request->body->len ? (const char *)request->body->data : "";
    const size_t mark = request->body->len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *body =
        json_loadb(text + mark, request->body->len - mark, JSON_REJECT_DUPLICATES, &error);
    /* Jansson's own message quotes the text, which may be part of a password. */
    if (!body)
        fv_fail(FV_INVALID, "the body is not JSON, or repeats a key, at line %d, column %d",
                error.line, error.column);
    return body;
}

struct reply add_stream(const struct request *request)
{
    struct server *server = request->server;
    json_auto_t *body = read_body(request);
    if (!body)
        return refuse(WRONG);
    const char *wanted, *name;
    json_t *params = NULL;
    json_error_t error;
    if (json_unpack_ex(body, &error, JSON_STRICT, "{ss ss s?o}", "pipeline", &wanted, "name", &name,
                       "params", &params) != 0)
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "%s; send {\"pipeline\": ..., \"name\": ..., \"params\": {...}}",
                           error.text);
    const struct pipeline_template *tmpl = templates_find(server->templates, wanted);
    if (!tmpl)
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "the server was given no pipeline '%s'; /v1/pipelines lists them",
                           wanted);
    const enum outcome outcome = site_add(server->site, tmpl, name, params);
    if (outcome != DONE)
        return refuse(outcome);
    fv_log(FV_LOG_INFO, "added stream '%s'", name);
    json_t *description = streams_describe_one(server->streams, name);
    if (!description)
        return reply_error(MHD_HTTP_CONFLICT, "another request has removed the stream already");
    site_tell_unsaved(server->site, description);
    const struct reply reply = reply_json(MHD_HTTP_CREATED, description);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *location = g_strconcat("/v1/streams/", escaped, NULL);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_LOCATION, location);
    return reply;
}

struct reply remove_stream(const struct request *request)
{
    const enum outcome outcome = site_remove(request->server->site, request->name);
    if (outcome != DONE && outcome != UNFINISHED)
        return refuse(outcome);
    fv_log(FV_LOG_INFO, "removed stream '%s'%s", request->name,
           outcome == DONE ? "" : ", whose steps have yet to end");
    return reply_empty(outcome == DONE ? MHD_HTTP_NO_CONTENT : MHD_HTTP_ACCEPTED);
}

static struct reply answer_params(const struct request *request, json_t *changes)
{
    json_t *shown = NULL;
    const enum outcome outcome = site_params(request->server->site, request->name, changes, &shown);
    if (outcome != DONE)
        return refuse(outcome);
    if (changes)
        fv_log(FV_LOG_INFO, "changed the params of stream '%s'", request->name);
    site_tell_unsaved(request->server->site, shown);
    return reply_json(MHD_HTTP_OK, shown);
}

struct reply get_params(const struct request *request)
{
    if (access_is_read_only(request))
        return reply_error(MHD_HTTP_FORBIDDEN,
                           "this token is read-only; a stream's params need the full one");
    return answer_params(request, NULL);
}

struct reply change_params(const struct request *request)
{
    json_auto_t *body = read_body(request);
    if (!body)
        return refuse(WRONG);
    json_t *changes = NULL;
    if (json_unpack(body, "{so !}", "params", &changes) != 0 || !json_is_object(changes))
        return reply_error(MHD_HTTP_BAD_REQUEST, "send {\"params\": {...}}");
    return answer_params(request, changes);
}

struct reply get_config(const struct request *request)
{
    json_t *config = NULL;
    const enum outcome outcome = site_read_config(request->server->site, request->name, &config);
    if (outcome == DONE && access_is_read_only(request) &&
        access_redacts(request->server->streams, request->name)) {
        json_decref(config);
        return reply_error(MHD_HTTP_FORBIDDEN, "this token is read-only; the settings of a stream "
                                               "that hides something need the full one");
    }
    return outcome == DONE ? reply_json(MHD_HTTP_OK, config) : refuse(outcome);
}

static struct reply edit(const struct request *request, const char *revision, json_t *changes)
{
    json_t *config = NULL;
    const enum outcome outcome =
        site_edit(request->server->site, request->name, revision, changes, &config);
    if (outcome != DONE)
        return refuse(outcome);
    fv_log(FV_LOG_INFO, "edited stream '%s'", request->name);
    return reply_json(MHD_HTTP_OK, config);
}

struct reply change_config(const struct request *request)
{
    json_auto_t *body = read_body(request);
    if (!body)
        return refuse(WRONG);
    const char *revision = NULL;
    json_t *changes = NULL;
    if (json_unpack(body, "{s?s so !}", "revision", &revision, "changes", &changes) != 0 ||
        !json_is_array(changes))
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "send {\"revision\": \"...\", \"changes\": [...]}");
    return edit(request, revision, changes);
}

struct reply reset_config(const struct request *request)
{
    return edit(request, NULL, NULL);
}
