#include "store.h"

#include "common/disk.h"
#include "media.h"
#include "pruning.h"

#include <errno.h>
#include <stdlib.h>

/* In microseconds. */
#define COMMIT_GAP INT64_C(100000) /* a commit costs far more than a row */
#define RETRY_GAP INT64_C(1000000)
#define PRUNING_GAP INT64_C(10000000)
#define STALL INT64_C(2000000)
#define FILE_FAULT_LIFE INT64_C(60000000)
#define LOCK_PATIENCE INT64_C(30000000)

enum {
    ADDITIONS_A_COMMIT = 4000,
    MAX_HELD_BYTES = 64 << 20,
    MAX_PRECIOUS_BYTES = 80 << 20,
};

struct fv_history {
    char *folder;
    int users; /* `stores_lock` guards this */
    GThread *thread;

    /* The thread's own. */
    struct database database;
    bool connected;
    struct stat file; /* the database, as it was opened or refused */
    struct pruning pruning;
    int64_t next_pruning;

    GMutex lock; /* guards the rest */
    GCond work, progress;
    bool served, prunes, closing;
    double max_age, max_bytes;
    GHashTable *inputs; /* by stream, of those that read files */
    GQueue queue;       /* an addition stays until it is committed */
    size_t queue_bytes;
    int64_t last_ticket, committed_ticket, lost;
    int64_t busy_since; /* 0 while the thread waits */
    bool tried, readable;
    bool awaited; /* a job is waiting for the queue, so the thread does not rest */
    enum database_fault fault;
    char *error, *file_error;
    int64_t fault_since, file_error_until;
};

static GMutex stores_lock;
static GSList *stores;

/* With the lock held. */
static void set_fault(fv_history *self, enum database_fault fault, const char *error)
{
    if (fault && g_strcmp0(error, self->error) != 0)
        fv_log(FV_LOG_ERROR, "history in %s is not being kept: %s", self->folder, error);
    if (!fault && self->fault) {
        fv_log(FV_LOG_INFO, "history in %s is being kept again", self->folder);
        self->file_error_until = 0;
    }
    if (!self->fault)
        self->fault_since = g_get_monotonic_time();
    self->fault = fault;
    g_free(self->error);
    self->error = g_strdup(error);
    g_cond_broadcast(&self->progress);
}

static struct stat examine_database(const fv_history *self)
{
    g_autofree char *path = g_build_filename(self->folder, DATABASE_NAME, NULL);
    struct stat about = {0};
    stat(path, &about);
    return about;
}

static void disconnect(fv_history *self, bool untouched)
{
    if (untouched)
        self->database.fault = DATABASE_REFUSED;
    database_close(&self->database);
    self->connected = false;
    self->file = examine_database(self);
}

/* False while a database that was refused is still there, as it was. */
static bool connect_if_needed(fv_history *self, bool refused)
{
    const struct stat file = examine_database(self);
    const bool moved = file.st_ino != self->file.st_ino;
    /* The log belongs to the file that was moved, and would spoil one that took its place. */
    if (self->connected && moved && !refused)
        database_script(&self->database, "PRAGMA wal_checkpoint(TRUNCATE)");
    if (self->connected && (refused || moved))
        disconnect(self, true);
    if (refused && !moved && file.st_size == self->file.st_size &&
        memcmp(&file.st_mtim, &self->file.st_mtim, sizeof file.st_mtim) == 0)
        return false;
    if (self->connected)
        return true;
    database_open(&self->database, self->folder, true);
    schema_prepare(&self->database);
    self->connected = !self->database.fault;
    self->file = examine_database(self);
    return true;
}

