#include "daemon.h"

#include "certificate.h"
#include "connections.h"
#include "handlers.h"
#include "routes.h"

#include <stdatomic.h>
#include <string.h>

enum {
    IDLE_SECONDS = 20, /* that a client may neither send nor take a byte */
    MAX_HELD_BYTES = 256 << 20,
};

static atomic_size_t held_bytes; /* in the bodies of all requests */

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
    if (request->route->open || connection_begin_request(request->connection))
        return (struct reply){0};
    const struct reply reply =
        reply_error(MHD_HTTP_SERVICE_UNAVAILABLE,
                    "%d requests are under way; try again, or raise --max-clients",
                    request->server->options->max_clients);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    return reply;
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

static void on_completed(void *unused G_GNUC_UNUSED, struct MHD_Connection *connection,
                         void **state, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    connection_end_request(connection);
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

struct MHD_Daemon *daemon_start(struct server *server, int socket)
{
    const bool secure = server->options->tls_cert;
    const struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)certificate_retrieve},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {.option = MHD_OPTION_END},
    };
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (secure ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_CONNECTION_LIMIT, connections_prepare(server->options->max_clients),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, connections_notify, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_ARRAY, secure ? tls : &tls[G_N_ELEMENTS(tls) - 1],
        MHD_OPTION_END);
    // clang-format on
}
