/* streams.json in the data folder: what requests have done to the streams. One thread at a time.
 *
 * {"version": 1, "streams": [RECORD...]}. A record has a `pipeline` and a `name`, which thereby
 * owns its output files. It may have `params`, if a request added the stream; `edits`, as edits.h
 * says; and `removed`, the digest of the source of a file's own stream that a request removed. */
#ifndef FOVEA_SERVE_SAVED_H
#define FOVEA_SERVE_SAVED_H

#include "context.h"

struct saved {
    json_t *records;
    char *path;   /* NULL with no data folder */
    char *damage; /* why the file could not be read, and so is never written; or NULL */
};

void saved_read(struct saved *self, const char *folder);
void saved_clear(struct saved *self);

/* Replaces the file, or else leaves it whole. */
FV_MUST_CHECK fv_status saved_write(struct saved *self);

/* The first gives NULL if there is no such record; the second then makes one. */
json_t *saved_find(const struct saved *self, const char *pipeline, const char *name);
json_t *saved_open(struct saved *self, const char *pipeline, const char *name);

#endif
