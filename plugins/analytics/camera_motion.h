/* How the view moved between two frames, as a similarity transform: Lucas and Kanade's optical flow
 * on a grid of patches, and a fit that most of them agree on. */
#ifndef FOVEA_ANALYTICS_CAMERA_MOTION_H
#define FOVEA_ANALYTICS_CAMERA_MOTION_H

#include <fovea/image.h>

/* Starts zeroed. */
struct camera_motion {
    struct pyramid {
        fv_plane levels[3]; /* each half the size of the one before */
    } last;
    bool moving; /* between the last two frames */
};

/* Takes the luma of the next frame, and the boxes in it that may move by themselves. Sets `moving`,
 * and returns it; then `*map` leads from the last frame's pixels to this one's. */
bool camera_motion_update(struct camera_motion *self, const fv_plane *luma, const fv_box *objects,
                          size_t object_count, fv_transform *map);

/* Forgets the last frame. */
void camera_motion_clear(struct camera_motion *self);

#endif
