#include "sink/retention.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/grace.h"
#include "sink/retention_list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL_SHARE 0.02 /* of the disk's reserve: a step that takes less is not what fills it */

enum {
    FILES_AT_ONCE = 1000, /* before the writer gets its turn */
};

struct retention {
    fv_node *node;
    double max_age, max_bytes;
    bool spares_disk;
    char *grace_mark; /* a file whose time is `grace.since`; NULL for a job on files */
    char *folder;
    /* A file grows, and others get old, while a step with `when` or no camera is not called. */
    GThread *timer;

    GMutex lock; /* guards the rest */
    GCond freed;
    bool freeing;
    struct retention_list list;
    int64_t growing_bytes; /* of the unfinished file, as it was last seen */
    int64_t owed_bytes;    /* written less deleted, since the disk has been nearly full */
    struct grace grace;
    bool told_of_disk, told_of_grace;
};

bool retention_suits(const char *pattern)
{
    return strstr(pattern, "{utc}") || strstr(pattern, "{frame}");
}

fv_status retention_check_path(fv_node *node, const char *pattern)
{
    if (retention_suits(pattern))
        return FV_OK;
    return fv_node_reject(node, "path",
                          "each file needs a name of its own; put {utc} or {frame} in the path");
}

static bool spares_disk(fv_node *node, double max_megabytes)
{
    return fv_node_is_live(node) && (max_megabytes > 0 || !fv_node_has(node, "max_megabytes"));
}

fv_status retention_check_room(fv_node *node, const char *path, bool if_large, double *checked)
{
    if (clock_now() < *checked + 1 || !spares_disk(node, 0))
        return FV_OK;
    *checked = clock_now();
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    g_autofree char *folder = g_path_get_dirname(path);
    const struct disk disk = disk_at(exists ? path : folder);
    if (disk.free >= disk.reserve / 2 || (exists && !S_ISREG(about.st_mode)) ||
        (if_large && (!exists || (double)about.st_size < disk.reserve * SMALL_SHARE)))
        return FV_OK;
    return fv_fail(FV_FAILED,
                   "the disk of %s is nearly full; free some space, or have old files deleted "
                   "with `max_megabytes`",
                   path);
}

/* False unless it is a plain file in the folder. */
static bool examine(const struct retention *self, const char *name, bool finished,
                    struct listed_file *found)
{
    g_autofree char *path = g_canonicalize_filename(name, self->folder);
    struct statx file;
    if (!g_str_has_prefix(path, self->folder) ||
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &file) != 0 ||
        !S_ISREG(file.stx_mode))
        return false;
    const struct statx_timestamp time = finished ? file.stx_mtime : file.stx_btime;
    *found = (struct listed_file){finished ? (int64_t)file.stx_size : UNFINISHED,
                                  time.tv_sec * 1000000000 + time.tv_nsec, (char *)name};
    return true;
}

static bool is_unchanged(const struct retention *self, const struct listed_file *file)
{
    struct listed_file now;
    return examine(self, file->name, file->size != UNFINISHED, &now) && now.size == file->size &&
           now.stamp == file->stamp;
}

static bool has_unfinished_file(const struct retention *self)
{
    return self->list.newest.name && self->list.newest.size == UNFINISHED;
}

static void delete_file(struct retention *self, const struct listed_file *file)
{
    if (!is_unchanged(self, file))
        return;
    g_autofree char *path = g_canonicalize_filename(file->name, self->folder);
    if (unlink(path) != 0)
        fv_node_log(self->node, FV_LOG_WARNING, "can't delete %s: %s", path, g_strerror(errno));
    self->owed_bytes -= file->size;
    /* A folder that a field named goes with its last file. */
    for (char *slash; (slash = strrchr(path, '/')) >= path + strlen(self->folder);) {
        *slash = '\0';
        rmdir(path);
    }
}

/* It frees only as much as it writes, so a disk that something else fills costs it nothing. */
static bool must_make_room(struct retention *self, struct disk disk)
{
    if (disk.free >= disk.reserve || (double)self->list.bytes < disk.reserve * SMALL_SHARE)
        self->owed_bytes = 0;
    if (self->owed_bytes > 0 && !self->told_of_disk)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "the disk of %s is nearly full, so its oldest files make room for new ones; "
                    "`max_megabytes: 0` keeps them all",
                    self->folder);
    self->told_of_disk |= self->owed_bytes > 0;
    return self->owed_bytes > 0;
}

static bool is_expired(const struct retention *self, const struct listed_file *file, double time)
{
    return file && self->max_age > 0 && time - (double)file->stamp / 1e9 > self->max_age;
}

static bool must_wait(struct retention *self, double now)
{
    if (!self->grace_mark)
        return false;
    bool is_newest;
    const struct listed_file *oldest = retention_list_peek(&self->list, &is_newest);
    const double since = self->grace.since;
    const bool waits = grace_holds(&self->grace, is_expired(self, oldest, now - GRACE_SECONDS),
                                   is_newest ? 0 : (double)self->list.bytes, self->max_bytes, now);
    if (self->grace.since != since && self->grace.since)
        g_file_set_contents(self->grace_mark, "", 0, NULL);
    else if (self->grace.since != since)
        unlink(self->grace_mark);
    if (waits && !self->told_of_grace)
        fv_node_log(self->node, FV_LOG_WARNING, GRACE_WARNING, self->folder);
    self->told_of_grace = waits;
    return waits;
}

