/* Whether a step is blind: since the model last looked, the camera or the model has gone away. */
#ifndef FOVEA_ANALYTICS_BLACKOUT_H
#define FOVEA_ANALYTICS_BLACKOUT_H

#include "analytics/stream_clock.h"

/* Starts zeroed. */
struct blackout {
    bool blind;
    bool failing; /* a frame has failed since the model last looked */
    double failing_since;
};

/* Call it once for each packet, after the clock. `interrupted` is for one that ends all tracks.
 * Returns `blind`. */
bool blackout_watch(struct blackout *self, const struct stream_clock *clock, bool interrupted,
                    const fv_packet *packet);

#endif
