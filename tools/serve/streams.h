/* The streams that the server has, in the order in which they came. Safe from any thread. */
#ifndef FOVEA_SERVE_STREAMS_H
#define FOVEA_SERVE_STREAMS_H

#include "monitor.h"

struct streams *streams_new(struct event_log *events, int limit);
void streams_free(struct streams *self);

/* Adds a stream without starting it. FV_INVALID if it clashes with another; FV_END if there is no
 * room. This, streams_put() and streams_detach() must not overlap. */
FV_MUST_CHECK fv_status streams_add(struct streams *self, const struct pipeline_template *tmpl,
                                    const fv_pipeline *pipeline, size_t index);

/* The same; or if the template has a stream of that name, changes it to this one, in place if it
 * can. If that fails, the old one goes on. */
FV_MUST_CHECK fv_status streams_put(struct streams *self, const struct pipeline_template *tmpl,
                                    const fv_pipeline *pipeline, size_t index);

/* Lists a stream that could not be loaded as failed. False if another has its name. */
bool streams_note_failure(struct streams *self, const char *pipeline, const char *name,
                          const char *error);

/* Starts those that are new. */
FV_MUST_CHECK fv_status streams_start(struct streams *self);

/* The name of a listed stream's pipeline, or NULL. Release it with g_free(). */
char *streams_pipeline_of(struct streams *self, const char *name);

/* A reference, or NULL. */
monitor *streams_find(struct streams *self, const char *name);

/* An array of monitor_describe()'s objects. */
json_t *streams_describe(struct streams *self, bool with_steps);

/* One of those, with its steps; or NULL. */
json_t *streams_describe_one(struct streams *self, const char *name);

/* Takes it off the list. Unless this gives NULL, the caller owns a stream that it must end: that
 * takes under a second, and gives FV_TIMEOUT if its steps have yet to end. */
monitor *streams_detach(struct streams *self, const char *name);
FV_MUST_CHECK fv_status streams_end(struct streams *self, monitor *removed);

/* Ends them all, and takes no more. FV_TIMEOUT if one is stuck. */
FV_MUST_CHECK fv_status streams_finish(struct streams *self);

#endif
