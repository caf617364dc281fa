/* Sparing the decoder the frames that `every` leaves out, where no other frame refers to them.
 *
 * Packets come in another order than their frames. So this keeps the timestamps of those that are
 * in the decoder, which tell the number that a frame will have, and later which did not come out.
 */
#ifndef FOVEA_SOURCE_THINNER_H
#define FOVEA_SOURCE_THINNER_H

#include "source/demuxer.h"

#include <glib.h>

struct thinner {
    int32_t every;
    GArray *waiting; /* in the order of time; NULL if nothing can be spared */
    int64_t given;   /* the time of the last frame that came out */
    bool reordered;  /* a packet has come after one of a later time */
    bool confused;   /* a packet or a frame has come after a later frame was out */
};

void thinner_init(struct thinner *self, const struct demuxer *demuxer, int32_t every);
void thinner_clear(struct thinner *self);

/* Call it with each packet for the decoder; true if its frame is not needed. `next_index` is the
 * number of the next frame to be given out, or 0 while that is not yet certain. */
bool thinner_spares(struct thinner *self, const AVPacket *packet, int64_t next_index);

/* Call it before giving out the frame of `time`, until it gives AV_NOPTS_VALUE: the time of a frame
 * before that one which was spared. */
int64_t thinner_next_gap(struct thinner *self, int64_t time);

#endif
