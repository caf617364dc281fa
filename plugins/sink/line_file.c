#include "sink/line_file.h"

#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_HEADER = 1024,
};

static fv_status cannot_write(const struct line_file *self)
{
    return fv_fail(FV_FAILED, "cannot write to %s: %s",
                   strcmp(self->pattern, "-") == 0 ? "standard output" : self->open_path,
                   g_strerror(errno));
}

fv_status line_file_close(struct line_file *self)
{
    FILE *file = g_steal_pointer(&self->file);
    return !file || file == stdout || fclose(file) == 0 ? FV_OK : cannot_write(self);
}

static fv_status put_bytes(const struct line_file *self, const void *bytes, size_t size,
                           bool end_line)
{
    /* A reader that has paused, as a pager does, must not keep the stream from stopping. */
    struct pollfd output = {.fd = fileno(self->file), .events = POLLOUT};
    while (poll(&output, 1, 50) == 0) {
        if (fv_node_stopping(self->node))
            return FV_END;
    }
    const off_t before = self->file == stdout ? -1 : lseek(output.fd, 0, SEEK_END);
    /* Locked, so that lines from several streams never mix; flushed, so that a reader is never
     * behind and a crash loses nothing. */
    flockfile(self->file);
    const bool written = fwrite(bytes, 1, size, self->file) == size &&
                         (!end_line || fputc('\n', self->file) != EOF) && fflush(self->file) == 0;
    funlockfile(self->file);
    if (written)
        return FV_OK;
    const fv_status status = cannot_write(self);
    /* A full disk takes a part of the line. */
    if (before >= 0 && ftruncate(output.fd, before) == 0)
        __fpurge(self->file);
    return status;
}

static fv_status put(const struct line_file *self, const char *text)
{
    return put_bytes(self, text, strlen(text), true);
}

/* Tells core that the open file grows. False if it is to be replaced first. */
static bool note_growth(const struct line_file *self)
{
    /* A frame's number or time never comes round again, so those paths need no remembering. */
    return !strstr(self->pattern, "{frame}") && !strstr(self->pattern, "{utc}") &&
           fv_node_appends_to(self->node, self->open_path);
}

static const char *past_mark(const char *text)
{
    return text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
}

static bool begins_with_line(const char *text, const char *line)
{
    const size_t length = strlen(line);
    return strncmp(text, line, length) == 0 && strchr("\r\n", text[length]);
}

/* A power cut or an editor may leave the last line without its end. In a table it may also leave a
 * cell's quote open, which would swallow the next rows. */
static fv_status end_last_line(const struct line_file *self, const char *text, size_t size)
{
    bool quoted = false;
    for (size_t at = size; at > 0 && text[at - 1] != '\n'; at--)
        quoted ^= text[at - 1] == '"';
    return text[size - 1] == '\n' ? FV_OK : put(self, self->header && quoted ? "\"" : "");
}

/* Makes what another run has left fit to be added to. */
static fv_status take_over(const struct line_file *self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(self->open_path, FALSE, &error);
    if (!file)
        return fv_fail(FV_FAILED, "%s", error->message);
    const char *text = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    g_autofree char *start = g_strndup(text, MIN(size, LONGEST_HEADER));
    if (self->header && !begins_with_line(past_mark(start), past_mark(self->header)))
        return fv_fail(FV_FAILED, "cannot append to %s, whose first line is not '%s'; move it away",
                       self->open_path, past_mark(self->header));
    return size ? end_last_line(self, text, size) : FV_OK;
}

static fv_status open_for(struct line_file *self, const fv_packet *packet)
{
    g_autofree char *wanted = NULL;
    FV_TRY(fv_node_output_path(self->node, self->pattern, packet, &wanted));
    if (g_strcmp0(wanted, self->open_path) == 0)
        return FV_OK;
    FV_TRY(line_file_close(self));
    g_free(self->open_path);
    self->open_path = g_steal_pointer(&wanted);
    const bool fresh = !note_growth(self);
    self->file = fopen(self->open_path, fresh && !self->append ? "we" : "ae");
    if (!self->file)
        return cannot_write(self);
    if (fresh && lseek(fileno(self->file), 0, SEEK_END) > 0)
        return take_over(self);
    return fresh && self->header ? put(self, self->header) : FV_OK;
}

fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern)
{
    self->node = node;
    self->pattern = pattern;
    if (strcmp(pattern, "-") != 0)
        return fv_output_path_varies(pattern) ? FV_OK : open_for(self, NULL);
    self->file = stdout;
    return self->header ? put(self, self->header) : FV_OK;
}

fv_status line_file_write(struct line_file *self, const fv_packet *packet, const char *text)
{
    return line_file_write_bytes(self, packet, text, strlen(text), true);
}

fv_status line_file_write_bytes(struct line_file *self, const fv_packet *packet, const void *bytes,
                                size_t size, bool end_line)
{
    if (fv_output_path_varies(self->pattern))
        FV_TRY(open_for(self, packet));
    if (self->open_path)
        note_growth(self);
    return put_bytes(self, bytes, size, end_line);
}

void line_file_clear(struct line_file *self)
{
    line_file_close(self);
    g_free(self->open_path);
}