/* The newest file is kept whatever its size. True if there is more to do. */
static bool apply_limits(struct retention *self, int most)
{
    struct listed_file growing;
    if (has_unfinished_file(self) && examine(self, self->list.newest.name, true, &growing)) {
        self->owed_bytes += growing.size - self->growing_bytes;
        self->growing_bytes = growing.size;
    }
    const struct disk disk = self->spares_disk ? disk_at(self->folder) : (struct disk){INFINITY, 1};
    const double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    const bool waits = must_wait(self, now);
    const double max_bytes = fmax(self->max_bytes, self->grace.held_bytes);
    for (; most > 0; most--) {
        bool is_newest;
        const struct listed_file *oldest = retention_list_peek(&self->list, &is_newest);
        const bool old = !waits && is_expired(self, oldest, now);
        const bool full =
            must_make_room(self, disk) ||
            (max_bytes > 0 && (double)(self->list.bytes + self->growing_bytes) > max_bytes);
        if (!old && (!full || !oldest || is_newest))
            return false;
        delete_file(self, oldest);
        retention_list_pop(&self->list);
    }
    return true;
}

static void *keep_time(void *data)
{
    struct retention *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->freeing) {
        const bool more = apply_limits(self, FILES_AT_ONCE);
        g_cond_wait_until(&self->freed, &self->lock,
                          g_get_monotonic_time() + G_USEC_PER_SEC / (more ? 100 : 1));
    }
    return NULL;
}

/* Notes the file as it is now. */
static fv_status record(struct retention *self, const char *name, bool finished)
{
    struct listed_file found;
    const int64_t counted = self->growing_bytes;
    self->growing_bytes = 0;
    if (!examine(self, name, finished, &found))
        return FV_OK;
    self->owed_bytes += finished ? found.size - counted : 0;
    return retention_list_append(&self->list, found);
}

/* The folders before the first field, with a slash at the end. */
static char *fixed_folder(const char *pattern)
{
    g_autofree char *folder = g_path_get_dirname(pattern);
    if (fv_output_path_varies(folder))
        return fixed_folder(folder);
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    return g_build_filename(absolute, "/", NULL);
}

static char *name_within(const struct retention *self, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const bool within = g_str_has_prefix(absolute, self->folder);
    return g_strdup(absolute + (within ? strlen(self->folder) : 0));
}

struct retention *retention_new(fv_node *node, const char *pattern, double max_age,
                                double max_megabytes)
{
    if (max_age <= 0 && max_megabytes <= 0 && !spares_disk(node, max_megabytes))
        return NULL;
    struct retention *self = g_new(struct retention, 1);
    *self = (struct retention){.node = node,
                               .max_age = max_age,
                               .max_bytes = max_megabytes * 1e6,
                               .spares_disk = spares_disk(node, max_megabytes),
                               .folder = fixed_folder(pattern)};
    /* Other steps may write to the same folder, each with a list of its own. */
    g_autofree char *name = name_within(self, pattern);
    g_autofree char *owner = g_strconcat(fv_node_stream(node), "\n", name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner, -1);
    retention_list_open(&self->list, g_strdup_printf("%s.fovea-%.12s", self->folder, digest));
    struct stat mark;
    self->grace_mark =
        fv_node_is_live(node) ? g_strconcat(self->list.path, ".waiting", NULL) : NULL;
    if (self->grace_mark && stat(self->grace_mark, &mark) == 0)
        self->grace.since = (double)mark.st_mtime;

    /* A crash leaves the last file unfinished. It is as complete as it will be. */
    if (has_unfinished_file(self) && is_unchanged(self, &self->list.newest) &&
        record(self, self->list.newest.name, true) != FV_OK)
        fv_node_log(node, FV_LOG_WARNING, "%s", fv_error_message());
    g_clear_pointer(&self->list.newest.name, g_free);
    self->timer = g_thread_new("retention", keep_time, self);
    return self;
}

void retention_free(struct retention *self)
{
    if (!self)
        return;
    g_mutex_lock(&self->lock);
    self->freeing = true;
    g_cond_signal(&self->freed);
    g_mutex_unlock(&self->lock);
    g_thread_join(self->timer);
    retention_list_clear(&self->list);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->freed);
    g_free(self->grace_mark);
    g_free(self->folder);
    g_free(self);
}

static fv_status finish(struct retention *self, const char *name)
{
    FV_TRY(record(self, name, true));
    apply_limits(self, fv_node_is_live(self->node) ? FILES_AT_ONCE : G_MAXINT);
    return FV_OK;
}

fv_status retention_begin_file(struct retention *self, const char *path)
{
    if (!self)
        return FV_OK;
    g_autofree char *name = name_within(self, path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return record(self, name, false);
}

fv_status retention_end_file(struct retention *self)
{
    if (!self)
        return FV_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return has_unfinished_file(self) ? finish(self, self->list.newest.name) : FV_OK;
}

fv_status retention_add_file(struct retention *self, const char *path)
{
    if (!self)
        return FV_OK;
    g_autofree char *name = name_within(self, path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return finish(self, name);
}
