/* Events for one client, as server-sent events. */
#include "event_log.h"
#include "handlers.h"
#include "redact.h"

#include <stdatomic.h>
#include <string.h>

/* Only a write shows that a client has gone. */
#define HEARTBEAT_SECONDS 2.0

enum {
    BLOCK_BYTES = 16 << 10,
};

struct subscriber {
    struct event_log *log;
    char *stream;
    int64_t after;
    GString *unsent;
    struct streams *redacted; /* NULL unless it has the read-only token */
};

static atomic_int subscriber_count;

static void free_subscriber(void *data)
{
    struct subscriber *self = data;
    g_free(self->stream);
    g_string_free(self->unsent, TRUE);
    g_free(self);
    subscriber_count--;
}

/* Not as the log is read, since its lock holds up every stream. */
static void redact_unsent(struct subscriber *self)
{
    g_auto(GStrv) lines = g_strsplit(self->unsent->str, "\n", -1);
    g_string_truncate(self->unsent, 0);
    for (char **line = lines; *line && line[1]; line++) {
        if (g_str_has_prefix(*line, "data: ")) {
            json_auto_t *event = json_loads(*line + strlen("data: "), JSON_ALLOW_NUL, NULL);
            if (access_redacts(self->redacted, json_get_text(event, "stream")))
                redact_event(event);
            g_autofree char *text = json_line(event);
            g_string_append_printf(self->unsent, "data: %s\n", text ? text : "{}");
        } else {
            g_string_append_printf(self->unsent, "%s\n", *line);
        }
    }
}

static ssize_t read_more(void *data, uint64_t position G_GNUC_UNUSED, char *block, size_t room)
{
    struct subscriber *self = data;
    const int64_t began = g_get_monotonic_time();
    while (self->unsent->len == 0) {
        const double left =
            HEARTBEAT_SECONDS - (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
        if (left <= 0)
            g_string_append(self->unsent, ":\n\n");
        else if (!event_log_read(self->log, &self->after, self->stream, left, self->unsent))
            return MHD_CONTENT_READER_END_OF_STREAM;
        else if (self->redacted)
            redact_unsent(self);
    }
    const size_t size = MIN(room, self->unsent->len);
    memcpy(block, self->unsent->str, size);
    g_string_erase(self->unsent, 0, (gssize)size);
    return (ssize_t)size;
}

struct reply get_events(const struct request *request)
{
    struct event_log *log = request->server->events;
    const int64_t last = event_log_last_id(log);
    int64_t after = last;
    g_autofree char *asked = request_query(request, "after");
    if (!read_count(asked, &after) || !read_count(request_header(request, "Last-Event-ID"), &after))
        return reply_error(MHD_HTTP_BAD_REQUEST, "'after' and Last-Event-ID must be an event's id");

    /* The other connections are kept for requests that end. */
    const int limit = request->server->options->max_clients / 2;
    if (++subscriber_count > limit) {
        subscriber_count--;
        return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE,
                           "%d clients are following events; close one, or raise --max-clients",
                           limit);
    }
    struct subscriber *self = g_new(struct subscriber, 1);
    /* An id from the future is one from before the server restarted. */
    *self = (struct subscriber){log, request_query(request, "stream"), after > last ? 0 : after,
                                g_string_new("retry: 1000\n\n"),
                                access_is_read_only(request) ? request->server->streams : NULL};
    return reply_with(MHD_HTTP_OK, "text/event-stream",
                      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_more,
                                                        self, free_subscriber));
}
