#include "sink/outbox.h"

#include <fovea-private/state.h>
#include <fovea/notify.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FOLDERS = 16, /* runs of one step at once */
    NUMBER_DIGITS = 19,
    ABANDONED_DAYS = 30,
};

struct outbox {
    fv_node *node;
    struct publisher *publisher;
    char *prefix;
    char *folder; /* NULL until it has one */
    int lock;
    int64_t last_number;
    bool warned;
};

static char *folder_path(const struct outbox *self, int number)
{
    return g_strdup_printf("%s-%d.outbox", self->prefix, number);
}

/* A descriptor, or -1. */
static int lock_folder(const char *folder)
{
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    close(lock);
    errno = EWOULDBLOCK;
    return -1;
}

/* Only its owner may look: it holds pictures of people. */
static bool take_folder(struct outbox *self)
{
    if (self->folder)
        return g_mkdir_with_parents(self->folder, 0700) == 0;
    for (int number = 1; number <= MAX_FOLDERS; number++) {
        g_autofree char *folder = folder_path(self, number);
        if (g_mkdir_with_parents(folder, 0700) != 0)
            return false;
        if ((self->lock = lock_folder(folder)) >= 0) {
            self->folder = g_steal_pointer(&folder);
            return true;
        }
    }
    return false;
}

static size_t size_of(const char *folder)
{
    size_t bytes = 0;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat file;
        bytes += stat(path, &file) == 0 ? (size_t)file.st_size : 0;
    }
    return bytes;
}

/* Unless a run holds it, or the two together have more than `max_bytes`. */
static void adopt(const struct outbox *self, const char *folder, size_t max_bytes)
{
    const int lock = lock_folder(folder);
    if (lock < 0)
        return;
    if (size_of(self->folder) + size_of(folder) <= max_bytes) {
        g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
        for (const char *name; files && (name = g_dir_read_name(files));)
            renameat(lock, name, self->lock, name);
        rmdir(folder);
    }
    close(lock);
}

static void adopt_matching(const struct outbox *self, const char *pattern, size_t max_bytes)
{
    g_autofree char *parent = g_path_get_dirname(self->folder);
    g_autoptr(GDir) folders = g_dir_open(parent, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (g_pattern_match_simple(pattern, name))
            adopt(self, folder, max_bytes);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void post_leftovers(struct outbox *self)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) files = g_dir_open(self->folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        if (strspn(name, "0123456789") != NUMBER_DIGITS)
            continue;
        if (strcmp(name + NUMBER_DIGITS, ".json") == 0)
            g_ptr_array_add(names, g_strdup(name));
        else /* half written */
            unlinkat(self->lock, name, 0);
    }
    g_ptr_array_sort(names, by_name);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        struct stat file;
        if (fstatat(self->lock, name, &file, 0) != 0)
            continue;
        self->last_number = MIN(g_ascii_strtoll(name, NULL, 10), G_MAXINT64 / 2);
        publisher_post(self->publisher,
                       (struct message){.path = g_build_filename(self->folder, name, NULL),
                                        .size = (size_t)file.st_size},
                       false);
    }
}

struct outbox *outbox_open(fv_node *node, struct publisher *publisher, const char *receiver,
                           const char *others, size_t max_bytes)
{
    g_autofree char *own = fv_node_state_prefix(node);
    g_autofree char *peers = g_compute_checksum_for_string(G_CHECKSUM_SHA256, others, -1);
    g_autofree char *step = g_strdup_printf("%s%.8s", own, peers);
    g_autofree char *route = g_strconcat(fv_node_stream(node), "\n", receiver, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, route, -1);
    struct outbox *self = g_new(struct outbox, 1);
    *self = (struct outbox){.node = node,
                            .publisher = publisher,
                            .prefix = g_strdup_printf("%s-%.12s", step, digest),
                            .lock = -1};
    if (!take_folder(self))
        return self;
    g_autofree char *same_step = g_strdup_printf("%s-*.outbox", strrchr(step, '/') + 1);
    g_autofree char *same_route = g_strdup_printf("*-%.12s-*.outbox", digest);
    adopt_matching(self, same_step, SIZE_MAX);
    /* Its own run may yet come for it, so it is not taken only to be dropped. */
    adopt_matching(self, same_route, max_bytes);
    fv_state_delete_folders("*.outbox", ABANDONED_DAYS);
    post_leftovers(self);
    return self;
}

/* Names follow the clock, so that two folders merge in order; but not when it is set back. */
static fv_status write_file(struct outbox *self, const char *text, char **path)
{
    if (!take_folder(self))
        return fv_fail(FV_FAILED, "%s-1.outbox: %s", self->prefix, g_strerror(errno));
    self->last_number = MAX(self->last_number + 1, g_get_real_time());
    g_autofree char *wanted = g_strdup_printf("%s/%0*" G_GINT64_FORMAT ".json", self->folder,
                                              NUMBER_DIGITS, self->last_number);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(wanted, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &error))
        return fv_fail(FV_FAILED, "%s", error->message);
    *path = g_steal_pointer(&wanted);
    return FV_OK;
}

void outbox_post(struct outbox *self, char *text, bool may_wait)
{
    struct message message = {.size = strlen(text)};
    const bool written = write_file(self, text, &message.path) == FV_OK;
    if (!written && !self->warned)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "its queue is in memory, where a restart would lose it: %s",
                    fv_error_message());
    self->warned = !written;
    if (written)
        g_free(text);
    else
        message.data = text;
    publisher_post(self->publisher, message, may_wait);
}

void outbox_close(struct outbox *self)
{
    if (!self)
        return;
    if (self->folder) {
        rmdir(self->folder); /* if it is empty */
        close(self->lock);
    }
    g_free(self->folder);
    g_free(self->prefix);
    g_free(self);
}
