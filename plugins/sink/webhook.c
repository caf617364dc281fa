#include "common/cleanup.h"
#include "sink/fit.h"
#include "sink/http_post.h"
#include "sink/outbox.h"

#include <fovea-private/append.h>
#include <fovea-private/history.h>
#include <fovea-private/state.h>
#include <fovea/notify.h>

#include <jansson.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MAX_MESSAGES = 100000,
    /* Frames whose events have yet to be written. Past the first, they go without a snapshot. */
    MAX_PICTURES = 16,
    MAX_UNWRITTEN = 10000,
    JPEG_QUALITY = 80,
};

static const double poll_seconds = 0.005;

struct webhook {
    const char *url, *ca_file;
    fv_map headers;
    bool snapshot, tls_verify;
    int32_t snapshot_size;
    double timeout, skip_after, max_megabytes;

    struct http_post_settings settings;
    char *origin[2]; /* all of the URL that may be shown, as a list */
    struct publisher *publisher;
    struct outbox *outbox;
    GThreadPool *writer; /* one thread, so that neither JPEG nor the disk holds up the stream */
    atomic_int unwritten, pictures;
};

/* The events of one frame, on their way to the writer. */
struct notice {
    json_t *bodies;
    fv_image *image;
    bool may_wait;
};

static const fv_property properties[] = {
    FV_SECRET(struct webhook, url, .required = true,
              .help = "Where to POST, by http or https; messages show only its host"),
    FV_MAP(struct webhook, headers,
           .help = "Further headers, as in {Authorization: \"Bearer ${env:TOKEN}\"}"),
    FV_BOOL(struct webhook, snapshot, .initial = true,
            .help = "Send the current image with each event, as a JPEG file in base64"),
    FV_INT(struct webhook, snapshot_size, .initial = 1280, .min = 16, .max = FV_MAX_IMAGE_SIDE,
           .help = "A larger image is scaled down until its longer side has this many pixels"),
    FV_DURATION(struct webhook, timeout, .initial = 15, .min = 0.1, .max = 600,
                .help = "How long a request may take"),
    FV_DURATION(struct webhook, skip_after, .initial = 300, .min = 0.1, .max = 86400,
                .help = "How long an event on which the server fails may hold up later ones"),
    FV_NUMBER(struct webhook, max_megabytes, .initial = 100, .min = 0.001, .max = 100000,
              .help = "The size of the queue on the disk; past it, the oldest events are dropped"),
    TLS_PROPERTIES(struct webhook),
};

/* NULL if the URL is not one for HTTP. */
static char *origin_of(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !address_has_scheme(url, "http") || !is_given(g_uri_get_host(uri)) ||
        strpbrk(url, " \t\r\n"))
        return NULL;
    return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                      g_uri_get_port(uri), "", NULL, NULL);
}

/* Each with its name, as a graph shows it. A value alone may be a common word. */
static void hide_headers(fv_map headers)
{
    for (size_t i = 0; i < headers.count; i++) {
        g_autofree char *line = g_strconcat(headers.keys[i], ": ", headers.values[i], NULL);
        g_autofree char *shown = g_strconcat(headers.keys[i], ": ***", NULL);
        if (*headers.values[i])
            fv_hide_secret(line, shown);
    }
}

static fv_status check_headers(fv_node *node, fv_map headers)
{
    for (size_t i = 0; i < headers.count; i++) {
        if (!g_regex_match_simple("^[\\w!#$%&'*+.^`|~-]+\\z", headers.keys[i], G_REGEX_RAW, 0))
            return fv_node_reject(node, "headers",
                                  "header %zu has no proper name; write {Name: value}", i + 1);
        if (g_regex_match_simple("[\\x01-\\x08\\x0a-\\x1f\\x7f]", headers.values[i], G_REGEX_RAW,
                                 0))
            return fv_node_reject(node, "headers",
                                  "the value of '%s' has a line break or a control character",
                                  headers.keys[i]);
    }
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct webhook *self = state;
    hide_headers(self->headers);
    FV_TRY(check_headers(node, self->headers));
    g_autofree char *origin = origin_of(self->url);
    if (!origin)
        return fv_node_reject(node, "url",
                              "write it as https://host/path, with spaces and the like "
                              "percent-encoded");
    const char *hider = self->snapshot ? fv_node_missed_hider(node) : NULL;
    if (hider)
        return fv_node_reject(node, NULL,
                              "its snapshots would show what '%s' hides; put it after that step, "
                              "or set `snapshot: false`",
                              hider);
    return tls_check(node, (struct tls){self->ca_file, self->tls_verify}, self->url);
}