static void write_additions(fv_history *self, const GPtrArray *additions)
{
    struct database *database = &self->database;
    database_script(database, "BEGIN IMMEDIATE");
    for (guint i = 0; i < additions->len && !database->fault; i++) {
        const struct addition *addition = additions->pdata[i];
        addition->write(addition, database, self->folder);
        /* Small limits would otherwise be far exceeded between two rounds. */
        if (!addition->is_event && !addition->cells)
            self->next_pruning = MIN(self->next_pruning, g_get_monotonic_time() + RETRY_GAP);
    }
    /* Only a write shows whether a fault is over. */
    if (additions->len == 0) {
        g_autofree char *probe = g_strdup_printf("PRAGMA user_version = %" G_GINT64_FORMAT,
                                                 database_run(database, "PRAGMA user_version", ""));
        database_script(database, probe);
    }
    database_commit(database);
}

static void prune(fv_history *self)
{
    const bool more = pruning_advance(&self->pruning, &self->database, self->folder);
    const double age = self->pruning.max_age ? self->pruning.max_age * G_USEC_PER_SEC : INFINITY;
    self->next_pruning =
        g_get_monotonic_time() + (more ? 0 : (int64_t)CLAMP(age / 4, COMMIT_GAP, PRUNING_GAP));
}

static void drop_head(fv_history *self)
{
    struct addition *addition = g_queue_pop_head(&self->queue);
    self->committed_ticket = addition->ticket;
    self->queue_bytes -= addition_size(addition);
    addition_free(addition);
}

/* Called with the lock, which it lets go of while it uses the disk. */
static void do_round(fv_history *self)
{
    g_autoptr(GPtrArray) additions = g_ptr_array_new();
    for (GList *link = self->queue.head; link && additions->len < ADDITIONS_A_COMMIT;
         link = link->next)
        g_ptr_array_add(additions, link->data);
    const enum database_fault before = self->fault;
    const bool prunes = self->prunes && (!self->closing || !self->tried);
    self->pruning.serves = self->served;
    self->pruning.given_age = self->max_age;
    self->pruning.given_bytes = self->max_bytes;
    self->busy_since = g_get_monotonic_time();
    self->awaited = false;
    g_mutex_unlock(&self->lock);

    struct database *database = &self->database;
    const bool attempted = connect_if_needed(self, before == DATABASE_REFUSED);
    if (self->connected && prunes && g_get_monotonic_time() >= self->next_pruning)
        prune(self);
    else if (!prunes)
        self->next_pruning = g_get_monotonic_time() + PRUNING_GAP;
    /* If that cannot be done for now, new events may still fit. */
    if (self->connected && database->fault != DATABASE_REFUSED)
        database_clear_fault(database);
    if (self->connected && (additions->len || before))
        write_additions(self, additions);
    const enum database_fault fault = database->fault;
    g_autofree char *error = g_strdup(database->error);
    if (attempted && (!self->connected || fault == DATABASE_REFUSED))
        disconnect(self, false);
    database_clear_fault(database);

    g_mutex_lock(&self->lock);
    for (guint i = 0; attempted && !fault && i < additions->len; i++)
        drop_head(self);
    /* A reader may have met damage meanwhile. */
    if (attempted && (self->fault != DATABASE_REFUSED || before == DATABASE_REFUSED))
        set_fault(self, fault, error);
    self->busy_since = 0;
    self->tried = true;
    self->readable = self->connected || (self->readable && self->fault == DATABASE_REFUSED);
    g_cond_broadcast(&self->progress);
}

static void *run(void *data)
{
    fv_history *self = data;
    g_mutex_lock(&self->lock);
    for (bool last = false; !last || (self->queue.length && !self->fault);) {
        last = self->closing;
        do_round(self);
        const bool behind = self->queue.length >= ADDITIONS_A_COMMIT;
        const int64_t rested = g_get_monotonic_time() + (self->fault ? RETRY_GAP
                                                         : behind    ? 0
                                                                     : COMMIT_GAP);
        while (!self->closing && (!self->awaited || self->fault) &&
               g_cond_wait_until(
                   &self->work, &self->lock,
                   self->queue.length || self->fault ? rested : MAX(rested, self->next_pruning)))
            continue;
    }
    g_mutex_unlock(&self->lock);
    database_close(&self->database);
    return NULL;
}

