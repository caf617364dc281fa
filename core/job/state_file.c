#include "job/state_file.h"

#include "job/journal.h"

#include <fovea-private/state.h>
#include <fovea/notify.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIGNATURE "fovea-state 1\n"

struct fv_state_file {
    const fv_node *node;
    char *folder, *digest;

    GMutex lock;
    char *path;
    int file; /* -1 until it is needed */
    bool told;
};

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_source(GChecksum *checksum, const fv_step *source, fv_property_type type)
{
    g_autoptr(GPtrArray) values = fv_step_paths(source, type);
    for (guint i = 0; i < values->len; i++) {
        /* Less its login, which may change. */
        const char *url = values->pdata[i];
        const char *login = strrchr(url, '@'), *scheme = strstr(url, "://");
        add_text(checksum, login ? login + 1 : scheme ? scheme + strlen("://") : url);
    }
}

static GChecksum *identify(const fv_node *node, const char *key)
{
    const fv_graph *graph = node->graph;
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(checksum, graph->name);
    add_text(checksum, node->step->name);
    if (key) {
        add_text(checksum, key);
    } else {
        add_source(checksum, graph->steps[0], FV_TYPE_INPUT_PATH);
        add_source(checksum, graph->steps[0], FV_TYPE_LAUNCH);
    }
    return checksum;
}

char *fv_node_state_prefix(const fv_node *node)
{
    g_autoptr(GChecksum) checksum = identify(node, NULL);
    g_autofree char *file = g_canonicalize_filename(node->graph->place.file, NULL);
    add_text(checksum, file);
    return g_strdup_printf("%s/fovea/%.12s", g_get_user_state_dir(),
                           g_checksum_get_string(checksum));
}

const void *fv_node_peer(const fv_node *node, size_t index)
{
    for (size_t i = 0; i < node->graph->step_count; i++) {
        const fv_step *step = node->graph->steps[i];
        if (step != node->step && step->plugin == node->step->plugin && index-- == 0)
            return step->state;
    }
    return NULL;
}

static void delete_folder(const char *path, int days)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    struct stat status;
    const int64_t oldest = (g_get_real_time() - days * G_TIME_SPAN_DAY) / G_USEC_PER_SEC;
    if (fstat(folder, &status) == 0 && status.st_mtime <= oldest &&
        flock(folder, LOCK_EX | LOCK_NB) == 0) {
        size_t count = 0;
        g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
        for (const char *name; files && (name = g_dir_read_name(files));)
            count += unlinkat(folder, name, 0) == 0;
        if (rmdir(path) == 0 && count > 0)
            fv_log(FV_LOG_WARNING, "deleted %s and its %zu files, which no stream would use", path,
                   count);
    }
    close(folder);
}

void fv_state_delete_folders(const char *pattern, int days)
{
    g_autofree char *parent = g_build_filename(g_get_user_state_dir(), "fovea", NULL);
    g_autoptr(GDir) folders = g_dir_open(parent, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        if (g_pattern_match_simple(pattern, name))
            delete_folder(path, days);
    }
}

void fv_node_delete_folders(const fv_node *node)
{
    g_autofree char *prefix = fv_node_state_prefix(node);
    g_autofree char *pattern = g_strconcat(strrchr(prefix, '/') + 1, "*", NULL);
    fv_state_delete_folders(pattern, 0);
}

fv_state_file *fv_state_file_new(const fv_node *node, const char *key, bool is_spool)
{
    const fv_graph *graph = node->graph;
    fv_state_file *self = g_new(fv_state_file, 1);
    *self = (fv_state_file){.node = node, .file = -1};
    g_autoptr(GChecksum) checksum = identify(node, key);

    /* Beside the results, which are on a disk that outlasts a container. */
    g_autoptr(GPtrArray) journals = fv_journal_paths(graph);
    const char *owner = journals->len > 0 ? journals->pdata[0] : graph->place.file;
    const bool beside = journals->len > 0 && !is_spool;
    g_autofree char *name =
        beside ? g_path_get_basename(owner) : g_canonicalize_filename(owner, NULL);
    add_text(checksum, name);
    add_text(checksum, is_spool ? "spool" : "");
    self->folder = beside ? g_path_get_dirname(owner)
                          : g_build_filename(g_get_user_state_dir(), "fovea", NULL);
    self->digest = g_strndup(g_checksum_get_string(checksum), 12);
    return self;
}

static void close_file(fv_state_file *self)
{
    if (self->file >= 0)
        close(self->file);
    self->file = -1;
}

void fv_state_file_free(fv_state_file *self)
{
    if (!self)
        return;
    struct stat file;
    if (fstat(self->file, &file) == 0 && file.st_nlink > 0 && file.st_size == 0)
        unlink(self->path);
    close_file(self);
    g_mutex_clear(&self->lock);
    g_free(self->folder);
    g_free(self->digest);
    g_free(self->path);
    g_free(self);
}

/* Two runs of one stream at once take a file each. */
static bool open_file(fv_state_file *self, bool create)
{
    struct stat file;
    if (fstat(self->file, &file) == 0 && file.st_nlink > 0)
        return true;
    for (int number = 1; !create || g_mkdir_with_parents(self->folder, 0777) == 0; number++) {
        close_file(self);
        g_free(self->path);
        self->path = g_strdup_printf("%s/.%s-%d.fovea-state", self->folder, self->digest, number);
        if ((self->file = open(self->path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600)) < 0)
            return false;
        if (flock(self->file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
    }
    return false;
}

char *fv_state_file_read(fv_state_file *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autofree char *text = NULL;
    if (!open_file(self, false) || !g_file_get_contents(self->path, &text, NULL, NULL) || !*text)
        return NULL;
    const char *line = g_str_has_prefix(text, SIGNATURE) ? text + strlen(SIGNATURE) : "";
    if (strchr(line, '\n'))
        return g_strndup(line, strcspn(line, "\n"));
    fv_node_log(self->node, FV_LOG_WARNING, "%s is damaged, so what it kept is lost", self->path);
    return NULL;
}

/* In place, in one call: a full disk would have no room for a second file to rename. */
bool fv_state_file_write(fv_state_file *self, const char *line)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autofree char *text = line ? g_strconcat(SIGNATURE, line, "\n", NULL) : g_strdup("");
    const ssize_t size = (ssize_t)strlen(text);
    if (!line && !open_file(self, false))
        return true;
    errno = ENOSPC;
    const bool written = open_file(self, true) && pwrite(self->file, text, size, 0) == size &&
                         !ftruncate(self->file, size);
    if (!written && !self->told)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "cannot keep its state in %s: %s; a crash would lose it", self->folder,
                    g_strerror(errno));
    self->told = !written;
    return written;
}
