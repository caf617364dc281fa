#include "sink/pre_roll.h"

enum {
    MAX_BYTES = 64 << 20,
};

void pre_roll_clear(struct pre_roll *self)
{
    g_queue_clear_full(&self->packets, packet_free);
    self->bytes = 0;
}

bool pre_roll_continues(const struct pre_roll *self, const AVPacket *next)
{
    return self->packets.tail && ((const AVPacket *)self->packets.tail->data)->pos + 1 == next->pos;
}

fv_status pre_roll_add(struct pre_roll *self, const AVPacket *packet, int64_t since)
{
    if (!pre_roll_continues(self, packet))
        pre_roll_clear(self);
    if (!self->packets.head && !packet_is_key(packet))
        return FV_OK;
    AVPacket *kept = av_packet_clone(packet);
    if (!kept)
        return fv_fail(FV_FAILED, "out of memory for a video");
    g_queue_push_tail(&self->packets, kept);
    self->bytes += kept->size;
    for (GList *link = self->packets.head->next; link; link = link->next) {
        const AVPacket *next = link->data;
        if (next->dts > since && self->bytes <= MAX_BYTES)
            break;
        const bool begins = packet_is_key(next) && (next->pts <= since || self->bytes > MAX_BYTES);
        while (begins && self->packets.head != link) {
            g_autoptr(AVPacket) oldest = g_queue_pop_head(&self->packets);
            self->bytes -= oldest->size;
        }
    }
    return FV_OK;
}

fv_status pre_roll_write(const struct pre_roll *self, struct mp4 *file)
{
    for (const GList *link = self->packets.head; link; link = link->next)
        FV_TRY(mp4_write(file, link->data));
    return FV_OK;
}
