/* Noticing that a file has lost a stretch. FFmpeg's demuxers look for the next sound packet and go
 * on without a sign, so this goes by what they passed over.
 *
 * A gap in time alone is no hole, since a camera may pause and a frame rate may vary. */
#ifndef FOVEA_SOURCE_HOLES_H
#define FOVEA_SOURCE_HOLES_H

#include <libavformat/avformat.h>
#include <stdbool.h>

struct holes {
    AVFormatContext *format;
    AVStream *stream;
    int missing_segments; /* of a playlist, that no hole has been found for yet */

    /* Of the packets of all streams. */
    int64_t position, end; /* of the latest; `end` is 0 before the first */
    int64_t furthest;      /* end of any */
    int suspicion;         /* video packets for which unread bytes explain a gap */
    double seconds;        /* at which the last one ends */

    /* Of the video's, in its time base. */
    int64_t packets, key_frames;
    int64_t video_position;
    int64_t time, duration; /* `time` is AV_NOPTS_VALUE while none has had one */
    int64_t shift;          /* the frames that an AVI has lost, which FFmpeg does not count */
    int after_gap;   /* video packets for which unread bytes may still explain the last gap */
    int since_break; /* a bit for each of the last two that MPEG-TS flagged */
};

/* Leaves `missing_segments` as it is, since opening may have counted some. */
void holes_init(struct holes *self, AVFormatContext *format, AVStream *stream);

/* Call it with each packet of each stream. It leaves AV_PKT_FLAG_CORRUPT on the video's packets
 * that are damaged or refer to lost ones. That may be `previous`, the video's packet before this
 * one, which has to be held back in MPEG-TS and may otherwise be NULL. */
void holes_inspect(struct holes *self, AVPacket *packet, AVPacket *previous);

/* How much video is lost before an inspected packet, in its time base; mostly 0. */
int64_t hole_before(const AVPacket *packet);

/* After the last packet: whether more should have come. */
bool holes_at_end(const struct holes *self);

#endif
