/* Not decoding the frames that `every` leaves out, where no other frame refers to them.
 *
 * A skipped frame gets its number and time from its packet's timestamp. That is exact only while
 * the timestamps have the order in which the decoder gives frames. So this reads that order from
 * the packets, well ahead of the decoder, and skips nothing once the two differ or there is damage.
 */
#ifndef FOVEA_SOURCE_FRAME_SKIP_H
#define FOVEA_SOURCE_FRAME_SKIP_H

#include "source/reorder.h"
#include "source/seek.h"

#include <libavcodec/avcodec.h>

enum {
    FRAME_SKIP_WINDOW = 32, /* packets; twice as many as H.264 reorders */
};

/* It starts zeroed, and stays where it is. */
struct frame_skip {
    int32_t every;
    AVCodecParserContext *parser; /* NULL if nothing can be skipped */
    AVCodecContext *codec;
    struct {
        int64_t pts, gop;
        int order;
    } recent[FRAME_SKIP_WINDOW];
    int64_t packets, gop, dts;
};

void frame_skip_init(struct frame_skip *self, struct demuxer *demuxer, int32_t every);
void frame_skip_clear(struct frame_skip *self);

/* Whether the frame of the decoder's next packet is not needed. `next_index` is the number of the
 * next frame to be given out. */
bool frame_skip_drops(const struct frame_skip *self, const AVPacket *packet, int64_t next_index,
                      const struct reorder *before, const struct seek *after);

#endif
