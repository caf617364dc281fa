/* The videos of a folder, one after another, as one video. */
#ifndef FOVEA_SOURCE_VIDEO_SEQUENCE_H
#define FOVEA_SOURCE_VIDEO_SEQUENCE_H

#include "source/video.h"

/* Of the node's files. `options` hold for each. */
struct video_sequence *video_sequence_new(fv_node *node, const struct video_options *options);
void video_sequence_free(struct video_sequence *self);

/* A source's `process`. A video that fails gives FV_BAD_DATA, and the next goes on. */
FV_MUST_CHECK fv_status video_sequence_read(struct video_sequence *self, fv_packet *packet);

#endif
