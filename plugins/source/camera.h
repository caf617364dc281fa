/* Frames from an address or a device, through every loss of the connection.
 *
 * A thread connects and decodes, so that the stream's clock runs even while that is blocked. */
#ifndef FOVEA_SOURCE_CAMERA_H
#define FOVEA_SOURCE_CAMERA_H

#include "source/video.h"

struct camera;

/* It connects at the first read, so that no frames grow stale while the models load. */
struct camera *camera_new(fv_node *node, const struct video_options *options, bool reconnect);

/* A source's `process`, `interrupt` and `stop`. */
FV_MUST_CHECK fv_status camera_read(struct camera *self, fv_packet *packet);
void camera_interrupt(struct camera *self);
void camera_free(struct camera *self);

#endif
