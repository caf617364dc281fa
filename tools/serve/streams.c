#include "streams.h"

#include <malloc.h>
#include <string.h>

/* Frames in flight get the first to finish, and then outputs the second to close. */
#define REMOVAL_DRAIN_SECONDS 0.25
#define REMOVAL_STOP_SECONDS 0.5
#define EXIT_DRAIN_SECONDS 0.5
#define EXIT_STOP_SECONDS 1.3
#define RESTART_DRAIN_SECONDS 2.0
#define RESTART_STOP_SECONDS 5.0

/* For a stream to pause, and for a new one to show that it starts. */
#define PAUSE_SECONDS 15.0
#define START_SECONDS 15.0

struct streams {
    fv_manager *manager;
    struct event_log *events;
    guint limit;

    GMutex lock; /* guards the rest */
    GPtrArray *present;
    GPtrArray *leaving; /* their names and files are still taken */
    json_t *unloaded;   /* descriptions by name */
    bool closed;
};

struct streams *streams_new(struct event_log *events, int limit)
{
    struct streams *self = g_new(struct streams, 1);
    *self = (struct streams){
        .manager = fv_manager_new(),
        .events = events,
        .limit = (guint)limit,
        .present = g_ptr_array_new_with_free_func((GDestroyNotify)monitor_unref),
        .leaving = g_ptr_array_new_with_free_func((GDestroyNotify)monitor_unref),
        .unloaded = json_object(),
    };
    return self;
}

