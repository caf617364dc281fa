#include "sink/line_file.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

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
    /* Locked, so that lines from several streams never mix; flushed, so that a reader is never
     * behind and a crash loses nothing. */
    flockfile(self->file);
    const bool written = fwrite(bytes, 1, size, self->file) == size &&
                         (!end_line || fputc('\n', self->file) != EOF) && fflush(self->file) == 0;
    funlockfile(self->file);
    return written ? FV_OK : cannot_write(self);
}

static fv_status put(const struct line_file *self, const char *text)
{
    return put_bytes(self, text, strlen(text), true);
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
    /* A frame's number or time never comes round again, so those paths need no remembering. */
    const bool fresh = strstr(self->pattern, "{frame}") || strstr(self->pattern, "{utc}") ||
                       g_hash_table_add(self->begun, g_strdup(self->open_path));
    self->file = fopen(self->open_path, fresh ? "we" : "ae");
    if (!self->file)
        return cannot_write(self);
    return fresh && self->header ? put(self, self->header) : FV_OK;
}

fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern,
                         const char *header)
{
    *self =
        (struct line_file){.node = node,
                           .pattern = pattern,
                           .header = header,
                           .begun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (strcmp(pattern, "-") != 0)
        return fv_output_path_varies(pattern) ? FV_OK : open_for(self, NULL);
    self->file = stdout;
    return header ? put(self, header) : FV_OK;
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
    return put_bytes(self, bytes, size, end_line);
}

void line_file_clear(struct line_file *self)
{
    line_file_close(self);
    g_free(self->open_path);
    g_clear_pointer(&self->begun, g_hash_table_unref);
}
