/* An FV_OUTPUT_PATH that gives each frame a file, and no frame another's. */
#ifndef FOVEA_SINK_FRAME_FILES_H
#define FOVEA_SINK_FRAME_FILES_H

#include "sink/retention.h"

#include <glib.h>

struct frame_files {
    fv_node *node;
    const char *pattern;
    bool keeps_latest;
    GHashTable *source_by_path; /* NULL if the paths cannot meet, or may */
    struct retention *retention;
};

/* For a `check`. */
FV_MUST_CHECK fv_status frame_files_check(fv_node *node, const char *pattern, double max_age,
                                          double max_megabytes);

/* With `keeps_latest`, a path with no field holds the latest frame, and one with just {stem} the
 * latest of each source. Such a path has an extension. */
void frame_files_open(struct frame_files *self, fv_node *node, const char *pattern,
                      bool keeps_latest, double max_age, double max_megabytes);
void frame_files_clear(struct frame_files *self);

FV_MUST_CHECK fv_status frame_files_save(struct frame_files *self, const fv_packet *packet,
                                         const void *bytes, size_t size);

#endif
