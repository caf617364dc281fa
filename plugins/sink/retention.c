#include "sink/retention.h"

#include "common/clock.h"
#include "sink/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    UNFINISHED = -1,  /* as a size */
    SPARE_LINES = 64, /* of the list, before those of deleted files are worth clearing out */
};

/* One line of the list. A later line about the same file takes the place of an earlier one. */
struct entry {
    int64_t size;
    int64_t stamp; /* nanoseconds since 1970 when it was last written; if unfinished, created */
    char *name;    /* from the retention's folder, so that the folder can be moved */
};

struct retention {
    fv_node *node;
    double max_age, max_bytes;
    char *folder, *list;
    GQueue entries;      /* oldest first */
    GHashTable *by_name; /* their links */
    int64_t bytes;       /* of the finished ones */
    guint lines;         /* in the list */
    double tidied;       /* on the clock */
};

fv_status retention_check_path(fv_node *node, const char *pattern)
{
    if (strstr(pattern, "{utc}") || strstr(pattern, "{frame}"))
        return FV_OK;
    return fv_node_reject(node, "path",
                          "each file needs a name of its own; put {utc} or {frame} in the path");
}

/* False unless it is a plain file. */
static bool examine(const struct retention *self, const char *name, bool finished,
                    struct entry *found)
{
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    struct statx file;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &file) != 0 ||
        !S_ISREG(file.stx_mode))
        return false;
    const struct statx_timestamp time = finished ? file.stx_mtime : file.stx_btime;
    *found = (struct entry){finished ? (int64_t)file.stx_size : UNFINISHED,
                            time.tv_sec * 1000000000 + time.tv_nsec, (char *)name};
    return true;
}

static bool is_unchanged(const struct retention *self, const struct entry *entry)
{
    struct entry now;
    return examine(self, entry->name, entry->size != UNFINISHED, &now) && now.size == entry->size &&
           now.stamp == entry->stamp;
}

static void forget(struct retention *self, GList *link)
{
    g_autofree struct entry *entry = link->data;
    self->bytes -= MAX(entry->size, 0);
    g_hash_table_remove(self->by_name, entry->name);
    g_queue_delete_link(&self->entries, link);
    g_free(entry->name);
}

static const struct entry *remember(struct retention *self, struct entry given)
{
    struct entry *entry = g_memdup2(&given, sizeof given);
    entry->name = g_strdup(given.name);
    GList *earlier = g_hash_table_lookup(self->by_name, entry->name);
    if (earlier)
        forget(self, earlier);
    g_queue_push_tail(&self->entries, entry);
    g_hash_table_insert(self->by_name, entry->name, self->entries.tail);
    self->bytes += MAX(entry->size, 0);
    return entry;
}

static void append_line(void *data, void *text)
{
    const struct entry *entry = data;
    g_autofree char *name = g_strescape(entry->name, NULL);
    g_string_append_printf(text, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s\n", entry->size,
                           entry->stamp, name);
}

static fv_status rewrite_list(struct retention *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_queue_foreach(&self->entries, append_line, text);
    self->lines = self->entries.length;
    return whole_file_save(self->list, text->str, text->len, true);
}

/* Notes the file as it is now. */
static fv_status record(struct retention *self, const char *name, bool finished)
{
    struct entry found;
    if (!examine(self, name, finished, &found))
        return FV_OK;
    g_autoptr(GString) line = g_string_new(NULL);
    append_line((void *)remember(self, found), line);
    /* A run's first line fixes whatever a crash left at the list's end. */
    if (self->lines == 0 || ++self->lines > 3 * self->entries.length + SPARE_LINES)
        return rewrite_list(self);
    FILE *list = fopen(self->list, "ae");
    const bool written = list && fputs(line->str, list) >= 0;
    if (!list || fclose(list) != 0 || !written)
        return fv_fail(FV_FAILED, "can't write %s: %s", self->list, g_strerror(errno));
    return FV_OK;
}