void streams_free(struct streams *self)
{
    fv_manager_free(self->manager);
    g_ptr_array_unref(self->present);
    g_ptr_array_unref(self->leaving);
    json_decref(self->unloaded);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static gboolean has_name(const void *item, const void *name)
{
    return strcmp(((const monitor *)item)->name, name) == 0;
}

/* Frees what is left of the removed streams that have ended since. */
static void sweep(struct streams *self)
{
    for (guint i = self->leaving->len; i-- > 0;) {
        const monitor *removed = self->leaving->pdata[i];
        if (!removed->given_up || fv_manager_wait(self->manager, removed->name, 0) == FV_TIMEOUT)
            continue;
        fv_manager_remove(self->manager, removed->name, 0);
        g_ptr_array_remove_index(self->leaving, i);
    }
}

/* `replaced` is the stream that this one is to replace, or NULL. */
static fv_status check_conflicts(const GPtrArray *others, const fv_pipeline *pipeline, size_t index,
                                 const monitor *replaced, const char *fix)
{
    for (guint i = 0; i < others->len; i++) {
        const monitor *other = others->pdata[i];
        if (other == replaced)
            continue;
        if (has_name(other, fv_pipeline_stream_name(pipeline, index)))
            return fv_fail(FV_INVALID, "there is already a stream '%s'; %s", other->name, fix);
        /* Streams of one load were checked together. */
        if (other->pipeline != pipeline)
            FV_TRY(fv_pipeline_check_conflicts(pipeline, index, other->pipeline, other->index));
    }
    return FV_OK;
}

static fv_status check_room(struct streams *self, const fv_pipeline *pipeline, size_t index,
                            const monitor *replaced)
{
    if (self->closed)
        return fv_fail(FV_END, "the server is stopping");
    sweep(self);
    FV_TRY(check_conflicts(self->present, pipeline, index, replaced,
                           "remove it, or choose another name"));
    FV_TRY(check_conflicts(self->leaving, pipeline, index, NULL,
                           "it is being removed, and has yet to end"));
    if (!replaced && self->present->len >= self->limit)
        return fv_fail(FV_END,
                       "the server has its limit of %u streams; remove one, or raise "
                       "--max-streams",
                       self->limit);
    return FV_OK;
}

/* In the place of `ended`, if that is not NULL; `has_worked` is as for fv_manager_renew(). */
static fv_status attach(struct streams *self, const struct pipeline_template *tmpl,
                        const fv_pipeline *pipeline, size_t index, monitor *ended, bool has_worked)
{
    g_autoptr(monitor) stream = monitor_new(self->manager, self->events, tmpl, pipeline, index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    FV_TRY(check_room(self, pipeline, index, ended));
    stream->has_worked = has_worked;
    FV_TRY(monitor_attach(stream, ended));
    guint at = self->present->len;
    if (ended && g_ptr_array_find(self->present, ended, &at))
        g_ptr_array_remove_index(self->present, at);
    json_object_del(self->unloaded, stream->name);
    g_ptr_array_insert(self->present, (gint)at, g_steal_pointer(&stream));
    return FV_OK;
}

fv_status streams_add(struct streams *self, const struct pipeline_template *tmpl,
                      const fv_pipeline *pipeline, size_t index)
{
    const char *name = fv_pipeline_stream_name(pipeline, index);
    g_autofree char *taken = streams_pipeline_of(self, name);
    if (taken)
        return fv_fail(FV_INVALID,
                       "there is already a stream '%s'; remove it, or choose another name", name);
    return attach(self, tmpl, pipeline, index, NULL, false);
}

static fv_stream_statistics statistics_of(const struct streams *self, const char *name)
{
    fv_stream_statistics now = {.struct_size = sizeof now};
    if (fv_manager_statistics(self->manager, name, &now) != FV_OK)
        now.state = FV_STREAM_FAILED;
    return now;
}

/* FV_FAILED if the new one fails before it runs. */
static fv_status restart(struct streams *self, const struct pipeline_template *tmpl,
                         const fv_pipeline *pipeline, size_t index, bool has_worked)
{
    const char *name = fv_pipeline_stream_name(pipeline, index);
    g_autoptr(monitor) old = streams_find(self, name);
    if (fv_manager_drain(self->manager, name, RESTART_DRAIN_SECONDS) == FV_TIMEOUT &&
        fv_manager_stop(self->manager, name, RESTART_STOP_SECONDS) == FV_TIMEOUT)
        return FV_TIMEOUT;
    view_close(old->view);
    FV_TRY(attach(self, tmpl, pipeline, index, old, has_worked));
    FV_TRY(streams_start(self));
    if (has_worked)
        return FV_OK;
    const int64_t deadline = g_get_monotonic_time() + (int64_t)(START_SECONDS * G_USEC_PER_SEC);
    fv_status status;
    do
        status = fv_manager_wait(self->manager, name, 0.02);
    while (status == FV_TIMEOUT && statistics_of(self, name).state == FV_STREAM_STARTING &&
           g_get_monotonic_time() < deadline);
    return status == FV_FAILED ? status : FV_OK;
}

static fv_status replace(struct streams *self, const monitor *old, const fv_pipeline *pipeline,
                         size_t index)
{
    const fv_stream_statistics before = statistics_of(self, old->name);
    const fv_status status = restart(self, old->tmpl, pipeline, index, false);
    if (status != FV_FAILED)
        return status;
    /* There is nothing to go back to. */
    if (before.state == FV_STREAM_FAILED)
        return FV_OK;
    g_autofree char *error = g_strdup(fv_error_message());
    /* One that was sitting out a fault goes on trying. */
    if (restart(self, old->tmpl, old->pipeline, old->index, before.frames > 0 || old->has_worked) !=
        FV_OK)
        fv_log(FV_LOG_ERROR, "stream '%s' does not start as it was, either", old->name);
    return fv_fail(status, "%s", error);
}

fv_status streams_put(struct streams *self, const struct pipeline_template *tmpl,
                      const fv_pipeline *pipeline, size_t index)
{
    g_autoptr(monitor) old = streams_find(self, fv_pipeline_stream_name(pipeline, index));
    if (!old || old->tmpl != tmpl)
        return attach(self, tmpl, pipeline, index, NULL, false);
    const bool failed = statistics_of(self, old->name).state == FV_STREAM_FAILED;
    if (!failed && fv_pipeline_same_stream(old->pipeline, old->index, pipeline, index))
        return FV_OK;
    g_mutex_lock(&self->lock);
    fv_status status = check_room(self, pipeline, index, old);
    g_mutex_unlock(&self->lock);
    FV_TRY(status);
    status = monitor_swap_steps(old, pipeline, index, PAUSE_SECONDS);
    if (status == FV_END)
        fv_log(FV_LOG_INFO, "stream '%s' starts anew", old->name);
    else if (status == FV_OK)
        fv_log(FV_LOG_INFO, "stream '%s' has its new steps", old->name);
    return status == FV_END ? replace(self, old, pipeline, index) : status;
}

bool streams_note_failure(struct streams *self, const char *pipeline, const char *name,
                          const char *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (g_ptr_array_find_with_equal_func(self->present, name, has_name, NULL))
        return false;
    json_t *description =
        json_pack("{ss ss ss so sb sb s[]}", "name", name, "pipeline", pipeline, "state", "failed",
                  "error", json_text(error), "takes_pictures", false, "has_view", false, "events");
    for (const char *const *key = FV_CHOICES("rate", "seconds", "frames", "skipped", "failed",
                                             "dropped", "objects", "restarts", "views");
         *key; key++)
        json_object_set_new(description, *key, json_integer(0));
    json_object_set_new(self->unloaded, name, description);
    return true;
}

fv_status streams_start(struct streams *self)
{
    /* Under the lock, so that it starts none that is half attached. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return fv_manager_start(self->manager, NULL);
}

char *streams_pipeline_of(struct streams *self, const char *name)
{
    g_autoptr(monitor) stream = streams_find(self, name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return g_strdup(stream ? stream->tmpl->name
                           : json_get_text(json_object_get(self->unloaded, name), "pipeline"));
}

monitor *streams_find(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    return g_ptr_array_find_with_equal_func(self->present, name, has_name, &at)
               ? monitor_ref(self->present->pdata[at])
               : NULL;
}

static json_t *describe_unloaded(const json_t *noted, bool with_steps)
{
    json_t *description = json_deep_copy(noted);
    json_object_set_new(description, "steps", with_steps ? json_array() : NULL);
    return description;
}

json_t *streams_describe(struct streams *self, bool with_steps)
{
    json_t *list = json_array();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    sweep(self);
    for (guint i = 0; i < self->present->len; i++)
        json_array_append_new(list, monitor_describe(self->present->pdata[i], with_steps));
    for (void *at = json_object_iter(self->unloaded); at;
         at = json_object_iter_next(self->unloaded, at))
        json_array_append_new(list, describe_unloaded(json_object_iter_value(at), with_steps));
    return list;
}

json_t *streams_describe_one(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    return g_ptr_array_find_with_equal_func(self->present, name, has_name, &at)
               ? monitor_describe(self->present->pdata[at], true)
               : describe_unloaded(json_object_get(self->unloaded, name), true);
}

monitor *streams_detach(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    json_object_del(self->unloaded, name);
    guint at;
    if (!g_ptr_array_find_with_equal_func(self->present, name, has_name, &at))
        return NULL;
    monitor *found = g_ptr_array_steal_index(self->present, at);
    g_ptr_array_add(self->leaving, found);
    return monitor_ref(found);
}

fv_status streams_end(struct streams *self, monitor *removed)
{
    const char *name = removed->name;
    fv_manager_mark_removed(self->manager, name);
    fv_status status = fv_manager_drain(self->manager, name, REMOVAL_DRAIN_SECONDS);
    if (status == FV_TIMEOUT)
        status = fv_manager_stop(self->manager, name, REMOVAL_STOP_SECONDS);
    view_close(removed->view);

    g_mutex_lock(&self->lock);
    removed->given_up = true;
    sweep(self);
    g_mutex_unlock(&self->lock);
    /* Or else each of malloc's many arenas comes to hold the most that it ever had. */
    malloc_trim(0);
    return status == FV_TIMEOUT ? status : FV_OK;
}

fv_status streams_finish(struct streams *self)
{
    g_mutex_lock(&self->lock);
    self->closed = true;
    g_mutex_unlock(&self->lock);
    fv_status status = fv_manager_drain(self->manager, NULL, EXIT_DRAIN_SECONDS);
    if (status == FV_TIMEOUT)
        status = fv_manager_stop(self->manager, NULL, EXIT_STOP_SECONDS);
    if (status == FV_TIMEOUT)
        return fv_fail(status, "error: %s; its outputs may be incomplete", fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (guint i = 0; i < self->present->len; i++)
        view_close(((monitor *)self->present->pdata[i])->view);
    return FV_OK;
}
