/* Clips that any browser plays, and that cost next to nothing between events.
 * H.264 is copied. Of any other video, the last seconds wait as small frames, which are encoded
 * only when an event comes. The calls are as in clips.h. */
#ifndef FOVEA_SINK_LAZY_CLIPS_H
#define FOVEA_SINK_LAZY_CLIPS_H

#include "sink/clips.h"

struct lazy_clips;

/* It chooses the options' quality, preset, `copy` and `of_source` itself. */
struct lazy_clips *lazy_clips_new(fv_node *node, const struct clip_options *options);
void lazy_clips_free(struct lazy_clips *self);

/* Films the current image. `of_source` says that this has been restored to the source's. */
FV_MUST_CHECK fv_status lazy_clips_add(struct lazy_clips *self, const fv_packet *packet,
                                       bool of_source);
bool lazy_clips_are_filming(const struct lazy_clips *self);
FV_MUST_CHECK fv_status lazy_clips_trigger(struct lazy_clips *self, const fv_packet *packet,
                                           const char **path, double *offset);
FV_MUST_CHECK fv_status lazy_clips_finish(struct lazy_clips *self);

#endif
