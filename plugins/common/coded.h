/* Coded video on its way to a recording, from a source or from an encoder.
 *
 * Its packets are timed in ticks. Their `pos` counts up by one for as long as they can share a
 * file, and each key frame carries its format. */
#ifndef FOVEA_COMMON_CODED_H
#define FOVEA_COMMON_CODED_H

#include <fovea/coded.h>

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <math.h>

enum {
    TICKS_A_SECOND = 90000,
};

static inline int64_t ticks(double seconds)
{
    return llround(seconds * TICKS_A_SECOND);
}

static inline void packet_free(void *packet)
{
    av_packet_free(&(AVPacket *){packet});
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVPacket, packet_free)

static inline bool packet_is_key(const AVPacket *packet)
{
    return packet->flags & AV_PKT_FLAG_KEY;
}

/* A `pos` to count from, which follows no packet so far. */
int64_t packet_first_pos(void);

/* Gives a key frame a format, still empty, to be filled in. NULL if memory is out. */
AVCodecParameters *packet_add_format(AVPacket *key);
const AVCodecParameters *packet_format(const AVPacket *key);

/* What a source has read for one frame. The packets may run a few frames ahead of it. */
struct coded_batch {
    GPtrArray *packets;   /* AVPacket; NULL if nobody has asked for them */
    int64_t shown_at;     /* the frame's own time among theirs */
    const char *obstacle; /* why there are none, as static text; or NULL */
    bool plays_anywhere;  /* H.264 of 8 bits in 4:2:0 */
};

extern const fv_meta_type coded_batch_type;

#endif
