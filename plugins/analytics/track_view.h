/* What `track` reads from a frame's pixels, through a small copy of it. */
#ifndef FOVEA_ANALYTICS_TRACK_VIEW_H
#define FOVEA_ANALYTICS_TRACK_VIEW_H

#include "analytics/camera_motion.h"
#include "analytics/tracker.h"

/* Starts zeroed. */
struct track_view {
    fv_image *thumbnail; /* of the frame at hand, or NULL */
    fv_pixels pixels;
    fv_transform to_source, from_source;
    struct camera_motion camera;
    bool has_embeddings; /* so colours are not used */
};

/* Takes the next frame; NULL if its pixels are not needed. */
fv_status track_view_read(struct track_view *self, const fv_image *source);

/* Moves the tracks as the camera has moved since the last call. */
void track_view_follow_camera(struct track_view *self, const fv_packet *packet,
                              struct tracker *tracker);

/* Gives the detections their appearance, for the caller to clear. */
void track_view_describe(struct track_view *self, struct detection *detections, size_t count,
                         struct tracker *tracker);

void track_view_clear(struct track_view *self);

#endif
