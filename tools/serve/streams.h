/* The streams that the server has, in the order in which they came. Safe from any thread. */
#ifndef FOVEA_SERVE_STREAMS_H
#define FOVEA_SERVE_STREAMS_H

#include "monitor.h"

struct streams *streams_new(struct event_log *events, int limit);
void streams_free(struct streams *self);

/* Adds a stream without starting it. FV_INVALID if it clashes with another; FV_END if there is no
 * room. The caller owns `*added`. */
FV_MUST_CHECK fv_status streams_add(struct streams *self, const struct pipeline_template *tmpl,
                                    const fv_pipeline *pipeline, size_t index, monitor **added);

/* Starts those that are new. */
FV_MUST_CHECK fv_status streams_start(struct streams *self);

/* Whether a stream of this pipeline has had this name before. */
bool streams_had(struct streams *self, const struct pipeline_template *tmpl, const char *name);

/* A reference, or NULL. */
monitor *streams_find(struct streams *self, const char *name);

/* An array of monitor_describe()'s objects. */
json_t *streams_describe(struct streams *self, bool with_steps);

/* Takes under a second. FV_END if there is none; FV_TIMEOUT if its steps have yet to end. */
FV_MUST_CHECK fv_status streams_remove(struct streams *self, const char *name);

/* Ends them all, and takes no more. FV_TIMEOUT if one is stuck. */
FV_MUST_CHECK fv_status streams_finish(struct streams *self);

#endif
