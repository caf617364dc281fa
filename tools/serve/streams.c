#include "streams.h"

#include <malloc.h>
#include <string.h>

/* Frames in flight get the first to finish, and then outputs the second to close. */
#define REMOVAL_DRAIN_SECONDS 0.25
#define REMOVAL_STOP_SECONDS 0.5
#define EXIT_DRAIN_SECONDS 0.5
#define EXIT_STOP_SECONDS 1.3

enum {
    MAX_PAST_NAMES = 10000,
};

struct streams {
    fv_manager *manager;
    struct event_log *events;
    guint limit;

    GMutex lock; /* guards the rest */
    GPtrArray *present;
    GPtrArray *leaving; /* their names and files are still taken */
    GHashTable *past_names;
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
        .past_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return self;
}

void streams_free(struct streams *self)
{
    fv_manager_free(self->manager);
    g_ptr_array_unref(self->present);
    g_ptr_array_unref(self->leaving);
    g_hash_table_unref(self->past_names);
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

static fv_status check_conflicts(const GPtrArray *others, const monitor *stream, const char *fix)
{
    for (guint i = 0; i < others->len; i++) {
        const monitor *other = others->pdata[i];
        if (has_name(other, stream->name))
            return fv_fail(FV_INVALID, "there is already a stream '%s'; %s", other->name, fix);
        /* Streams of one load were checked together. */
        if (other->pipeline != stream->pipeline)
            FV_TRY(fv_pipeline_check_conflicts(stream->pipeline, stream->index, other->pipeline,
                                               other->index));
    }
    return FV_OK;
}

static char *past_name(const struct pipeline_template *tmpl, const char *name)
{
    return g_strconcat(tmpl->name, "/", name, NULL);
}

fv_status streams_add(struct streams *self, const struct pipeline_template *tmpl,
                      const fv_pipeline *pipeline, size_t index, monitor **added)
{
    g_autoptr(monitor) stream = monitor_new(self->manager, self->events, tmpl, pipeline, index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->closed)
        return fv_fail(FV_END, "the server is stopping");
    sweep(self);
    FV_TRY(check_conflicts(self->present, stream, "remove it, or choose another name"));
    FV_TRY(check_conflicts(self->leaving, stream, "it is being removed, and has yet to end"));
    if (self->present->len >= self->limit)
        return fv_fail(FV_END,
                       "the server has its limit of %u streams; remove one, or raise "
                       "--max-streams",
                       self->limit);
    FV_TRY(monitor_attach(stream));
    if (g_hash_table_size(self->past_names) < MAX_PAST_NAMES)
        g_hash_table_add(self->past_names, past_name(tmpl, stream->name));
    g_ptr_array_add(self->present, monitor_ref(stream));
    *added = g_steal_pointer(&stream);
    return FV_OK;
}

fv_status streams_start(struct streams *self)
{
    /* Under the lock, so that it starts none that is half attached. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return fv_manager_start(self->manager, NULL);
}

bool streams_had(struct streams *self, const struct pipeline_template *tmpl, const char *name)
{
    g_autofree char *key = past_name(tmpl, name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return g_hash_table_contains(self->past_names, key);
}

monitor *streams_find(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    return g_ptr_array_find_with_equal_func(self->present, name, has_name, &at)
               ? monitor_ref(self->present->pdata[at])
               : NULL;
}

json_t *streams_describe(struct streams *self, bool with_steps)
{
    json_t *list = json_array();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    sweep(self);
    for (guint i = 0; i < self->present->len; i++)
        json_array_append_new(list, monitor_describe(self->present->pdata[i], with_steps));
    return list;
}

/* Takes it out of sight, and gives a reference or NULL. */
static monitor *detach(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    if (!g_ptr_array_find_with_equal_func(self->present, name, has_name, &at))
        return NULL;
    monitor *found = g_ptr_array_steal_index(self->present, at);
    g_ptr_array_add(self->leaving, found);
    return monitor_ref(found);
}

fv_status streams_remove(struct streams *self, const char *name)
{
    g_autoptr(monitor) removed = detach(self, name);
    if (!removed)
        return FV_END;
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
