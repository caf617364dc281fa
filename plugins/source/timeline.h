/* Turns timestamps that may be missing, repeated or restarted into time that rises from zero. */
#ifndef FOVEA_SOURCE_TIMELINE_H
#define FOVEA_SOURCE_TIMELINE_H

#include <stdbool.h>

/* It starts zeroed, and describes the latest frame. All is in seconds. */
struct timeline {
    bool started;
    bool restarted; /* its timestamp lay well before that of the frame before it */
    double time, duration;
    double origin; /* the timestamp that stands for time 0; NaN until a frame has had one */
};

/* Moves on to the next frame. `stamp` is NaN if it has none, and `duration` 0. */
void timeline_advance(struct timeline *self, double stamp, double duration);

#endif
