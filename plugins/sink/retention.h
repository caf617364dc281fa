/* The files that one step has written, of which the oldest are deleted to keep within limits.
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
                  .help = "Delete its own oldest files to stay within this in all; 0 never")

struct retention;

/* For a `check`: the path has to give each file a name of its own. */
FV_MUST_CHECK fv_status retention_check_path(fv_node *node, const char *pattern);

/* With no limit it gives NULL, which all the rest take, and then do nothing. */
struct retention *retention_new(fv_node *node, const char *pattern, double max_age,
                                double max_megabytes);
void retention_free(struct retention *self);

/* A file has just been created; and the same one is complete. */
FV_MUST_CHECK fv_status retention_begin_file(struct retention *self, const char *path);
FV_MUST_CHECK fv_status retention_end_file(struct retention *self);

/* Applies the limits, at most once a second. The newest file is kept whatever its size. */
void retention_tidy(struct retention *self);

#endif
