#include "source/thinner.h"

#include <libavutil/avstring.h>

enum {
    MAX_WAITING = 64, /* H.264 reorders 16 frames at most, and each of 16 threads holds one more */
};

struct waiting {
    int64_t time;
    bool spared;
};

void thinner_init(struct thinner *self, const struct demuxer *demuxer, int32_t every)
{
    /* These have a packet and a true time for each frame. In HEVC, a frame that is marked as
     * unreferenced may still serve a higher layer. */
    const char *container = demuxer->format->iformat->name;
    const bool possible = demuxer->stream->codecpar->codec_id == AV_CODEC_ID_H264 &&
                          (av_match_name("mp4", container) || av_match_name("matroska", container));
    *self = (struct thinner){.every = every, .given = INT64_MIN};
    if (every > 1 && possible)
        self->waiting = g_array_new(FALSE, FALSE, sizeof(struct waiting));
}

void thinner_clear(struct thinner *self)
{
    g_clear_pointer(&self->waiting, g_array_unref);
}

bool thinner_spares(struct thinner *self, const AVPacket *packet, int64_t next_index)
{
    if (!self->waiting || self->waiting->len == MAX_WAITING || packet->pts == AV_NOPTS_VALUE ||
        (packet->flags & AV_PKT_FLAG_DISCARD))
        return false;
    guint place = self->waiting->len;
    while (place > 0 && g_array_index(self->waiting, struct waiting, place - 1).time > packet->pts)
        place--;
    /* A raw stream that was wrapped has times in the order of its packets, which tell nothing. */
    self->reordered |= place < self->waiting->len;
    self->confused |= packet->pts <= self->given;
    const bool sure = next_index && self->reordered && !self->confused;
    const struct waiting frame = {packet->pts, sure && (next_index + place) % self->every};
    g_array_insert_val(self->waiting, place, frame);
    return frame.spared;
}

int64_t thinner_next_gap(struct thinner *self, int64_t time)
{
    self->confused |= time < self->given;
    self->given = time;
    while (self->waiting->len > 0) {
        const struct waiting first = g_array_index(self->waiting, struct waiting, 0);
        if (first.time > time)
            break;
        g_array_remove_index(self->waiting, 0);
        if (first.spared && first.time < time)
            return first.time;
    }
    return AV_NOPTS_VALUE;
}
