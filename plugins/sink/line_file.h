/* An FV_OUTPUT_PATH that takes lines of text, each whole and at once. On a live stream it adds to
 * what earlier runs have left, and opens the path again if its file is rotated or deleted. With a
 * limit, it rotates that file itself, so that the oldest parts can be deleted. */
#ifndef FOVEA_SINK_LINE_FILE_H
#define FOVEA_SINK_LINE_FILE_H

#include "sink/locked_file.h"
#include "sink/retention.h"

#include <glib.h>

struct line_file {
    /* Set before it is opened. */
    const char *const *headers; /* the first line of a new file, and then any others that one to be
                                   added to may have, ending in NULL; or NULL */
    bool append;                /* to what other runs have left, even if the stream is not live */
    bool is_document;           /* no other run can add to it; the caller looks out for rotation */
    bool is_binary;
    double max_age, max_megabytes;

    fv_node *node;
    const char *pattern;
    struct locked_file file;
    size_t header;     /* which of them the open file has */
    bool is_frameless; /* the packet is, and so shares its {frame} with others */
    struct retention *retention;
    double room_checked;
    double begun; /* seconds since 1970 when the open file was made */
};

#define LINE_FILE_APPEND_HELP "Add to the file, and do not replace it. A live stream always does"

/* For a `check`. */
FV_MUST_CHECK fv_status line_file_check(fv_node *node, const char *pattern, double max_age,
                                        double max_megabytes);

/* It has to be closed even if this fails. */
FV_MUST_CHECK fv_status line_file_open(struct line_file *self, fv_node *node, const char *pattern);

/* Turns to the packet's file; once for each packet that has something to write. */
FV_MUST_CHECK fv_status line_file_select(struct line_file *self, const fv_packet *packet);

/* Adds `text` and a line end. */
FV_MUST_CHECK fv_status line_file_write(struct line_file *self, const char *text);

FV_MUST_CHECK fv_status line_file_write_bytes(struct line_file *self, const void *bytes,
                                              size_t size, bool end_line);

fv_status line_file_close(struct line_file *self);

#endif