static fv_status take_snapshot(const fv_image *image, int32_t longest_side, char **base64)
{
    g_autoptr(fv_image) scaled = NULL;
    FV_TRY(shrink_image(image, longest_side, FV_RESIZE_AREA, &scaled, NULL));
    g_autofree void *bytes = NULL;
    size_t size = 0;
    FV_TRY(fv_picture_encode(scaled, FV_OPTIONS(fv_picture_options, .quality = JPEG_QUALITY),
                             &bytes, &size));
    *base64 = g_base64_encode(bytes, size);
    return FV_OK;
}

static void write_notice(void *data, void *state)
{
    struct webhook *self = state;
    g_autofree struct notice *notice = data;
    g_autofree char *snapshot = NULL;
    if (notice->image && take_snapshot(notice->image, self->snapshot_size, &snapshot) != FV_OK)
        fv_node_log(self->settings.node, FV_LOG_WARNING, "an event goes without its snapshot: %s",
                    fv_error_message());
    self->pictures -= notice->image != NULL;
    fv_image_unref(notice->image);
    json_t *body;
    for (size_t i = 0; (body = json_array_get(notice->bodies, i)); i++) {
        json_object_set_new(body, "snapshot", json_string(snapshot));
        outbox_post(self->outbox, json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(15)),
                    notice->may_wait);
        json_object_clear(body);
    }
    json_decref(notice->bodies);
    self->unwritten--;
}

/* No error, since a step of one's own may raise alerts without declaring them. */
static void warn_if_idle(const fv_node *node)
{
    const fv_event *const *event = fv_node_declared_events(node);
    while (*event && strcmp((*event)->type, "alert") != 0)
        event++;
    if (!*event && !fv_node_has(node, "when"))
        fv_node_log(node, FV_LOG_WARNING,
                    "it sends only alerts, and no `alert` step comes before it; `when` names "
                    "other events");
}

static char *describe_receiver(const struct webhook *self)
{
    GString *text = g_string_new(self->url);
    for (size_t i = 0; i < self->headers.count; i++)
        g_string_append_printf(text, "\n%s: %s", self->headers.keys[i], self->headers.values[i]);
    return g_string_free(text, FALSE);
}

static char *describe_other_receivers(const fv_node *node)
{
    GString *text = g_string_new(NULL);
    const struct webhook *peer;
    for (size_t i = 0; (peer = fv_node_peer(node, i)); i++) {
        g_autofree char *receiver = describe_receiver(peer);
        g_string_append_printf(text, "%s\n\n", receiver);
    }
    return g_string_free(text, FALSE);
}

static fv_status start(fv_node *node, void *state)
{
    struct webhook *self = state;
    warn_if_idle(node);
    self->settings = (struct http_post_settings){
        node, self->url, self->headers, {self->ca_file, self->tls_verify}, self->skip_after};
    FV_TRY(tls_start(self->settings.tls));
    self->origin[0] = origin_of(self->url);
    const struct publisher_options options = {.transport = &http_post_transport,
                                              .settings = &self->settings,
                                              .addresses = (const char *const *)self->origin,
                                              .nouns = "events",
                                              .capacity = MAX_MESSAGES,
                                              .max_bytes = (size_t)(self->max_megabytes * 1e6),
                                              .max_batch = 1,
                                              .timeout = self->timeout};
    FV_TRY(publisher_new(node, &options, &self->publisher));
    g_autofree char *receiver = describe_receiver(self);
    g_autofree char *others = describe_other_receivers(node);
    self->outbox = outbox_open(node, self->publisher, receiver, others, options.max_bytes);
    g_autoptr(GError) error = NULL;
    self->writer = g_thread_pool_new(write_notice, self, 1, TRUE, &error);
    return error ? fv_fail(FV_FAILED, "%s", error->message) : FV_OK;
}

