/* The files that one step has written, of which the oldest are deleted to keep within limits. On a
 * live stream they also make room for new ones once the disk is nearly full.
 *
 * A hidden list beside them names each one with its size and time, so that the limits hold across
 * restarts, and so that a file that someone else wrote, replaced or edited is never deleted. */
#ifndef FOVEA_SINK_RETENTION_H
#define FOVEA_SINK_RETENTION_H

#include <fovea/plugin.h>

/* The rows for a state's `double max_age, max_megabytes`. */
#define RETENTION_PROPERTIES(state)                                                                \
    FV_DURATION(state, max_age, .help = "Delete its own files once they are this old; 0 never"),   \
        FV_NUMBER(state, max_megabytes, .min = 0, .max = 1e12,                                     \
                  .help = "Delete its own oldest files to stay within this in all. Unless it is "  \
                          "given as 0, a live stream also keeps from filling the disk")

struct retention;

/* Whether the path gives each file a name of its own; and the same for a `check`. */
bool retention_suits(const char *pattern);
FV_MUST_CHECK fv_status retention_check_path(fv_node *node, const char *pattern);

/* With nothing to do it gives NULL, which all the rest take, and then do nothing. */
struct retention *retention_new(fv_node *node, const char *pattern, double max_age,
                                double max_megabytes);
void retention_free(struct retention *self);

/* A file has just been created; and the same one is complete. */
FV_MUST_CHECK fv_status retention_begin_file(struct retention *self, const char *path);
FV_MUST_CHECK fv_status retention_end_file(struct retention *self);

/* Both at once. */
FV_MUST_CHECK fv_status retention_add_file(struct retention *self, const char *path);

/* For a live stream's file that only ever grows, and so has nothing to delete: fails once half of
 * the disk's reserve is used. With `if_large`, only if the file is a cause of that. It looks once a
 * second, by `*checked`, which starts as 0. */
FV_MUST_CHECK fv_status retention_check_room(fv_node *node, const char *path, bool if_large,
                                             double *checked);

#endif
