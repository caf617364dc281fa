/* The frames of a video, decoded, upright, numbered and timed. */
#ifndef FOVEA_SOURCE_VIDEO_H
#define FOVEA_SOURCE_VIDEO_H

#include <fovea/plugin.h>

struct video_options {
    const char *uri; /* borrowed for the video's life */
    double start;
    double duration; /* 0 for all the rest */
    double timeout;
    int32_t threads;
};

struct video;

/* Also tells `node` whether it is live, and how many frames to expect. */
FV_MUST_CHECK fv_status video_open(fv_node *node, const struct video_options *options,
                                   struct video **opened);
void video_free(struct video *self);

/* Fills a source's empty packet, and returns what a source's `process` does. */
FV_MUST_CHECK fv_status video_read(struct video *self, fv_packet *packet);

#endif
