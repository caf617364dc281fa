/* Sparing the decoder the frames that `every` leaves out, where no other frame refers to them.
 *
 * A spared frame gets its number and time from its packet's timestamp. That is exact only while the
 * timestamps have the order in which the decoder gives frames. So this reads that order from the
 * packets, well ahead of the decoder, and spares nothing once the two differ or there is damage. */
#ifndef FOVEA_SOURCE_THINNER_H
#define FOVEA_SOURCE_THINNER_H

#include "source/reorder.h"
#include "source/skipper.h"

#include <libavcodec/avcodec.h>

enum {
    THINNER_WINDOW = 32, /* packets; twice as many as H.264 reorders */
};

/* It starts zeroed, and stays where it is. */
struct thinner {
    int32_t every;
    AVCodecParserContext *parser; /* NULL if nothing can be spared */
    AVCodecContext *codec;
    struct {
        int64_t pts, gop;
        int order;
    } recent[THINNER_WINDOW];
    int64_t packets, gop, dts;
};

void thinner_init(struct thinner *self, struct demuxer *demuxer, int32_t every);
void thinner_clear(struct thinner *self);

/* Whether the frame of the decoder's next packet is not needed. `next_index` is the number of the
 * next frame to be given out. */
bool thinner_spares(const struct thinner *self, const AVPacket *packet, int64_t next_index,
                    const struct reorder *before, const struct skipper *after);

#endif
