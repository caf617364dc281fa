/* An FV_OUTPUT_PATH that takes lines of text, each whole and at once. */
#ifndef FOVEA_SINK_LINE_FILE_H
#define FOVEA_SINK_LINE_FILE_H

#include <fovea/plugin.h>

#include <glib.h>
#include <stdio.h>

struct line_file {
    fv_node *node;
    const char *pattern;
    const char *header; /* the first line of each file, or NULL */
    FILE *file;
    char *open_path;
};

/* It has to be cleared even if this fails. */
FV_MUST_CHECK fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern,
                                       const char *header);

/* Adds `text` and a line end to the packet's file. */
FV_MUST_CHECK fv_status line_file_write(struct line_file *self, const fv_packet *packet,
                                        const char *text);

FV_MUST_CHECK fv_status line_file_write_bytes(struct line_file *self, const fv_packet *packet,
                                              const void *bytes, size_t size, bool end_line);

fv_status line_file_close(struct line_file *self);
void line_file_clear(struct line_file *self);

#endif