static fv_history *find_store(const char *folder)
{
    for (GSList *link = stores; link; link = link->next) {
        fv_history *store = link->data;
        if (folder ? strcmp(store->folder, folder) == 0 : store_is_served(store))
            return store;
    }
    return NULL;
}

/* One name for a folder, however it is reached. */
static char *resolve_folder(const char *given)
{
    g_autofree char *path =
        given ? g_canonicalize_filename(given, NULL)
              : g_build_filename(g_get_user_state_dir(), "fovea", "serve", "8080", NULL);
    g_mkdir_with_parents(path, 0700);
    char *real = realpath(path, NULL);
    return real ? real : g_steal_pointer(&path);
}

fv_history *store_open(const fv_history_options *options)
{
    g_autoptr(GMutexLocker) all = g_mutex_locker_new(&stores_lock);
    fv_history *self = options->folder ? NULL : find_store(NULL);
    g_autofree char *folder = self ? NULL : resolve_folder(options->folder);
    if (!self && !(self = find_store(folder))) {
        self = g_new0(fv_history, 1);
        self->folder = g_steal_pointer(&folder);
        self->max_age = self->max_bytes = NAN;
        self->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        stores = g_slist_prepend(stores, self);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!self->served && !options->batch) {
        self->max_age = isnan(options->max_age) ? self->max_age : options->max_age;
        self->max_bytes =
            isnan(options->max_megabytes) ? self->max_bytes : options->max_megabytes * 1e6;
        self->prunes = true;
    }
    self->served |= options->serves;
    if (self->users++ == 0) {
        self->busy_since = g_get_monotonic_time();
        self->thread = g_thread_new("history", run, self);
    }
    return self;
}

void store_close(fv_history *self)
{
    if (!self)
        return;
    g_autoptr(GMutexLocker) all = g_mutex_locker_new(&stores_lock);
    if (--self->users > 0)
        return;
    stores = g_slist_remove(stores, self);
    g_mutex_lock(&self->lock);
    self->closing = true;
    g_cond_signal(&self->work);
    g_mutex_unlock(&self->lock);
    g_thread_join(self->thread);
    while (self->queue.head) {
        self->lost += ((struct addition *)self->queue.head->data)->is_event;
        drop_head(self);
    }
    if (self->lost)
        fv_log(FV_LOG_WARNING, "history in %s lacks %" G_GINT64_FORMAT " events of this run",
               self->folder, self->lost);
    g_hash_table_unref(self->inputs);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->work);
    g_cond_clear(&self->progress);
    g_free(self->error);
    g_free(self->file_error);
    g_free(self->folder);
    g_free(self);
}

bool store_is_served(fv_history *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->served;
}

const char *store_folder(const fv_history *self)
{
    return self->folder;
}

int64_t store_add(fv_history *self, struct addition *addition)
{
    const size_t size = addition_size(addition);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->queue_bytes + size > (addition->is_precious ? MAX_PRECIOUS_BYTES : MAX_HELD_BYTES)) {
        if (addition->is_event && self->lost++ == 0)
            fv_log(FV_LOG_WARNING, "history in %s can hold no more events, and leaves some out",
                   self->folder);
        addition_free(addition);
        return self->last_ticket;
    }
    if (addition->keys[KEY_STREAM])
        addition->input = g_strdup(g_hash_table_lookup(self->inputs, addition->keys[KEY_STREAM]));
    addition->ticket = ++self->last_ticket;
    self->queue_bytes += size;
    g_queue_push_tail(&self->queue, addition);
    if (self->queue.length == 1)
        g_cond_signal(&self->work);
    return self->last_ticket;
}

void store_begin_run(fv_history *self, const char *stream, const char *input)
{
    g_mutex_lock(&self->lock);
    g_hash_table_insert(self->inputs, g_utf8_make_valid(stream, -1), g_strdup(input));
    g_mutex_unlock(&self->lock);
    if (input)
        store_add(self, addition_of_rerun(stream));
}