static void read_line(struct retention *self, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (g_strv_length(words) < 3)
        return;
    g_autofree char *name = g_strcompress(words[2]);
    g_autofree char *path = g_canonicalize_filename(name, self->folder);
    if (g_str_has_prefix(path, self->folder))
        remember(self, (struct entry){g_ascii_strtoll(words[0], NULL, 10),
                                      g_ascii_strtoll(words[1], NULL, 10), name});
}

static void read_list(struct retention *self)
{
    g_autofree char *text = NULL;
    char *rest = g_file_get_contents(self->list, &text, NULL, NULL) ? text : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        read_line(self, line);

    /* A crash leaves the last file unfinished. It is as complete as it will be. */
    GList *last = self->entries.tail;
    const struct entry *entry = last ? last->data : NULL;
    struct entry found;
    if (entry && entry->size == UNFINISHED && is_unchanged(self, entry) &&
        examine(self, entry->name, true, &found))
        remember(self, found);
    else if (entry && entry->size == UNFINISHED)
        forget(self, last);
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
    if (max_age <= 0 && max_megabytes <= 0)
        return NULL;
    struct retention *self = g_new(struct retention, 1);
    *self = (struct retention){.node = node,
                               .max_age = max_age,
                               .max_bytes = max_megabytes * 1e6,
                               .folder = fixed_folder(pattern),
                               .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    /* Other steps may write to the same folder, each with a list of its own. */
    g_autofree char *name = name_within(self, pattern);
    g_autofree char *owner = g_strconcat(fv_node_stream(node), "\n", name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner, -1);
    self->list = g_strdup_printf("%s.fovea-%.12s", self->folder, digest);
    read_list(self);
    return self;
}

void retention_free(struct retention *self)
{
    if (!self)
        return;
    while (self->entries.head)
        forget(self, self->entries.head);
    g_hash_table_unref(self->by_name);
    g_free(self->folder);
    g_free(self->list);
    g_free(self);
}

static void delete_file(const struct retention *self, const struct entry *entry)
{
    if (!is_unchanged(self, entry))
        return;
    g_autofree char *path = g_build_filename(self->folder, entry->name, NULL);
    if (unlink(path) != 0)
        fv_node_log(self->node, FV_LOG_WARNING, "can't delete %s: %s", path, g_strerror(errno));
    /* A folder that a field named goes with its last file. */
    for (char *slash; (slash = strrchr(path, '/')) >= path + strlen(self->folder);) {
        *slash = '\0';
        rmdir(path);
    }
}

static void apply_limits(struct retention *self)
{
    self->tidied = clock_now();
    const struct entry *newest = g_queue_peek_tail(&self->entries);
    struct entry growing = {0};
    if (newest && newest->size == UNFINISHED)
        examine(self, newest->name, true, &growing);

    const double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    for (const struct entry *oldest; (oldest = g_queue_peek_head(&self->entries));) {
        const bool old = self->max_age > 0 && now - (double)oldest->stamp / 1e9 > self->max_age;
        const bool full =
            self->max_bytes > 0 && (double)(self->bytes + growing.size) > self->max_bytes;
        if (oldest == newest ? !old || oldest->size == UNFINISHED : !old && !full)
            break;
        delete_file(self, oldest);
        forget(self, self->entries.head);
    }
}

void retention_tidy(struct retention *self)
{
    if (self && clock_now() >= self->tidied + 1)
        apply_limits(self);
}

fv_status retention_begin_file(struct retention *self, const char *path)
{
    if (!self)
        return FV_OK;
    g_autofree char *name = name_within(self, path);
    return record(self, name, false);
}

fv_status retention_end_file(struct retention *self)
{
    const struct entry *newest = self ? g_queue_peek_tail(&self->entries) : NULL;
    if (!newest || newest->size != UNFINISHED)
        return FV_OK;
    FV_TRY(record(self, newest->name, true));
    apply_limits(self);
    return FV_OK;
}
