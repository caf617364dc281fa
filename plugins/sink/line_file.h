/* An FV_OUTPUT_PATH that takes lines of text, each whole and at once. */
#ifndef FOVEA_SINK_LINE_FILE_H
#define FOVEA_SINK_LINE_FILE_H

#include <fovea/plugin.h>

#include <glib.h>
#include <stdio.h>

struct line_file {
    /* Set before it is opened. */
    const char *header; /* the first line of each file, or NULL */
    bool append;        /* to what other runs have left */

    fv_node *node;
    const char *pattern;
    FILE *file;
    char *open_path;
};

#define LINE_FILE_APPEND_HELP "Add to the file, and do not replace it: for a service that restarts"

/* It has to be cleared even if this fails. */
FV_MUST_CHECK fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern);

/* Adds `text` and a line end to the packet's file. */
FV_MUST_CHECK fv_status line_file_write(struct line_file *self, const fv_packet *packet,
                                        const char *text);

FV_MUST_CHECK fv_status line_file_write_bytes(struct line_file *self, const fv_packet *packet,
                                              const void *bytes, size_t size, bool end_line);

fv_status line_file_close(struct line_file *self);
void line_file_clear(struct line_file *self);

#endif
