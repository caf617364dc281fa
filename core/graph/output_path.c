#include "graph/output_path.h"

#include <fovea/source.h>

#include "base/properties.h"
#include "graph/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const fv_path_fields[] = {"{frame}", "{stem}", "{utc}", "{event}", NULL};

void fv_node_protect_input(fv_node *node, const char *path)
{
    if (node->pipeline)
        fv_file_guard_protect(node->pipeline->files, path);
}

bool fv_output_path_varies(const char *pattern)
{
    for (const char *const *field = fv_path_fields; *field; field++) {
        if (strstr(pattern, *field))
            return true;
    }
    return false;
}

static bool exists(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0;
}

static char *format_utc(int64_t milliseconds)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autofree char *seconds = g_date_time_format(moment, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s.%03dZ", seconds, (int)(milliseconds % 1000));
}

/* A free name beside `path`, with a time before its extension. */
static char *dated_name(const char *path, int64_t milliseconds)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : "";
    const int length = (int)(strlen(path) - strlen(extension));
    for (;; milliseconds++) {
        g_autofree char *time = format_utc(milliseconds);
        g_autofree char *dated = g_strdup_printf("%.*s-%s%s", length, path, time, extension);
        if (!exists(dated))
            return g_steal_pointer(&dated);
    }
}

static char *stem_of_source(const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const char *source = frame->source;
    if (!source || fv_is_url(source))
        return g_strdup(frame->stream);
    g_autofree char *name = g_path_get_basename(source);
    char *dot = strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    const int32_t page = fv_packet_page(packet);
    return page > 1 ? g_strdup_printf("%s-page%d", name, page) : g_steal_pointer(&name);
}

static char *field_value(const fv_node *node, const char *field, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (strcmp(field, "{frame}") == 0)
        return g_strdup_printf("%06" G_GINT64_FORMAT, frame->index);
    if (strcmp(field, "{stem}") == 0)
        return stem_of_source(packet);
    if (strcmp(field, "{utc}") == 0)
        return format_utc(node->paths.last_utc);
    const fv_event *event = fv_node_find_event(node, packet);
    return g_strdup(!event ? "none" : event->name ? event->name : event->type);
}

/* Fills in the `wanted` fields. Each stays one part of the path, and is not searched again. */
static char *fill_in(const fv_node *node, const char *pattern, const char *const *wanted,
                     const fv_packet *packet)
{
    GString *path = g_string_new(NULL);
    while (*pattern) {
        const char *const *field = wanted;
        while (*field && !g_str_has_prefix(pattern, *field))
            field++;
        if (!*field) {
            g_string_append_c(path, *pattern++);
            continue;
        }
        g_autofree char *value = g_strdelimit(field_value(node, *field, packet), "/", '_');
        g_string_append(path, strspn(value, ".") == strlen(value) ? "_" : value);
        pattern += strlen(*field);
    }
    return g_string_free(path, FALSE);
}

static int64_t utc_of(const fv_packet *packet)
{
    return packet->frame.utc > 0 ? (int64_t)(packet->frame.utc * 1000) : g_get_real_time() / 1000;
}

/* Frames that come faster than one a millisecond run ahead of the clock, into the names that the
 * next run will want. */
static char *fill_in_utc(fv_node *node, const char *pattern, const fv_packet *packet)
{
    const int64_t now = utc_of(packet);
    for (;;) {
        node->paths.last_utc = MAX(now, node->paths.last_utc + 1);
        g_autofree char *path = fill_in(node, pattern, fv_path_fields, packet);
        if (!exists(path))
            return g_steal_pointer(&path);
    }
}

/* A camera's frames are numbered from 0 in each run. */
static char *fill_in_live_frame(fv_node *node, const char *pattern, const fv_packet *packet)
{
    struct fv_path_memory *paths = &node->paths;
    g_autofree char *wanted = fill_in(node, pattern, fv_path_fields, packet);
    if (g_strcmp0(wanted, paths->wanted) != 0) {
        g_free(paths->granted);
        g_free(paths->wanted);
        paths->granted = exists(wanted) ? dated_name(wanted, utc_of(packet)) : g_strdup(wanted);
        paths->wanted = g_steal_pointer(&wanted);
    }
    return g_strdup(paths->granted);
}

static char *choose_name(fv_node *node, const char *pattern, const fv_packet *packet)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (strstr(pattern, "{utc}"))
        return fill_in_utc(node, pattern, packet);
    if ((node->on_live_stream || node->keeps_outputs) && strstr(pattern, "{frame}"))
        return fill_in_live_frame(node, pattern, packet);
    return fill_in(node, pattern, fv_path_fields, packet);
}

