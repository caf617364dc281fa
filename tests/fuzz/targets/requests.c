/* Requests to `fovea serve`, one a part: a request line, headers, a blank line and a body. The
 * server has a token if the first part starts with "token". This file stands in for libmicrohttpd's
 * daemon, so there is no socket; and streams are added, but never started. A part named
 * streams.json is what an earlier run has saved. */
#include "fuzz.h"

#include "serve/daemon.h"
#include "serve/event_log.h"
#include "serve/history.h"
#include "serve/site.h"
#include "serve/streams.h"

#include <string.h>

#define TOKEN "letmein"

static const char camera_pipeline[] =
    "params: {input: , score: 0.3, labels: [person], line: [[0, 0.5], [1, 0.5]], period: 1m,\n"
    "         every: 1, method: bilinear, smooth: true, note: a, json: ''}\n"
    "streams:\n"
    "  camera:\n"
    "    - decode: {uri: '${input}'}\n"
    "    - every: '${every}'\n"
    "    - resize: {width: 64, method: '${method}'}\n"
    "    - infer: {model: yolox-nano}\n"
    "    - boxes: {labels: '${labels}', min_score: '${score}'}\n"
    "    - track: {smooth: '${smooth}'}\n"
    "    - lines: {points: '${line}', directions: [in, '${note}']}\n"
    "    - count: {of: lines, period: '${period}'}\n"
    "    - blur\n"
    "    - write_json: {path: '${json}', enabled: '${json}'}\n"
    "    - write_csv: {path: '${stream}.csv'}\n";
static const char yard_pipeline[] =
    "params: {input: }\n"
    "streams:\n"
    "  yard: [decode: '${input}', infer: yolox-nano, boxes, track,\n"
    "         zones: {name: bay, points: [[0, 0], [1, 0], [1, 1]]}, alert: {zone: bay},\n"
    "         count: bay, write_json: {when: [count, bay]}]\n";
static const char photo_pipeline[] =
    "params: {size: 3}\n"
    "streams: {photos: [input, median: {size: '${size}'}, output]}\n";

struct MHD_Connection {
    GStrv headers, arguments;
    unsigned status;
};

extern const fv_history_calls fv_output_table;

static MHD_AccessHandlerCallback on_request;
static MHD_RequestCompletedCallback on_completed;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(fv_manager_send) __real_fv_manager_send;
__typeof__(fv_ticket_wait) __real_fv_ticket_wait;
__typeof__(view_take) __real_view_take;

struct MHD_Daemon *__wrap_MHD_start_daemon(unsigned flags G_GNUC_UNUSED,
                                           uint16_t port G_GNUC_UNUSED,
                                           MHD_AcceptPolicyCallback policy G_GNUC_UNUSED,
                                           void *policy_state G_GNUC_UNUSED,
                                           MHD_AccessHandlerCallback handler, void *server, ...)
{
    on_request = handler;
    va_list options;
    va_start(options, server);
    /* Those before it take one number each. */
    while (va_arg(options, int) != MHD_OPTION_NOTIFY_COMPLETED)
        va_arg(options, int);
    on_completed = va_arg(options, MHD_RequestCompletedCallback);
    va_end(options);
    return NULL;
}

bool __wrap_connection_begin_request(struct MHD_Connection *connection G_GNUC_UNUSED)
{
    return true;
}

void __wrap_connection_end_request(struct MHD_Connection *connection G_GNUC_UNUSED)
{
}

const char *__wrap_MHD_lookup_connection_value(struct MHD_Connection *connection,
                                               enum MHD_ValueKind kind, const char *key)
{
    const bool header = kind == MHD_HEADER_KIND;
    g_autofree char *start = g_strconcat(key, header ? ": " : "=", NULL);
    for (char **at = header ? connection->headers : connection->arguments; *at; at++) {
        if (g_str_has_prefix(*at, start))
            return *at + strlen(start);
    }
    return NULL;
}

int __wrap_MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                     MHD_KeyValueIterator visit, void *user)
{
    for (char **at = connection->arguments; *at; at++) {
        g_auto(GStrv) pair = g_strsplit(*at, "=", 2);
        if (pair[0])
            visit(user, kind, pair[0], pair[1]);
    }
    return 0;
}

enum MHD_Result __wrap_MHD_queue_response(struct MHD_Connection *connection, unsigned status,
                                          struct MHD_Response *response)
{
    FUZZ_REQUIRE(response && !connection->status && status >= 200 && status != 500);
    connection->status = status;
    return MHD_YES;
}

fv_status __wrap_fv_manager_start(fv_manager *manager G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
    return FV_OK;
}