/* One line for a person, under the key that chat services show. They take "<...>" for markup, and
 * a label may be text that the camera has read. */
static json_t *summarize(const json_t *body)
{
    const char *name = json_string_value(json_object_get(body, "name"));
    const char *label = json_string_value(json_object_get(body, "label"));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s%s%s", json_string_value(json_object_get(body, "stream")),
                    json_string_value(json_object_get(body, "type")), name ? " " : "",
                    name ? name : "");
    if (label)
        g_string_append_printf(text, " (%s)", label);
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    return json_string(text->str);
}

static json_t *describe_event(const json_t *result, size_t index)
{
    g_autofree char *id = g_uuid_string_random();
    json_t *body = json_pack("{ss}", "id", id);
    for (const char *const *key = FV_CHOICES("stream", "source", "frame", "time", "utc"); *key;
         key++)
        json_object_set(body, *key, json_object_get(result, *key));
    json_object_update(body, json_array_get(json_object_get(result, "events"), index));
    json_object_set_new(body, "text", summarize(body));
    return body;
}

static bool wants(const fv_node *node, const fv_event *event)
{
    return fv_node_has(node, "when") ? fv_node_wants_event(node, event)
                                     : strcmp(event->type, "alert") == 0;
}

/* NULL if it has none to send. */
static json_t *describe_events(const fv_node *node, const fv_packet *packet)
{
    json_auto_t *result = NULL;
    json_t *bodies = NULL;
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (!wants(node, event))
            continue;
        if (!bodies) {
            g_autofree char *text = fv_packet_to_json(packet);
            result = json_loads(text, 0, NULL);
            bodies = json_array();
        }
        json_array_append_new(bodies, describe_event(result, i));
    }
    return bodies;
}

/* A crop, or a user's own mask, has not seen a frame that was skipped or has failed. */
static bool may_show(const fv_node *node, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    return fv_node_may_show(node, packet) &&
           !((frame->skipped || frame->error) && fv_node_follows(node, fv_history_may_conceal));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct webhook *self = state;
    json_auto_t *bodies = describe_events(node, packet);
    if (!bodies)
        return FV_OK;
    const bool may_wait = !fv_node_is_live(node);
    while (may_wait && self->unwritten >= MAX_PICTURES && fv_node_wait(node, poll_seconds) == FV_OK)
        continue;
    if (self->unwritten >= MAX_UNWRITTEN) {
        fv_node_count_dropped(node, (int64_t)json_array_size(bodies));
        return FV_OK;
    }
    const fv_image *image = fv_packet_image(packet, NULL);
    const bool shown =
        self->snapshot && image && self->pictures < MAX_PICTURES && may_show(node, packet);
    const struct notice notice = {g_steal_pointer(&bodies), shown ? fv_image_ref(image) : NULL,
                                  may_wait};
    self->unwritten++;
    self->pictures += shown;
    g_thread_pool_push(self->writer, g_memdup2(&notice, sizeof notice), NULL);
    return FV_OK;
}

static void finish_writing(struct webhook *self)
{
    if (self->writer)
        g_thread_pool_free(g_steal_pointer(&self->writer), FALSE, TRUE);
}

static fv_status drain(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct webhook *self = state;
    finish_writing(self);
    return publisher_finish(self->publisher, NULL);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct webhook *self = state;
    finish_writing(self);
    publisher_free(self->publisher);
    outbox_close(self->outbox);
    g_free(self->origin[0]);
}

FV_PLUGIN(.name = "webhook",
          .help = "POST each alert, or each event that `when` names, with a snapshot",
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct webhook),
          .properties = FV_LIST(properties), .main_property = "url", .check = check, .start = start,
          .process = process, .drain = drain, .stop = stop);
