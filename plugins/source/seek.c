#include "source/seek.h"

enum {
    MAX_HELD_BYTES = 64 << 20, /* where key frames are further apart than this, decode instead */
};

void seek_init(struct seek *self, struct demuxer *demuxer, bool will_skip)
{
    *self = (struct seek){.demuxer = demuxer, .last_dts = AV_NOPTS_VALUE};
    if (will_skip)
        self->stamps = g_array_new(FALSE, FALSE, sizeof(int64_t));
}

void seek_clear(struct seek *self)
{
    g_queue_clear_full(&self->held, packet_free);
    g_clear_pointer(&self->stamps, g_array_unref);
}

static void note(struct seek *self, const AVPacket *packet)
{
    const bool went_back = packet->dts != AV_NOPTS_VALUE && packet->dts < self->last_dts;
    self->disorderly |= went_back || packet->pts == AV_NOPTS_VALUE || hole_before(packet);
    self->last_dts = MAX(self->last_dts, packet->dts);
    if (!self->disorderly && !(packet->flags & AV_PKT_FLAG_DISCARD))
        g_array_append_val(self->stamps, packet->pts);
}

static fv_status read_fresh(struct seek *self, AVPacket *packet)
{
    FV_TRY(demuxer_read(self->demuxer, packet));
    if (self->stamps)
        note(self, packet);
    return FV_OK;
}

fv_status seek_read(struct seek *self, AVPacket *packet)
{
    AVPacket *held = g_queue_pop_head(&self->held);
    if (!held)
        return read_fresh(self, packet);
    av_packet_move_ref(packet, held);
    packet_free(held);
    return FV_OK;
}

const AVPacket *seek_peek(const struct seek *self, guint ahead)
{
    if (ahead < self->held.length)
        return g_list_nth_data(self->held.head, ahead);
    return g_list_nth_data(self->demuxer->ahead.head, ahead - self->held.length);
}

int64_t seek_skip(struct seek *self, int64_t target)
{
    int64_t key = AV_NOPTS_VALUE, held_bytes = 0;
    while (!self->disorderly && self->last_dts < target && held_bytes < MAX_HELD_BYTES) {
        AVPacket *packet = av_packet_alloc();
        if (!packet || read_fresh(self, packet) != FV_OK) {
            packet_free(packet);
            break;
        }
        if (!self->disorderly && (packet->flags & AV_PKT_FLAG_KEY) && packet->pts <= target) {
            g_queue_clear_full(&self->held, packet_free);
            key = packet->pts;
            held_bytes = 0;
        }
        g_queue_push_tail(&self->held, packet);
        held_bytes += packet->size;
    }
    if (key == AV_NOPTS_VALUE)
        g_clear_pointer(&self->stamps, g_array_unref);
    return key;
}

int64_t seek_count(struct seek *self, int64_t first, int64_t end)
{
    g_autoptr(GArray) stamps = g_steal_pointer(&self->stamps);
    int64_t count = 0;
    for (guint i = 0; i < stamps->len; i++) {
        const int64_t stamp = g_array_index(stamps, int64_t, i);
        count += stamp >= first && stamp < end;
    }
    return count;
}
