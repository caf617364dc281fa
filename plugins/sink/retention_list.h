/* The hidden list of a step's files, the oldest first. It is read from the disk as it is needed,
 * since a camera may save millions of pictures. */
#ifndef FOVEA_SINK_RETENTION_LIST_H
#define FOVEA_SINK_RETENTION_LIST_H

#include <fovea/base.h>

#include <glib.h>

enum {
    UNFINISHED = -1, /* as a size */
};

/* One line. That of an unfinished file is followed by another once it is finished. */
struct listed_file {
    int64_t size;
    int64_t stamp; /* nanoseconds since 1970 when it was last written; if unfinished, created */
    char *name;    /* from the list's folder, so that the folder can be moved */
};

struct retention_list {
    char *path;
    int64_t bytes;             /* of the finished files */
    struct listed_file newest; /* with no name if there is none */

    struct listed_file oldest;
    long head, next; /* where the oldest one's line begins and ends */
    long length;
    bool is_torn; /* its last line has no end */
};

/* Consumes `path`. */
void retention_list_open(struct retention_list *self, char *path);
void retention_list_clear(struct retention_list *self);

FV_MUST_CHECK fv_status retention_list_append(struct retention_list *self, struct listed_file file);

/* The oldest finished file, or NULL. `*is_last` tells whether nothing is listed after it. */
const struct listed_file *retention_list_peek(struct retention_list *self, bool *is_last);
void retention_list_pop(struct retention_list *self);

#endif
