#include "source/camera.h"

#include "common/clock.h"

#include <fovea/source.h>

#include <jansson.h>
#include <math.h>

/* What the thread hands to the stream. */
struct update {
    fv_status status;         /* FV_SKIP tells that the camera went offline */
    char *message;            /* why, unless it is FV_OK or FV_END */
    struct video_frame frame; /* with FV_OK and FV_BAD_DATA */
    bool came_online;
};

enum kind {
    UNKNOWN, /* a web server that has not answered yet may have either */
    LIVE,
    FILE_ON_SERVER,
};

enum presence {
    NOT_TOLD,
    ONLINE,
    OFFLINE,
};

struct camera {
    fv_node *node;
    struct video_options options;
    bool reconnect;
    GThread *thread;
    _Atomic enum kind kind;
    bool is_set_live;

    GMutex lock;
    GCond changed;
    struct update update;
    bool has_update;

    /* The thread's own. */
    enum presence presence;
    struct backoff backoff;
    char *told; /* the last failure in the log since it was online */
    bool has_opened, has_delivered;
    bool seemed_live; /* at its one connection so far, which began with `checksum` */
    uint32_t checksum;
    struct video_frame latest; /* its numbers; the index is -1 before the first */
    double origin;             /* the clock at time 0; before the first frame, at the start */
};

struct camera *camera_new(fv_node *node, const struct video_options *options, bool reconnect)
{
    struct camera *self = g_new(struct camera, 1);
    *self = (struct camera){
        .node = node,
        .options = *options,
        .reconnect = reconnect,
        .kind = address_has_scheme(options->uri, "http") && options->live != SETTING_ON ? UNKNOWN
                                                                                        : LIVE,
        .latest.index = -1};
    return self;
}

static void clear_update(struct update *update)
{
    g_free(update->message);
    video_frame_clear(&update->frame);
}

/* Consumes `update`. A file on a server waits here for the pipeline, as any file does. */
static fv_status post(struct camera *self, struct update update)
{
    if (update.status > FV_END || update.status == FV_SKIP)
        update.message = g_strdup(fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->has_update && !fv_node_stopping(self->node))
        g_cond_wait(&self->changed, &self->lock);
    if (self->has_update) {
        clear_update(&update);
        return FV_END;
    }
    self->update = update;
    self->has_update = true;
    g_cond_broadcast(&self->changed);
    return FV_OK;
}

/* The stream's time runs on while the camera is away. */
static double time_now(const struct camera *self)
{
    return fmax(clock_now() - self->origin, self->latest.time + fmax(self->latest.duration, 0.001));
}

static fv_status post_frame(struct camera *self, struct update update)
{
    if (self->presence == OFFLINE) {
        fv_node_log(self->node, FV_LOG_INFO, "%s is online", self->options.uri);
        g_clear_pointer(&self->told, g_free);
    }
    update.came_online = self->kind == LIVE ? self->presence != ONLINE : self->presence == OFFLINE;
    self->presence = ONLINE;
    self->has_delivered = true;
    return post(self, update);
}

static fv_status post_live_frame(struct camera *self, struct update update)
{
    if (self->latest.index < 0)
        self->origin = clock_now();
    self->latest = update.frame;
    self->latest.image = NULL;
    self->latest.coded.packets = NULL;
    self->backoff = (struct backoff){0};
    const bool late = video_is_late(&self->options, update.frame.time);
    if (!late && !video_is_early(&self->options, update.frame.time))
        return post_frame(self, update);
    clear_update(&update);
    return late ? FV_END : FV_OK;
}

/* A recording that comes no faster than it plays shows what it is only by beginning again. */
static bool repeats_itself(struct camera *self, const video *connection)
{
    const bool repeats = self->seemed_live && self->checksum == video_checksum(connection);
    self->seemed_live = video_seems_live(connection);
    self->checksum = video_checksum(connection);
    if (self->seemed_live)
        self->options.live = SETTING_ON;
    if (repeats)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "%s has begun again, so it is a recording, and ends here; `live: false` reads "
                    "it as a file, with no frame dropped",
                    self->options.uri);
    return repeats;
}

static fv_status take_snapshot(struct camera *self)
{
    g_autoptr(video) connection = NULL;
    FV_TRY(video_open(self->node, &self->options, &connection));
    self->has_opened = true;
    struct update update = {0};
    FV_TRY(video_read(connection, &update.frame));
    update.frame.index = self->latest.index + 1;
    update.frame.time =
        update.frame.index ? fmax(clock_now() - self->origin, self->latest.time + 0.001) : 0;
    update.frame.duration = self->options.poll;
    update.frame.discontinuity = self->presence == OFFLINE && update.frame.index > 0;
    return post_live_frame(self, update);
}

static fv_status poll_snapshots(struct camera *self)
{
    for (;;) {
        const double next = clock_now() + self->options.poll;
        FV_TRY(take_snapshot(self));
        if (video_is_late(&self->options, next - self->origin))
            return FV_END;
        FV_TRY(fv_node_wait(self->node, fmax(next - clock_now(), 0)));
    }
}

