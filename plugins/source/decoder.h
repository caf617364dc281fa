/* A video's frames in the order in which they are shown, with a file's missing ones among them. */
#ifndef FOVEA_SOURCE_DECODER_H
#define FOVEA_SOURCE_DECODER_H

#include "source/concealment.h"
#include "source/frame_skip.h"
#include "source/packet_tap.h"

/* It starts zeroed, stays where it is, and has to be closed even if opening fails. */
struct decoder {
    struct demuxer *demuxer;
    struct seek seek;
    struct frame_skip frame_skip;
    struct reorder reorder;
    struct concealment concealment;
    struct packet_tap *tap; /* NULL unless a step records by copy */
    AVCodecContext *codec;
    int32_t threads; /* for the CPU */
    AVPacket *packet;
    AVFrame *frame;     /* the latest that was decoded and given out */
    AVFrame *ahead;     /* decoded, and waiting for the missing frames before it */
    GQueue held;        /* AVFrame, decoded, and waiting for those that they may refer to */
    int64_t serial;     /* of the latest packet */
    int64_t damaged_at; /* that of the latest damaged one, or 0 */
    int64_t next_index; /* the caller's number for the next frame, or 0 while that is not certain */
    bool awaits_key_frame, draining, has_decoded;
    int64_t untold; /* a live video's errors since the last warning */
    double told_at;
};

FV_MUST_CHECK fv_status decoder_open(struct decoder *self, struct demuxer *demuxer, int32_t threads,
                                     int32_t every, bool will_skip);
void decoder_close(struct decoder *self);

/* If `next` is decoded or spared, its pixels are in `frame`. Otherwise as demuxer_read(). */
FV_MUST_CHECK fv_status decoder_read(struct decoder *self, struct ordered_frame *next);

/* After the seek has dropped packets. */
void decoder_flush(struct decoder *self);

#endif
