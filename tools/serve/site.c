#include "site.h"

#include "config.h"
#include "params.h"
#include "patch.h"
#include "saved.h"
#include "streams.h"

#include <string.h>

#define SAVE_RETRY_MICROSECONDS G_USEC_PER_SEC

struct site {
    struct server *server;

    GMutex changing; /* held throughout a change; guards `saved` and the templates' `own` */
    struct saved saved;
    GThread *saver; /* tries again once a save has failed, as on a full disk */
    GCond closing;
    bool closed;

    GMutex lock;     /* guards the rest, so that readers wait for no change */
    json_t *configs; /* by stream */
    char *unsaved;
};

/* One stream on its way from its record to the manager. */
typedef struct {
    const struct pipeline_template *tmpl;
    const char *name;
    json_t *record; /* or NULL */
    step_list *file;
    json_t *edits, *aside, *reasons; /* see patch_set_aside() */
    fv_pipeline *pipeline;
    size_t index;
} draft;

static void clear_draft(draft *self)
{
    g_clear_pointer(&self->file, step_list_free);
    json_decref(self->edits);
    json_decref(self->aside);
    json_decref(self->reasons);
    g_clear_pointer(&self->pipeline, fv_pipeline_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(draft, clear_draft)

struct site *site_new(struct server *server)
{
    struct site *self = g_new(struct site, 1);
    *self = (struct site){.server = server, .configs = json_object()};
    saved_read(&self->saved, server->options->data);
    self->unsaved = g_strdup(self->saved.damage);
    if (self->unsaved)
        fv_log(FV_LOG_ERROR, "%s. Until then, no change is saved", self->unsaved);
    return self;
}

static bool try_to_save(struct site *self)
{
    char *reason = saved_write(&self->saved) == FV_OK ? NULL : g_strdup(fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_free(self->unsaved);
    self->unsaved = reason;
    return !reason;
}

static void *keep_saving(void *data)
{
    struct site *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    while (!self->closed) {
        g_cond_wait_until(&self->closing, &self->changing,
                          g_get_monotonic_time() + SAVE_RETRY_MICROSECONDS);
        if (self->unsaved && try_to_save(self))
            fv_log(FV_LOG_INFO, "the streams' changes are saved now");
    }
    return NULL;
}

static void save(struct site *self)
{
    if (try_to_save(self))
        return;
    fv_log(FV_LOG_ERROR, "the streams' changes are not saved: %s", self->unsaved);
    if (!self->saver && !self->saved.damage)
        self->saver = g_thread_try_new("fovea-save", keep_saving, self, NULL);
}

void site_free(struct site *self)
{
    g_mutex_lock(&self->changing);
    self->closed = true;
    g_cond_signal(&self->closing);
    g_mutex_unlock(&self->changing);
    g_clear_pointer(&self->saver, g_thread_join);
    if (self->unsaved && !self->saved.damage && !try_to_save(self))
        fv_log(FV_LOG_ERROR, "the streams' changes are lost: %s", self->unsaved);
    saved_clear(&self->saved);
    json_decref(self->configs);
    g_free(self->unsaved);
    g_cond_clear(&self->closing);
    g_mutex_clear(&self->changing);
    g_mutex_clear(&self->lock);
    g_free(self);
}

void site_tell_unsaved(struct site *self, json_t *object)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    json_object_set_new(object, "unsaved", json_text(self->unsaved));
}

static fv_status load(const struct site *self, draft *stream, const patch *changes)
{
    const fv_patch applied = {
        .steps = changes ? (fv_step_patch *)changes->steps->data : NULL,
        .count = changes ? changes->steps->len : 0,
        .owns_outputs = saved_find(&self->saved, stream->tmpl->name, stream->name) != NULL};
    g_clear_pointer(&stream->pipeline, fv_pipeline_unref);
    stream->index = 0;
    return template_load(stream->tmpl, self->server->options, stream->name,
                         json_object_get(stream->record, "params"), &applied, &stream->pipeline);
}

/* As its file has it. */
static fv_status load_plain(const struct site *self, draft *stream)
{
    if (!stream->pipeline)
        FV_TRY(load(self, stream, NULL));
    stream->file = step_list_new(stream->pipeline, stream->index);
    const json_t *saved = json_object_get(stream->record, "edits");
    stream->edits = saved ? json_deep_copy(saved) : json_array();
    stream->aside = json_array();
    stream->reasons = json_array();
    patch_set_aside(stream->file, stream->edits, stream->aside, stream->reasons);
    return FV_OK;
}

static fv_status load_edited(const struct site *self, draft *stream)
{
    if (json_array_size(stream->edits) == 0)
        return FV_OK;
    g_autoptr(patch) changes = NULL;
    FV_TRY(patch_plan(stream->file, stream->edits, &changes));
    return load(self, stream, changes);
}

static void publish(struct site *self, const draft *stream)
{
    g_autoptr(step_list) running = step_list_new(stream->pipeline, stream->index);
    json_t *config = config_describe(stream->file, stream->edits, running);
    if (json_array_size(stream->reasons))
        json_object_update_new(config, json_pack("{sb so}", "edited", true, "set_aside",
                                                 json_deep_copy(stream->reasons)));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    json_object_set_new(self->configs, stream->name, config);
}

static void withdraw(struct site *self, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    json_object_del(self->configs, name);
}

/* A stream that the command line gives another camera is not the one that was removed. */
static json_t *digest_source(const struct pipeline_template *tmpl, size_t index)
{
    json_auto_t *graph = json_take(fv_pipeline_stream_to_json(tmpl->own, index));
    const json_t *source =
        json_object_get(json_array_get(json_object_get(graph, "steps"), 0), "properties");
    fv_step_info info;
    fv_pipeline_step_info(tmpl->own, index, 0, &info);
    const char *input = info.input_property ? json_get_text(source, info.input_property) : NULL;
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, input ? input : "", -1);
    return json_stringn(digest, 16);
}

static bool is_removed(const struct pipeline_template *tmpl, size_t index, const json_t *record)
{
    json_auto_t *digest = json_object_get(record, "removed") ? digest_source(tmpl, index) : NULL;
    return json_equal(digest, json_object_get(record, "removed"));
}

/* Runs it as the files and its record now have it. If that fails, what ran goes on. */
static fv_status put(struct site *self, draft *stream)
{
    FV_TRY(load_plain(self, stream));
    FV_TRY(load_edited(self, stream));
    FV_TRY(streams_put(self->server->streams, stream->tmpl, stream->pipeline, stream->index));
    publish(self, stream);
    const json_t *reason;
    for (size_t i = 0; (reason = json_array_get(stream->reasons, i)); i++)
        fv_log(FV_LOG_WARNING, "stream '%s' sets an edit aside: %s", stream->name,
               json_string_value(reason));
    return FV_OK;
}

static void report_failure(const struct site *self, const char *pipeline, const char *name)
{
    g_autofree char *error = g_strdup(fv_error_message());
    const bool listed = streams_note_failure(self->server->streams, pipeline, name, error);
    fv_log(FV_LOG_ERROR, "stream '%s' of '%s' %s: %s", name, pipeline,
           listed ? "cannot start" : "is left as it was", error);
}

static fv_status put_own_streams(struct site *self, const struct pipeline_template *tmpl,
                                 bool strict)
{
    for (size_t i = 0; tmpl->own && i < fv_pipeline_stream_count(tmpl->own); i++) {
        const char *name = fv_pipeline_stream_name(tmpl->own, i);
        json_t *record = saved_find(&self->saved, tmpl->name, name);
        if (json_object_get(record, "params"))
            continue;
        if (is_removed(tmpl, i, record)) {
            fv_log(FV_LOG_INFO, "stream '%s' was removed by a request; add it to have it back",
                   name);
            continue;
        }
        g_auto(draft) stream = {tmpl, name, record, .pipeline = fv_pipeline_ref(tmpl->own),
                                .index = i};
        if (put(self, &stream) == FV_OK)
            continue;
        if (strict && json_array_size(stream.edits) == 0)
            return fv_fail(FV_INVALID, "%s: error: %s", tmpl->file, fv_error_message());
        report_failure(self, tmpl->name, name);
    }
    return FV_OK;
}

static fv_status no_pipeline(const struct site *self, const char *pipeline)
{
    return fv_fail(FV_INVALID,
                   "the server was given no pipeline '%s'; serve a file of that name, or stop the "
                   "server and change the name in %s",
                   pipeline, self->saved.path);
}

/* Those of one template; or with NULL, those whose template the server was not given. */
static void put_added_streams(struct site *self, const struct pipeline_template *tmpl)
{
    json_t *record;
    for (size_t i = 0; (record = json_array_get(self->saved.records, i)); i++) {
        const char *pipeline = json_get_text(record, "pipeline");
        g_auto(draft) stream = {tmpl, json_get_text(record, "name"), record, .file = NULL};
        if (templates_find(self->server->templates, pipeline) != tmpl)
            continue;
        if (json_object_get(record, "params")) {
            if ((tmpl ? put(self, &stream) : no_pipeline(self, pipeline)) != FV_OK)
                report_failure(self, pipeline, stream.name);
        } else if (!tmpl && json_object_get(record, "edits")) {
            no_pipeline(self, pipeline);
            fv_log(FV_LOG_WARNING, "the edits of stream '%s' are kept, but not used: %s",
                   stream.name, fv_error_message());
        }
    }
}

fv_status site_restore(struct site *self)
{
    const GPtrArray *templates = self->server->templates;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    for (guint i = 0; i < templates->len; i++) {
        const struct pipeline_template *tmpl = templates->pdata[i];
        if (!tmpl->own)
            fv_log(FV_LOG_INFO, "pipeline '%s' lacks a param, so it waits for requests%s",
                   tmpl->name,
                   self->server->options->cameras ? "" : "; --allow-camera lets them name cameras");
        FV_TRY(put_own_streams(self, tmpl, true));
    }
    for (guint i = 0; i <= templates->len; i++)
        put_added_streams(self, i < templates->len ? templates->pdata[i] : NULL);
    return FV_OK;
}

/* Its record stays, so that its edits come back with it. */
static void end_lost_streams(struct site *self, const struct pipeline_template *tmpl,
                             const fv_pipeline *before)
{
    for (size_t i = 0; before && i < fv_pipeline_stream_count(before); i++) {
        const char *name = fv_pipeline_stream_name(before, i);
        g_autofree char *pipeline = streams_pipeline_of(self->server->streams, name);
        if (template_find_own(tmpl, name) != SIZE_MAX || g_strcmp0(pipeline, tmpl->name) != 0 ||
            json_object_get(saved_find(&self->saved, tmpl->name, name), "params"))
            continue;
        withdraw(self, name);
        g_autoptr(monitor) removed = streams_detach(self->server->streams, name);
        const bool ended = !removed || streams_end(self->server->streams, removed) == FV_OK;
        fv_log(FV_LOG_INFO, "removed stream '%s'%s", name,
               ended ? "" : ", whose steps have yet to end");
    }
}

void site_reload(struct site *self)
{
    const GPtrArray *templates = self->server->templates;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    for (guint i = 0; i < templates->len; i++) {
        struct pipeline_template *tmpl = templates->pdata[i];
        g_autoptr(fv_pipeline) before = tmpl->own ? fv_pipeline_ref(tmpl->own) : NULL;
        if (template_read(tmpl, self->server->options) != FV_OK) {
            fv_log(FV_LOG_ERROR, "pipeline '%s' is not reloaded, and its streams go on: %s",
                   tmpl->name, fv_error_message());
            continue;
        }
        end_lost_streams(self, tmpl, before);
        g_ptr_array_add(sound, tmpl);
    }
    for (guint i = 0; i < sound->len; i++) {
        if (put_own_streams(self, sound->pdata[i], false) == FV_OK)
            put_added_streams(self, sound->pdata[i]);
    }
    if (streams_start(self->server->streams) != FV_OK)
        fv_log(FV_LOG_ERROR, "%s", fv_error_message());
    fv_log(FV_LOG_INFO, "reloaded %u of %u pipelines", sound->len, templates->len);
}

enum outcome site_add(struct site *self, const struct pipeline_template *tmpl, const char *name,
                      json_t *params)
{
    struct streams *streams = self->server->streams;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    /* With no params, a stream of the file's own that was removed comes back as it was. */
    const bool own = template_find_own(tmpl, name) != SIZE_MAX &&
                     (!params || (json_is_object(params) && json_object_size(params) == 0));
    json_auto_t *fresh = own      ? json_object()
                         : params ? json_pack("{sO}", "params", params)
                                  : json_pack("{s{}}", "params");
    g_auto(draft) stream = {tmpl, name, fresh, .file = NULL};
    if (load_plain(self, &stream) != FV_OK)
        return WRONG;
    const fv_status status = streams_add(streams, tmpl, stream.pipeline, stream.index);
    if (status != FV_OK)
        return status == FV_INVALID ? CONFLICT : UNAVAILABLE;
    publish(self, &stream);
    json_t *record = saved_open(&self->saved, tmpl->name, name);
    json_object_del(record, "edits");
    json_object_del(record, own ? "removed" : "params");
    json_object_update(record, fresh);
    save(self);
    return streams_start(streams) == FV_OK ? DONE : UNAVAILABLE;
}

static enum outcome no_stream(const char *name)
{
    fv_fail(FV_INVALID, "there is no stream '%s'", name);
    return NO_STREAM;
}

enum outcome site_remove(struct site *self, const char *name)
{
    struct streams *streams = self->server->streams;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    g_autofree char *pipeline = streams_pipeline_of(streams, name);
    if (!pipeline)
        return no_stream(name);
    const struct pipeline_template *tmpl = templates_find(self->server->templates, pipeline);
    const size_t own = tmpl ? template_find_own(tmpl, name) : SIZE_MAX;
    json_t *record = saved_open(&self->saved, pipeline, name);
    json_object_del(record, "params");
    json_object_del(record, "edits");
    if (own != SIZE_MAX)
        json_object_set_new(record, "removed", digest_source(tmpl, own));
    withdraw(self, name);
    g_autoptr(monitor) removed = streams_detach(streams, name);
    save(self);
    g_clear_pointer(&locker, g_mutex_locker_free);
    return !removed || streams_end(streams, removed) == FV_OK ? DONE : UNFINISHED;
}

enum outcome site_read_config(struct site *self, const char *name, json_t **config)
{
    g_mutex_lock(&self->lock);
    *config = json_deep_copy(json_object_get(self->configs, name));
    g_mutex_unlock(&self->lock);
    site_tell_unsaved(self, *config);
    if (*config)
        return DONE;
    g_autofree char *pipeline = streams_pipeline_of(self->server->streams, name);
    if (!pipeline)
        return no_stream(name);
    fv_fail(FV_INVALID,
            "stream '%s' could not be loaded; correct its file and reload, drop its edits, or "
            "remove it",
            name);
    return CONFLICT;
}

static fv_status work_in(const struct site *self, const draft *stream, json_t *changes)
{
    g_autoptr(monitor) running = streams_find(self->server->streams, stream->name);
    const fv_point size = running ? monitor_frame_size(running) : (fv_point){0};
    json_t *change;
    for (size_t i = 0; (change = json_array_get(changes, i)); i++)
        FV_TRY(edits_change(stream->edits, stream->file, change, size));
    return FV_OK;
}

static enum outcome check_revision(struct site *self, const char *name, const char *revision)
{
    json_auto_t *config = NULL;
    const enum outcome outcome = site_read_config(self, name, &config);
    if (outcome != DONE || !revision || strcmp(revision, json_get_text(config, "revision")) == 0)
        return outcome;
    fv_fail(FV_INVALID, "someone else has changed this stream; read its config again");
    return CONFLICT;
}

/* Runs the stream by `record`, a changed copy of its own, with any `changes`; and saves that. */
static enum outcome apply(struct site *self, const char *pipeline, const char *name, json_t *record,
                          json_t *changes)
{
    struct streams *streams = self->server->streams;
    g_auto(draft) stream = {templates_find(self->server->templates, pipeline), name, record,
                            .file = NULL};
    if (!stream.tmpl) {
        no_pipeline(self, pipeline);
        return WRONG;
    }
    if (load_plain(self, &stream) != FV_OK || work_in(self, &stream, changes) != FV_OK ||
        load_edited(self, &stream) != FV_OK)
        return WRONG;
    const fv_status status = streams_put(streams, stream.tmpl, stream.pipeline, stream.index);
    if (status != FV_OK)
        return status == FV_INVALID ? WRONG : UNAVAILABLE;
    publish(self, &stream);
    json_t *kept = saved_open(&self->saved, pipeline, name);
    json_object_update(kept, record);
    edits_merge(stream.edits, stream.aside);
    json_object_set(kept, "edits", stream.edits);
    if (json_array_size(stream.edits) == 0)
        json_object_del(kept, "edits");
    save(self);
    return streams_start(streams) == FV_OK ? DONE : UNAVAILABLE;
}

enum outcome site_edit(struct site *self, const char *name, const char *revision, json_t *changes,
                       json_t **config)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    g_autofree char *pipeline = streams_pipeline_of(self->server->streams, name);
    if (!pipeline)
        return no_stream(name);
    enum outcome outcome = changes ? check_revision(self, name, revision) : DONE;
    if (outcome != DONE)
        return outcome;
    const json_t *old = saved_find(&self->saved, pipeline, name);
    json_auto_t *record = old ? json_deep_copy(old) : json_object();
    if (!changes)
        json_object_del(record, "edits");
    outcome = apply(self, pipeline, name, record, changes);
    return outcome == DONE ? site_read_config(self, name, config) : outcome;
}

enum outcome site_params(struct site *self, const char *name, json_t *changes, json_t **shown)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->changing);
    g_autofree char *pipeline = streams_pipeline_of(self->server->streams, name);
    if (!pipeline)
        return no_stream(name);
    const struct pipeline_template *tmpl = templates_find(self->server->templates, pipeline);
    json_auto_t *described = tmpl ? template_describe((struct pipeline_template *)tmpl) : NULL;
    json_auto_t *record = json_deep_copy(saved_find(&self->saved, pipeline, name));
    json_t *params = json_object_get(record, "params");
    if (!params) {
        fv_fail(FV_INVALID, "stream '%s' has its params from its file and the command line", name);
        return CONFLICT;
    }
    if (changes && params_change(described, params, changes) != FV_OK)
        return WRONG;
    const enum outcome outcome = changes ? apply(self, pipeline, name, record, NULL) : DONE;
    if (outcome == DONE)
        *shown = json_pack("{so}", "params", params_show(described, params));
    return outcome;
}
