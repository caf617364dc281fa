/* A stream's time in seconds, for whatever ages or waits. It never goes back, and it runs on
 * through packets that have no time of their own. */
#ifndef FOVEA_ANALYTICS_STREAM_CLOCK_H
#define FOVEA_ANALYTICS_STREAM_CLOCK_H

#include <fovea/packet.h>

/* Sums of frame times are inexact, so a deadline that falls on a frame is met this much early. */
#define CLOCK_SLACK 1e-4

/* Starts zeroed. */
struct stream_clock {
    double now;
    double offset; /* from a frame's time to `now` */
    double utc;    /* of the last packet */
    double last_frame, frame_interval;
    double overdue; /* how long no frame had come, beyond twice the wait for the one before */
    bool started;
};

/* Call it once for each packet. Returns `now`. */
double stream_clock_advance(struct stream_clock *self, const fv_frame *frame);

#endif