/* One connection, from its opening to whatever ends it. */
static fv_status receive(struct camera *self)
{
    g_autoptr(video) connection = NULL;
    FV_TRY(video_open(self->node, &self->options, &connection));
    if (self->kind == UNKNOWN)
        self->kind = video_is_live(connection) ? LIVE : FILE_ON_SERVER;
    if (self->kind == LIVE && !video_is_live(connection))
        return fv_fail(FV_TIMEOUT, "%s gives a file instead of live video", self->options.uri);
    self->has_opened = true;

    const int64_t first_index = self->latest.index + 1;
    double first_time = 0;
    for (;;) {
        struct update update = {0};
        update.status = video_read(connection, &update.frame);
        /* One picture from a web server is a whole file only if none came before it. */
        if (update.status == FV_END && first_index > 0 && !fv_node_stopping(self->node) &&
            address_has_scheme(self->options.uri, "http"))
            return fv_fail(FV_TIMEOUT, "lost %s: it closed the connection", self->options.uri);
        if (update.status != FV_OK && update.status != FV_BAD_DATA)
            return update.status;
        if (update.frame.index == 0 && repeats_itself(self, connection)) {
            clear_update(&update);
            return FV_END;
        }
        if (update.frame.index == 0 && first_index > 0) {
            first_time = time_now(self);
            update.frame.discontinuity = true;
        }
        update.frame.index += first_index;
        update.frame.time += first_time;
        FV_TRY(self->kind == LIVE ? post_live_frame(self, update) : post_frame(self, update));
    }
}

/* What has never worked may be a mistake in the pipeline file. What has is always worth a try. */
static bool is_worth_retrying(const struct camera *self, fv_status status)
{
    return status != FV_END && self->reconnect && self->kind != FILE_ON_SERVER &&
           (status == FV_TIMEOUT || self->has_opened);
}

static fv_status go_offline(struct camera *self, bool refused)
{
    g_autofree char *reason = g_strdup(fv_error_message());
    if (self->presence != OFFLINE)
        FV_TRY(post(self, (struct update){.status = FV_SKIP}));
    self->presence = OFFLINE;
    if (g_strcmp0(reason, self->told) != 0)
        fv_node_log(self->node, FV_LOG_WARNING, "offline: %s; trying again%s", reason,
                    refused ? ", but seldom, so as not to lock the account" : "");
    g_free(self->told);
    self->told = g_steal_pointer(&reason);
    return FV_OK;
}

static fv_status keep_receiving(struct camera *self)
{
    self->origin = clock_now();
    for (;;) {
        const double began = clock_now();
        const fv_status status = self->options.poll > 0 ? poll_snapshots(self) : receive(self);
        if (!is_worth_retrying(self, status))
            return status;
        if (video_is_late(&self->options, time_now(self)))
            return self->has_delivered ? FV_END : status;
        const bool refused = status == FV_INVALID;
        FV_TRY(go_offline(self, refused));
        const double next = began + backoff_next(&self->backoff, refused);
        FV_TRY(fv_node_wait(self->node, fmax(next - clock_now(), 0)));
    }
}

static void *run(void *data)
{
    struct camera *self = data;
    post(self, (struct update){.status = keep_receiving(self)});
    return NULL;
}

/* FV_SKIP after a second without any, unless it is a file that is only slow. */
static fv_status take_update(struct camera *self, struct update *update)
{
    const int64_t heartbeat = g_get_monotonic_time() + G_USEC_PER_SEC;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->has_update) {
        if (fv_node_stopping(self->node))
            return FV_END;
        if (self->kind == FILE_ON_SERVER)
            g_cond_wait(&self->changed, &self->lock);
        else if (!g_cond_wait_until(&self->changed, &self->lock, heartbeat))
            return FV_SKIP;
    }
    *update = self->update;
    self->has_update = false;
    g_cond_broadcast(&self->changed);
    return FV_OK;
}

static fv_status tell_offline(fv_packet *packet, const char *reason)
{
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    json_auto_t *map = json_pack("{ss}", "reason", valid);
    g_autofree char *data = json_dumps(map, JSON_COMPACT);
    FV_TRY(fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "offline", .data = data)));
    return FV_SKIP;
}

fv_status camera_read(struct camera *self, fv_packet *packet)
{
    g_autoptr(GError) error = NULL;
    if (!self->thread && !(self->thread = g_thread_try_new("fovea-camera", run, self, &error)))
        return fv_fail(FV_FAILED, "%s", error->message);

    struct update update = {0};
    const fv_status taken = take_update(self, &update);
    fv_node_set_work_time(self->node, update.frame.work);
    if (self->kind == LIVE && !self->is_set_live) {
        fv_node_set_live(self->node);
        self->is_set_live = true;
    }
    FV_TRY(taken);
    g_autofree char *message = update.message;
    if (update.status == FV_SKIP) {
        fv_packet_set_source_name(packet, self->options.uri);
        return tell_offline(packet, message);
    }
    if (update.status == FV_OK || update.status == FV_BAD_DATA)
        FV_TRY(video_fill_packet(self->options.uri, &update.frame, packet));
    if (update.came_online)
        FV_TRY(fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "online")));
    return message ? fv_fail(update.status, "%s", message) : update.status;
}

void camera_interrupt(struct camera *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_cond_broadcast(&self->changed);
}

void camera_free(struct camera *self)
{
    if (self->thread)
        g_thread_join(self->thread);
    if (self->has_update)
        clear_update(&self->update);
    g_free(self->told);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}
