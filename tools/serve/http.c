#include "http.h"

#include <stdatomic.h>
#include <string.h>

enum {
    IDLE_SECONDS = 20, /* that a client may neither send nor take a byte */
    MAX_HELD_BYTES = 256 << 20,
};

static atomic_size_t held_bytes; /* in the bodies of all requests */

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

char *request_query(const struct request *request, const char *name)
{
    const char *text =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

bool read_count(const char *text, int64_t *number)
{
    return !text || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, number, NULL);
}

struct reply reply_with(unsigned status, const char *type, struct MHD_Response *response)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    return (struct reply){status, response};
}

struct reply reply_json(unsigned status, json_t *json)
{
    g_autofree char *line = json_line(json);
    json_decref(json);
    char *text = g_strconcat(line, "\n", NULL);
    return reply_with(
        status, "application/json",
        MHD_create_response_from_buffer_with_free_callback(strlen(text), text, g_free));
}

struct reply reply_bytes(const char *type, GBytes *bytes)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    return reply_with(MHD_HTTP_OK, type,
                      MHD_create_response_from_buffer_with_free_callback_cls(
                          size, (void *)data, (GDestroyNotify)g_bytes_unref, g_bytes_ref(bytes)));
}

struct reply reply_empty(unsigned status)
{
    return reply_with(status, NULL,
                      MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

struct reply reply_error(unsigned status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    fv_fail(FV_FAILED, "%s", cause);
    return reply_json(status, json_pack("{so}", "error", json_text(fv_error_message())));
}

/* Whether `path` fits `pattern`, whose "*" stands for one part of it. */
static bool fits(const char *pattern, const char *path, char **name)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, star - pattern) != 0)
        return false;
    const char *start = path + (star - pattern), *end = strchrnul(start, '/');
    if (start == end || strcmp(star + 1, end) != 0)
        return false;
    *name = g_uri_unescape_segment(start, end, NULL);
    return *name != NULL;
}

/* Sets the request's route, or else gives the methods that its path takes. */
static char *find_route(struct request *request, const char *method, const char *path)
{
    g_autoptr(GString) methods = g_string_new(NULL);
    for (const struct route *route = routes; route->path; route++) {
        g_autofree char *name = NULL;
        if (!fits(route->path, path, &name))
            continue;
        if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0) {
            request->route = route;
            request->name = g_steal_pointer(&name);
            return NULL;
        }
        g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
    }
    return methods->len ? g_strdup(methods->str) : NULL;
}

static struct reply too_large(const struct request *request)
{
    return reply_error(MHD_HTTP_CONTENT_TOO_LARGE, "the body is past the limit of %zu bytes",
                       request->route->max_body);
}

/* Judges a request by its head, so that no body is taken in for one that will be refused. */
static struct reply admit(struct request *request, const char *method, const char *path)
{
    g_autofree char *methods = find_route(request, method, path);
    const struct reply refusal = access_check(request);
    if (refusal.response)
        return refusal;
    if (methods) {
        const struct reply reply =
            reply_error(MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes only %s", methods);
        MHD_add_response_header(reply.response, MHD_HTTP_HEADER_ALLOW, methods);
        return reply;
    }
    if (!request->route)
        return reply_error(MHD_HTTP_NOT_FOUND, "there is no such path; /openapi.json lists them");
    int64_t length = 0;
    if (!read_count(request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH), &length) ||
        (size_t)length > request->route->max_body)
        return too_large(request);
    return (struct reply){0};
}

static void drop_body(struct request *request)
{
    held_bytes -= request->body ? request->body->len : 0;
    g_clear_pointer(&request->body, g_byte_array_unref);
}

/* No reply can be given in the middle of a body, so one that is too large is read out and dropped.
 * False if there is no end to it. */
static bool take_in(struct request *request, const char *bytes, size_t size)
{
    request->received += size;
    if (request->received > request->route->max_body || held_bytes > MAX_HELD_BYTES)
        drop_body(request);
    if (request->body) {
        g_byte_array_append(request->body, (const guint8 *)bytes, (guint)size);
        held_bytes += size;
    }
    return request->received <= 2 * request->route->max_body;
}

static struct reply answer(const struct request *request)
{
    if (request->body)
        return request->route->handle(request);
    if (request->received > request->route->max_body)
        return too_large(request);
    return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "too many uploads are waiting; try again");
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
    const enum MHD_Result result = MHD_queue_response(connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return result;
}

/* Called for the head, for each piece of the body, and then once more. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *bytes, size_t *size, void **state)
{
    struct request *request = *state;
    if (!request) {
        *state = request = g_new(struct request, 1);
        *request = (struct request){
            .server = server, .connection = connection, .body = g_byte_array_new()};
        const struct reply refusal = admit(request, method, path);
        return refusal.response ? send_reply(connection, refusal) : MHD_YES;
    }
    if (*size == 0)
        return send_reply(connection, answer(request));
    const bool going_on = take_in(request, bytes, *size);
    *size = 0;
    return going_on ? MHD_YES : MHD_NO;
}

static void on_completed(void *unused G_GNUC_UNUSED,
                         struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                         enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    struct request *request = g_steal_pointer(state);
    if (!request)
        return;
    drop_body(request);
    g_free(request->name);
    g_free(request);
}

/* A path is split before it is unescaped, since a stream's name may have "/" in it. */
static size_t keep_escapes(void *unused G_GNUC_UNUSED,
                           struct MHD_Connection *connection G_GNUC_UNUSED, char *text)
{
    return strlen(text);
}

struct MHD_Daemon *http_start(struct server *server, int socket)
{
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)server->options->max_clients,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_END);
    // clang-format on
}
