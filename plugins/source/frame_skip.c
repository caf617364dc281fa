#include "source/frame_skip.h"

#include <libavutil/avstring.h>

static bool is_orderly(struct frame_skip *self, const AVPacket *packet)
{
    const bool went_back = packet->dts != AV_NOPTS_VALUE && packet->dts <= self->dts;
    self->dts = MAX(self->dts, packet->dts);
    if (went_back || packet->pts == AV_NOPTS_VALUE || packet->size == 0 || hole_before(packet) ||
        (packet->flags & AV_PKT_FLAG_CORRUPT) ||
        av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, NULL))
        return false;
    uint8_t *frame;
    int size;
    av_parser_parse2(self->parser, self->codec, &frame, &size, packet->data, packet->size,
                     AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
    if (self->parser->picture_structure != AV_PICTURE_STRUCTURE_FRAME)
        return false;

    const int order = self->parser->output_picture_number;
    self->gop += !!(packet->flags & AV_PKT_FLAG_KEY);
    for (int64_t i = 0; i < MIN(self->packets, FRAME_SKIP_WINDOW); i++) {
        const bool same_gop = self->recent[i].gop == self->gop;
        const bool follows = !same_gop || self->recent[i].order < order;
        if (follows != (self->recent[i].pts < packet->pts) || self->recent[i].pts == packet->pts ||
            (same_gop && self->recent[i].order == order))
            return false;
    }
    const int64_t slot = self->packets++ % FRAME_SKIP_WINDOW;
    self->recent[slot].pts = packet->pts;
    self->recent[slot].gop = self->gop;
    self->recent[slot].order = order;
    return true;
}

static void inspect(void *frame_skip, const AVPacket *packet)
{
    struct frame_skip *self = frame_skip;
    if (self->parser && !is_orderly(self, packet))
        frame_skip_clear(self);
}

void frame_skip_init(struct frame_skip *self, struct demuxer *demuxer, int32_t every)
{
    /* These have a packet and a true time for each frame. In HEVC, a frame that is marked as
     * unreferenced may still serve a higher layer. */
    const char *container = demuxer->format->iformat->name;
    const bool possible = demuxer->stream->codecpar->codec_id == AV_CODEC_ID_H264 &&
                          (av_match_name("mp4", container) || av_match_name("matroska", container));
    *self = (struct frame_skip){.every = every, .dts = AV_NOPTS_VALUE};
    if (every <= 1 || !possible || !(self->codec = avcodec_alloc_context3(NULL)) ||
        avcodec_parameters_to_context(self->codec, demuxer->stream->codecpar) < 0 ||
        !(self->parser = av_parser_init(AV_CODEC_ID_H264)))
        return;
    self->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    demuxer_read_ahead(demuxer, 2 * FRAME_SKIP_WINDOW, inspect, self);
}

void frame_skip_clear(struct frame_skip *self)
{
    g_clear_pointer(&self->parser, av_parser_close);
    avcodec_free_context(&self->codec);
}

bool frame_skip_drops(const struct frame_skip *self, const AVPacket *packet, int64_t next_index,
                      const struct reorder *before, const struct seek *after)
{
    if (!self->parser || before->damaged || (packet->flags & AV_PKT_FLAG_DISCARD))
        return false;
    int64_t index = next_index + reorder_place(before, packet);
    const AVPacket *later;
    for (guint i = 0; i < FRAME_SKIP_WINDOW && (later = seek_peek(after, i)); i++)
        index += later->pts < packet->pts && !(later->flags & AV_PKT_FLAG_DISCARD);
    return index % self->every != 0;
}