static bool is_stalled(const fv_history *self)
{
    return self->busy_since && g_get_monotonic_time() - self->busy_since > STALL;
}

static void await_progress(fv_history *self)
{
    g_cond_wait_until(&self->progress, &self->lock, g_get_monotonic_time() + COMMIT_GAP);
}

void store_await_commit(fv_history *self, int64_t ticket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->committed_ticket < ticket && !self->fault && !is_stalled(self))
        await_progress(self);
}

static bool has_given_up(const fv_history *self)
{
    return self->fault == DATABASE_BUSY ? g_get_monotonic_time() - self->fault_since > LOCK_PATIENCE
                                        : self->fault != DATABASE_SOUND;
}

fv_status store_flush(fv_history *self, size_t backlog)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while ((!self->tried || self->queue.length > backlog) && !has_given_up(self)) {
        self->awaited = true;
        g_cond_signal(&self->work);
        await_progress(self);
    }
    return has_given_up(self) ? fv_fail(FV_FAILED, "%s: %s", self->folder, self->error) : FV_OK;
}

char *store_fault(fv_history *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->tried && !is_stalled(self))
        await_progress(self);
    if (self->fault)
        return g_strdup(self->error);
    if (is_stalled(self))
        return g_strdup("the data folder's disk is slow to answer");
    return g_get_monotonic_time() < self->file_error_until ? g_strdup(self->file_error) : NULL;
}

fv_status store_name_file(fv_history *self, const char *extension, char **path)
{
    g_mutex_lock(&self->lock);
    const bool failing = has_given_up(self);
    g_mutex_unlock(&self->lock);
    if (failing)
        return fv_fail(FV_FAILED, "the database cannot be written");
    /* What is left is for events, which are far smaller. */
    if (disk_reserve_left(self->folder) < 0.25)
        return fv_fail(FV_FAILED, "the data folder's disk is nearly full; free some space");
    *path = media_new_path(self->folder, extension);
    return *path ? FV_OK : fv_fail(FV_FAILED, "cannot make their folder: %s", g_strerror(errno));
}

void store_report_file(fv_history *self, const char *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const int64_t now = g_get_monotonic_time();
    if (error && !self->fault && now >= self->file_error_until)
        fv_log(FV_LOG_ERROR, "history in %s lacks a snapshot or clip: %s", self->folder, error);
    self->file_error_until = error ? now + FILE_FAULT_LIFE : 0;
    if (!error)
        return;
    GString *text = g_string_new(error);
    g_string_replace(text, self->folder, ".", 0);
    g_free(self->file_error);
    self->file_error =
        g_string_free(g_string_prepend(text, "snapshots and clips are not being kept: "), FALSE);
}

json_t *store_describe(fv_history *self)
{
    g_autofree char *fault = store_fault(self);
    g_autofree char *error = fault ? g_utf8_make_valid(fault, -1) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return json_pack("{ss* sI}", "error", error, "lost", (json_int_t)self->lost);
}

void store_begin_reading(fv_history *self, struct database *database)
{
    g_autofree char *error = store_fault(self);
    g_mutex_lock(&self->lock);
    const bool readable = self->readable;
    g_mutex_unlock(&self->lock);
    *database = (struct database){0};
    if (readable)
        database_open(database, self->folder, false);
    else
        database_fail(database, DATABASE_FAILING, "%s", error ? error : "it is being opened");
    database_script(database, "BEGIN");
}

fv_status store_end_reading(fv_history *self, struct database *database)
{
    g_mutex_lock(&self->lock);
    if (database->fault == DATABASE_REFUSED && self->fault != DATABASE_REFUSED) {
        set_fault(self, database->fault, database->error);
        g_cond_signal(&self->work);
    }
    g_mutex_unlock(&self->lock);
    const fv_status status = database->fault ? fv_fail(FV_FAILED, "%s", database->error) : FV_OK;
    database_close(database);
    return status;
}
