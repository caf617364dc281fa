#include "sink/line_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_HEADER = 1024,
    PARTS = 8, /* of a limit, after each of which a file is rotated */
};

fv_status line_file_check(fv_node *node, const char *pattern, double max_age, double max_megabytes)
{
    if (max_age <= 0 && max_megabytes <= 0)
        return FV_OK;
    if (strcmp(pattern, "-") == 0)
        return fv_node_reject(node, max_age > 0 ? "max_age" : "max_megabytes",
                              "only files are deleted; give a `path`");
    return fv_output_path_varies(pattern) ? retention_check_path(node, pattern) : FV_OK;
}

fv_status line_file_close(struct line_file *self)
{
    fv_status status = locked_file_finish(&self->file, self->node);
    if (status == FV_OK)
        status = retention_end_file(self->retention);
    g_clear_pointer(&self->retention, retention_free);
    return status;
}

static double now(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

static bool is_due_for_rotation(const struct line_file *self)
{
    return self->retention && !retention_suits(self->pattern) && self->file.path &&
           self->file.is_plain &&
           ((self->max_age > 0 && now() - self->begun > self->max_age / PARTS) ||
            (self->max_megabytes > 0 &&
             (double)self->file.about.st_size > self->max_megabytes * 1e6 / PARTS));
}

/* Renames door.csv to door-20260131T235959.000Z.csv. */
static fv_status rotate(struct line_file *self)
{
    const char *path = self->file.path, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path, *dot = strrchr(name + 1, '.');
    const int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    g_autoptr(GDateTime) moment = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(moment, "%Y%m%dT%H%M%S.%f");
    g_autofree char *rotated = g_strdup_printf("%.*s-%.19sZ%s", stem, path, stamp, path + stem);
    if (g_file_test(rotated, G_FILE_TEST_EXISTS))
        return FV_OK;
    if (rename(path, rotated) != 0)
        return fv_fail(FV_FAILED, "cannot rename %s: %s", path, g_strerror(errno));
    return retention_add_file(self->retention, rotated);
}

static fv_status put(struct line_file *self, const void *bytes, size_t size, bool end_line)
{
    g_autoptr(GString) line = g_string_new_len(bytes, (gssize)size);
    g_string_append(line, end_line ? "\n" : "");
    return locked_file_write(&self->file, self->node, line->str, line->len);
}

static fv_status put_header(struct line_file *self)
{
    return self->headers ? put(self, self->headers[0], strlen(self->headers[0]), true) : FV_OK;
}

/* Tells core that the file grows. False if it is to be replaced first. */
static bool note_growth(const struct line_file *self, const char *path)
{
    /* A frame's number or time never comes round again, so those paths need no remembering. */
    const bool once =
        strstr(self->pattern, "{utc}") || (strstr(self->pattern, "{frame}") && !self->is_frameless);
    return !once && fv_node_appends_to(self->node, path);
}

static const char *past_mark(const char *text)
{
    return text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
}

static bool find_header(struct line_file *self, const char *text, size_t size)
{
    g_autofree char *start = g_strndup(text, MIN(size, LONGEST_HEADER));
    start[strcspn(start, "\r\n")] = '\0';
    for (size_t i = 0; self->headers[i]; i++) {
        if (strcmp(past_mark(start), past_mark(self->headers[i])) == 0) {
            self->header = i;
            return true;
        }
    }
    return false;
}

/* A power cut or an editor may leave the last line without its end. In a table it may also leave a
 * cell's quote open, which would swallow the next rows. */
static fv_status end_last_line(struct line_file *self, const char *text, size_t size)
{
    bool quoted = false;
    for (size_t at = size; at > 0 && text[at - 1] != '\n'; at--)
        quoted ^= text[at - 1] == '"';
    return text[size - 1] == '\n' ? FV_OK : put(self, "\"", self->headers && quoted, true);
}

/* Makes what the open file holds fit to be added to. FV_BAD_DATA if it is another table. */
static fv_status take_over(struct line_file *self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(self->file.path, FALSE, &error);
    if (!file)
        return fv_fail(FV_FAILED, "%s", error->message);
    const char *text = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    if (size == 0)
        return put_header(self);
    if (self->headers && !find_header(self, text, size))
        return FV_BAD_DATA;
    return end_last_line(self, text, size);
}

static fv_status open_path(struct line_file *self, const char *path)
{
    const bool live = fv_node_is_live(self->node);
    if (live && self->is_document)
        FV_TRY(fv_node_rotate_output(self->node, path));
    const bool begun = note_growth(self, path);
    self->header = 0;
    FV_TRY(locked_file_open(&self->file, path, !begun && !self->append && !live));
    if (!self->file.is_plain)
        return begun ? FV_OK : put_header(self);
    if (self->file.about.st_size == 0)
        return put_header(self);
    const fv_status status = self->is_binary || self->is_document ? FV_OK : take_over(self);
    if (status == FV_OK)
        return FV_OK;
    locked_file_close(&self->file);
    if (status != FV_BAD_DATA)
        return status;
    if (self->append || !live)
        return fv_fail(FV_INVALID,
                       "cannot append to %s, whose first line is not '%s'; move it away", path,
                       past_mark(self->headers[0]));
    FV_TRY(fv_node_rotate_output(self->node, path));
    return open_path(self, path);
}

static fv_status open_for(struct line_file *self, const fv_packet *packet, bool again)
{
    g_autofree char *wanted = NULL;
    FV_TRY(fv_node_output_path(self->node, self->pattern, packet, &wanted));
    if (!again && g_strcmp0(wanted, self->file.path) == 0)
        return FV_OK;
    FV_TRY(locked_file_close(&self->file));
    FV_TRY(retention_end_file(self->retention));
    FV_TRY(open_path(self, wanted));
    struct statx about = {0};
    statx(AT_FDCWD, wanted, 0, STATX_BTIME, &about);
    self->begun = about.stx_mask & STATX_BTIME
                      ? (double)about.stx_btime.tv_sec + about.stx_btime.tv_nsec / 1e9
                      : now();
    return retention_suits(self->pattern) ? retention_begin_file(self->retention, wanted) : FV_OK;
}

fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern)
{
    self->node = node;
    self->pattern = pattern;
    if (strcmp(pattern, "-") == 0)
        return open_path(self, pattern);
    /* A job on files resumes by its output's length, so only a live stream rotates. The open file
     * takes one part of the size. */
    if (retention_suits(pattern))
        self->retention = retention_new(node, pattern, self->max_age, self->max_megabytes);
    else if (fv_node_is_live(node) && (self->max_age > 0 || self->max_megabytes > 0))
        self->retention =
            retention_new(node, pattern, self->max_age, self->max_megabytes * (PARTS - 1) / PARTS);
    return fv_output_path_varies(pattern) ? FV_OK : open_for(self, NULL, false);
}

fv_status line_file_select(struct line_file *self, const fv_packet *packet)
{
    self->is_frameless = fv_packet_frame(packet)->index < 0;
    bool rotated = fv_node_is_live(self->node) && locked_file_was_rotated(&self->file);
    if (!rotated && is_due_for_rotation(self)) {
        FV_TRY(rotate(self));
        rotated = true;
    }
    return rotated || fv_output_path_varies(self->pattern) ? open_for(self, packet, rotated)
                                                           : FV_OK;
}

fv_status line_file_write(struct line_file *self, const char *text)
{
    return line_file_write_bytes(self, text, strlen(text), true);
}

fv_status line_file_write_bytes(struct line_file *self, const void *bytes, size_t size,
                                bool end_line)
{
    if (self->file.is_plain && !fv_node_is_live(self->node))
        note_growth(self, self->file.path);
    if (self->file.is_plain && !self->retention && !self->is_document)
        FV_TRY(retention_check_room(self->node, self->file.path, true, &self->room_checked));
    return put(self, bytes, size, end_line);
}