/* Whether two writers meet on a {stem} shows only once the sources' names are known. */
static fv_status claim_stem(fv_node *node, const char *pattern, const fv_packet *packet)
{
    g_autofree char *path = fill_in(node, pattern, FV_CHOICES("{stem}"), packet);
    const fv_step *owner = fv_file_guard_claim(node->pipeline->files, path, node->step);
    /* By name, since a node's step is another one after a swap. */
    if (strcmp(owner->stream, node->stream) != 0 || strcmp(owner->name, node->step->name) != 0)
        return fv_fail(FV_INVALID, "'%s' is also written by stream '%s'; put ${stream} in the path",
                       path, owner->stream);
    return FV_OK;
}

static char *redirected(const fv_node *node, const char *path)
{
    if (!node->resume.part_folder || strcmp(path, "/dev/null") == 0)
        return g_strdup(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_strconcat(node->resume.part_folder, absolute, NULL);
}

static fv_status rotate_locked(fv_node *node, const char *path, const struct stat *old)
{
    const int64_t written = old->st_mtim.tv_sec * 1000 + old->st_mtim.tv_nsec / 1000000;
    g_autofree char *dated = dated_name(path, written);
    if (rename(path, dated) != 0)
        return fv_fail(FV_FAILED, "cannot rename %s: %s", path, g_strerror(errno));
    fv_node_log(node, FV_LOG_INFO, "the earlier %s is kept as %s", path, dated);
    /* So that the writer's file is no more open to others than the one before it. */
    const int fresh = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, old->st_mode & 0777);
    if (fresh < 0)
        return fv_fail(FV_FAILED, "cannot write to %s: %s", path, g_strerror(errno));
    if (fchown(fresh, (uid_t)-1, old->st_gid) != 0)
        fchmod(fresh, old->st_mode & 0700);
    close(fresh);
    return FV_OK;
}

fv_status fv_node_rotate_output(fv_node *node, const char *path)
{
    struct stat old;
    g_autofree char *real = realpath(path, NULL);
    if (!real || stat(real, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return FV_OK;
    const int file = open(real, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return fv_fail(FV_FAILED, "cannot write to %s: %s", path, g_strerror(errno));
    const bool taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const fv_status status =
        taken ? fv_fail(FV_INVALID, "another run is writing %s; stop it, or write elsewhere", path)
              : rotate_locked(node, g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? real : path, &old);
    close(file);
    return status;
}

bool fv_step_appends(const fv_step *step)
{
    for (size_t i = 0; step->state && i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (property->type == FV_TYPE_BOOL && strcmp(property->name, "append") == 0)
            return FV_FIELD(bool, step->state, property);
    }
    return false;
}

/* True once for each path of a live stream's writer that would replace its earlier results: one
 * that says so, or one that core has started again and knows nothing of. Of a served file's, any.
 */
static bool needs_rotation(fv_node *node, const char *pattern, const char *path)
{
    const uint32_t flags = node->step->plugin->flags;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    const bool replaces =
        node->on_live_stream
            ? !(flags & FV_RESUMABLE) && ((flags & FV_REPEATABLE) || node->started_before)
            : node->keeps_outputs && !fv_step_appends(node->step);
    return replaces && !strstr(pattern, "{frame}") && !strstr(pattern, "{utc}") &&
           strcmp(path, "-") != 0 && g_hash_table_add(node->paths.rotated, g_strdup(path));
}

fv_status fv_node_output_path(fv_node *node, const char *pattern, const fv_packet *packet,
                              char **path)
{
    *path = NULL;
    if (!packet && fv_output_path_varies(pattern))
        return fv_fail(FV_INVALID, "'%s' can only be filled in for a packet", pattern);
    if (!node->pipeline)
        return fv_fail(FV_INVALID, "paths are filled in only once the step has started");
    if (strstr(pattern, "{stem}"))
        FV_TRY(claim_stem(node, pattern, packet));
    g_autofree char *filled = choose_name(node, pattern, packet);
    if (strcmp(filled, "-") != 0 && fv_file_guard_forbids(node->pipeline->files, filled))
        return fv_fail(FV_INVALID, "'%s' is an input, and is not replaced; write somewhere else",
                       filled);
    g_autofree char *placed = redirected(node, filled);
    g_autofree char *folder = g_path_get_dirname(placed);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_FAILED, "cannot make the folder '%s': %s", folder, g_strerror(errno));
    if (needs_rotation(node, pattern, placed))
        FV_TRY(fv_node_rotate_output(node, placed));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->resume.folders) {
        g_hash_table_add(node->resume.folders, g_steal_pointer(&folder));
        g_free(node->resume.latest);
        node->resume.latest = g_strdup(placed);
    }
    *path = g_steal_pointer(&placed);
    return FV_OK;
}
