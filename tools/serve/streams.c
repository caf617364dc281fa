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
        .present = g_ptr_array_new_with_free_func((GDestroyNotify)watch_unref),
        .leaving = g_ptr_array_new_with_free_func((GDestroyNotify)watch_unref),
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
    return strcmp(((const watch *)item)->name, name) == 0;
}

/* Frees what is left of the removed streams that have ended since. */
static void sweep(struct streams *self)
{
    for (guint i = self->leaving->len; i-- > 0;) {
        const watch *leaver = self->leaving->pdata[i];
        if (!leaver->given_up || fv_manager_wait(self->manager, leaver->name, 0) == FV_TIMEOUT)
            continue;
        fv_manager_remove(self->manager, leaver->name, 0);
        g_ptr_array_remove_index(self->leaving, i);
    }
}

static fv_status check_beside(const GPtrArray *others, const watch *newcomer, const char *mend)
{
    for (guint i = 0; i < others->len; i++) {
        const watch *other = others->pdata[i];
        if (has_name(other, newcomer->name))
            return fv_fail(FV_INVALID, "there is already a stream '%s'; %s", other->name, mend);
        /* Streams of one load were checked together. */
        if (other->pipeline != newcomer->pipeline)
            FV_TRY(fv_pipeline_check_beside(newcomer->pipeline, newcomer->index, other->pipeline,
                                            other->index));
    }
    return FV_OK;
}

static char *past_name(const struct offer *offer, const char *name)
{
    return g_strconcat(offer->name, "/", name, NULL);
}

fv_status streams_add(struct streams *self, const struct offer *offer, const fv_pipeline *pipeline,
                      size_t index, watch **added)
{
    g_autoptr(watch) newcomer = watch_new(self->manager, self->events, offer, pipeline, index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->closed)
        return fv_fail(FV_END, "the server is stopping");
    sweep(self);
    FV_TRY(check_beside(self->present, newcomer, "remove it, or choose another name"));
    FV_TRY(check_beside(self->leaving, newcomer, "it is being removed, and has yet to end"));
    if (self->present->len >= self->limit)
        return fv_fail(FV_END,
                       "the server has its limit of %u streams; remove one, or raise "
                       "--max-streams",
                       self->limit);
    FV_TRY(watch_attach(newcomer));
    if (g_hash_table_size(self->past_names) < MAX_PAST_NAMES)
        g_hash_table_add(self->past_names, past_name(offer, newcomer->name));
    g_ptr_array_add(self->present, watch_ref(newcomer));
    *added = g_steal_pointer(&newcomer);
    return FV_OK;
}

fv_status streams_start(struct streams *self)
{
    /* Under the lock, so that it starts none that is half attached. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return fv_manager_start(self->manager, NULL);
}

bool streams_had(struct streams *self, const struct offer *offer, const char *name)
{
    g_autofree char *key = past_name(offer, name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return g_hash_table_contains(self->past_names, key);
}

watch *streams_find(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    return g_ptr_array_find_with_equal_func(self->present, name, has_name, &at)
               ? watch_ref(self->present->pdata[at])
               : NULL;
}

json_t *streams_describe(struct streams *self, bool with_steps)
{
    json_t *list = json_array();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    sweep(self);
    for (guint i = 0; i < self->present->len; i++)
        json_array_append_new(list, watch_describe(self->present->pdata[i], with_steps));
    return list;
}

/* Takes it out of sight, and gives a reference or NULL. */
static watch *dismiss(struct streams *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint at;
    if (!g_ptr_array_find_with_equal_func(self->present, name, has_name, &at))
        return NULL;
    watch *found = g_ptr_array_steal_index(self->present, at);
    g_ptr_array_add(self->leaving, found);
    return watch_ref(found);
}

fv_status streams_remove(struct streams *self, const char *name)
{
    g_autoptr(watch) leaver = dismiss(self, name);
    if (!leaver)
        return FV_END;
    fv_status status = fv_manager_drain(self->manager, name, REMOVAL_DRAIN_SECONDS);
    if (status == FV_TIMEOUT)
        status = fv_manager_stop(self->manager, name, REMOVAL_STOP_SECONDS);
    view_close(leaver->view);

    g_mutex_lock(&self->lock);
    leaver->given_up = true;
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
        view_close(((watch *)self->present->pdata[i])->view);
    return FV_OK;
}
