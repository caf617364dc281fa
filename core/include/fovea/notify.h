/* Further calls for steps that notify people or other systems. */
#ifndef FOVEA_NOTIFY_H
#define FOVEA_NOTIFY_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* For `check`: from now on, messages and graphs have `shown` wherever they would have `text`. */
FV_API void fv_hide_secret(const char *text, const char *shown);

/* For `check`: the name of a step of this stream that hides things, as `blur` does, and that this
 * step does not follow; or NULL. */
FV_API const char *fv_node_missed_hider(const fv_node *node);

/* Whether every such step of the stream has done its work on this packet's images. */
FV_API bool fv_node_may_show(const fv_node *node, const fv_packet *packet);

/* A path in the user's state folder that is the same in each run of this step on this source. What
 * begins with it is the step's to make. Release it with fv_free(). */
FV_API char *fv_node_state_prefix(const fv_node *node);

FV_END_DECLS

#endif
