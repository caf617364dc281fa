/* The latest packets of a video, from a key frame on, with which a new file can begin. */
#ifndef FOVEA_SINK_PRE_ROLL_H
#define FOVEA_SINK_PRE_ROLL_H

#include "sink/mp4.h"

/* It starts zeroed. */
struct pre_roll {
    GQueue packets; /* AVPacket */
    int64_t bytes;
};

void pre_roll_clear(struct pre_roll *self);

/* Whether `next` can go into the same file as the latest packet. */
bool pre_roll_continues(const struct pre_roll *self, const AVPacket *next);

/* Keeps what lies from the last key frame at or before `since`, or less if that is too large. After
 * a break it stays empty until a key frame comes. */
FV_MUST_CHECK fv_status pre_roll_add(struct pre_roll *self, const AVPacket *packet, int64_t since);

FV_MUST_CHECK fv_status pre_roll_write(const struct pre_roll *self, struct mp4 *file);

#endif