/* With no stream running, these three would wait in vain. */
fv_status __wrap_fv_manager_send(fv_manager *manager, const char *stream, const fv_input *input,
                                 double seconds G_GNUC_UNUSED, fv_ticket **ticket)
{
    return __real_fv_manager_send(manager, stream, input, 0, ticket);
}

fv_status __wrap_fv_ticket_wait(fv_ticket *ticket, double seconds G_GNUC_UNUSED, fv_packet **result)
{
    return __real_fv_ticket_wait(ticket, 0, result);
}

fv_status __wrap_view_take(struct view *view, enum view_size size, bool redacted, int64_t seen,
                           double seconds G_GNUC_UNUSED, GBytes **json)
{
    return __real_view_take(view, size, redacted, seen, 0, json);
}
// NOLINTEND(bugprone-reserved-identifier)

/* As the daemon calls it: for the head, for each piece of the body, and at the end. */
static void call_handler(struct server *server, struct MHD_Connection *connection,
                         const char *method, const char *path, const char *body, size_t size)
{
    void *state = NULL;
    bool open = on_request(server, connection, path, method, "", NULL, &(size_t){0}, &state);
    while (open && !connection->status) {
        const size_t piece = (size + 1) / 2;
        open = on_request(server, connection, path, method, "", body, &(size_t){piece}, &state);
        FUZZ_REQUIRE(piece || connection->status);
        body += piece;
        size -= piece;
    }
    on_completed(NULL, connection, &state, MHD_REQUEST_TERMINATED_COMPLETED_OK);
}

static void send_request(struct server *server, const struct fuzz_part *part)
{
    const char *gap = strstr(part->text, "\n\n");
    const size_t head_size = gap ? (size_t)(gap + 2 - part->text) : part->size;
    g_autofree char *head = g_strndup(part->text, head_size);
    g_auto(GStrv) lines = g_strsplit(head, "\n", -1);
    g_auto(GStrv) words = g_strsplit(lines[0] ? lines[0] : "", " ", 2);
    if (g_strv_length(words) < 2)
        return;
    g_auto(GStrv) target = g_strsplit_set(words[1], "?&", -1);
    if (!target[0])
        return;
    struct MHD_Connection connection = {lines + 1, target + 1, 0};
    call_handler(server, &connection, words[0], target[0], part->text + head_size,
                 part->size - head_size);
    if (server->options->token && !strstr(head, TOKEN) &&
        (g_str_has_prefix(target[0], "/v1") || g_str_has_prefix(target[0], "/metrics")))
        FUZZ_REQUIRE(connection.status == MHD_HTTP_UNAUTHORIZED ||
                     connection.status == MHD_HTTP_FORBIDDEN);
}

static struct site *restore_site(struct server *server, struct serve_options *options,
                                 const GArray *parts)
{
    g_auto(GStrv) lines = fuzz_lines(parts, "streams.json");
    g_autofree char *saved = g_strjoinv("\n", lines);
    if (*saved)
        fuzz_write("streams.json", saved, strlen(saved));
    options->data = *saved ? "." : NULL;
    server->site = site_new(server);
    if (*saved)
        FUZZ_REQUIRE(site_restore(server->site) == FV_OK);
    return server->site;
}

void fuzz_requests(const uint8_t *bytes, size_t size)
{
    static char *files[] = {"camera.pipeline", "photos.pipeline", "yard.pipeline", NULL};
    static char *cameras[] = {"camera.test", "door.test:554", "192.0.2.0/24", NULL};
    static struct serve_options options = {
        .files = files, .cameras = cameras, .device = "cpu", .max_streams = 2, .max_clients = 4};
    static struct server server = {.options = &options};
    fuzz_write(files[0], camera_pipeline, strlen(camera_pipeline));
    fuzz_write(files[1], photo_pipeline, strlen(photo_pipeline));
    fuzz_write(files[2], yard_pipeline, strlen(yard_pipeline));
    if (!server.templates) {
        /* No folder can be there, so queries are read, and then refused. */
        options.data = "/dev/null/data";
        history_open(&fv_output_table, &options);
        FUZZ_REQUIRE(templates_read(&options, &server.templates) == FV_OK);
        daemon_start(&server, -1);
    }
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    const struct fuzz_part *first = &g_array_index(parts, struct fuzz_part, 0);
    options.token = g_str_has_prefix(first->text, "token") ? TOKEN : NULL;
    server.events = event_log_new();
    server.streams = streams_new(server.events, options.max_streams);
    server.site = restore_site(&server, &options, parts);
    for (guint i = 0; i < parts->len; i++)
        send_request(&server, &first[i]);
    site_free(server.site);
    streams_free(server.streams);
    event_log_free(server.events);
}
