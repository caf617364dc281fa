#include "source/packet_tap.h"

#include <libavcodec/bsf.h>

enum {
    /* A recording holds what has come since a key frame, and is cut only at one. */
    MAX_GOP_BYTES = 32 << 20,
    MAX_GOP_FRAMES = 1500,
    MAX_REORDERED = 16,
    USUAL_DURATION = TICKS_A_SECOND / 25,
    LONGEST_FRAME = 6 * 3600 * TICKS_A_SECOND, /* MP4 counts a frame's ticks in 31 bits */
};

static const char out_of_memory[] = "memory is out";

struct packet_tap {
    const AVStream *stream;
    const char *obstacle;
    GQueue waiting; /* AVPacket, as they were read */
    int64_t gop_bytes, gop_frames;

    AVCodecParameters *format; /* of the latest key frame; its width is 0 before the first */
    int64_t pos;

    bool started;
    int64_t offset; /* added to the stream's times, so that they run on over a leap */
    int64_t last_dts, latest_pts, duration;
    int64_t unshown[MAX_REORDERED + 1]; /* the pts that have not yet been given out as a dts */
    int32_t unshown_count;
};

struct packet_tap *packet_tap_new(const AVStream *stream)
{
    struct packet_tap *self = g_new(struct packet_tap, 1);
    *self = (struct packet_tap){
        .stream = stream, .format = avcodec_parameters_alloc(), .duration = USUAL_DURATION};
    const enum AVCodecID codec = stream->codecpar->codec_id;
    if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC)
        packet_tap_refuse(self, "the video is neither H.264 nor HEVC");
    else if (!self->format || avcodec_parameters_copy(self->format, stream->codecpar) < 0)
        packet_tap_refuse(self, out_of_memory);
    else
        self->format->width = 0;
    return self;
}

void packet_tap_free(struct packet_tap *self)
{
    if (!self)
        return;
    g_queue_clear_full(&self->waiting, packet_free);
    avcodec_parameters_free(&self->format);
    g_free(self);
}

void packet_tap_refuse(struct packet_tap *self, const char *obstacle)
{
    if (!self || self->obstacle)
        return;
    self->obstacle = obstacle;
    g_queue_clear_full(&self->waiting, packet_free);
}

void packet_tap_add(struct packet_tap *self, const AVPacket *packet)
{
    if (!self || self->obstacle || !(self->gop_frames || packet_is_key(packet)))
        return;
    self->gop_bytes = packet->size + (packet_is_key(packet) ? 0 : self->gop_bytes);
    self->gop_frames = 1 + (packet_is_key(packet) ? 0 : self->gop_frames);
    AVPacket *kept = av_packet_clone(packet);
    if (kept)
        g_queue_push_tail(&self->waiting, kept);
    if (!kept)
        packet_tap_refuse(self, out_of_memory);
    else if (self->gop_bytes > MAX_GOP_BYTES || self->gop_frames > MAX_GOP_FRAMES)
        packet_tap_refuse(self, "its key frames are too far apart");
    else if (packet->flags & AV_PKT_FLAG_DISCARD)
        packet_tap_refuse(self, "the file hides some of its frames");
    else if (self->waiting.length > MAX_GOP_FRAMES)
        packet_tap_refuse(self, "the video is damaged");
}

static bool set_headers(AVCodecParameters *format, const AVPacket *packet)
{
    size_t size;
    const uint8_t *headers = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (!headers ||
        (size == (size_t)format->extradata_size && !memcmp(headers, format->extradata, size)))
        return false;
    av_freep(&format->extradata);
    format->extradata = av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE);
    format->extradata_size = format->extradata ? (int)size : 0;
    if (format->extradata)
        memcpy(format->extradata, headers, size);
    return true;
}

/* Cameras send their parameter sets with each key frame, and may name others in their SDP. */
static bool take_inline_headers(AVCodecParameters *format, const AVPacket *key)
{
    const bool has_start_codes = format->extradata_size == 0 || format->extradata[0] == 0;
    g_autoptr(AVPacket) packet = has_start_codes ? av_packet_clone(key) : NULL;
    AVBSFContext *filter = NULL;
    const bool changed = packet && av_bsf_list_parse_str("extract_extradata", &filter) >= 0 &&
                         avcodec_parameters_copy(filter->par_in, format) >= 0 &&
                         av_bsf_init(filter) >= 0 && av_bsf_send_packet(filter, packet) >= 0 &&
                         av_bsf_receive_packet(filter, packet) >= 0 && set_headers(format, packet);
    av_bsf_free(&filter);
    return changed;
}

/* The decoder is some frames behind, so at a change of size it still has the old one. */
static bool measure(AVCodecParameters *format, const AVPacket *key)
{
    AVCodecParserContext *parser = av_parser_init((int)format->codec_id);
    AVCodecContext *context = avcodec_alloc_context3(NULL);
    bool measured = parser && context && avcodec_parameters_to_context(context, format) >= 0;
    if (measured) {
        uint8_t *frame;
        int size;
        parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
        av_parser_parse2(parser, context, &frame, &size, key->data, key->size, AV_NOPTS_VALUE,
                         AV_NOPTS_VALUE, -1);
        measured = parser->width > 0 && parser->height > 0;
    }
    if (measured) {
        format->width = parser->width;
        format->height = parser->height;
        format->format = parser->format;
        format->profile = context->profile;
        format->level = context->level;
    }
    av_parser_close(parser);
    avcodec_free_context(&context);
    return measured;
}

/* Other H.264 parameter sets of the same size and profile need no new file, as they stay in the
 * frames. An MP4 has HEVC's only in its header. */
static bool describe(struct packet_tap *self, AVPacket *key)
{
    AVCodecParameters *format = self->format;
    const AVCodecParameters before = *format;
    bool announced = set_headers(format, key);
    announced |= take_inline_headers(format, key) && format->codec_id == AV_CODEC_ID_HEVC;
    if (!format->extradata_size || !measure(format, key))
        return false;
    if (announced || format->width != before.width || format->height != before.height ||
        format->format != before.format || format->profile != before.profile)
        self->pos = packet_first_pos();
    AVCodecParameters *own = packet_add_format(key);
    return own && avcodec_parameters_copy(own, format) >= 0;
}

/* Within bounds that keep the sums of a damaged file's times from overflowing. */
static int64_t in_ticks(const struct packet_tap *self, int64_t time)
{
    const int64_t most = INT64_MAX / 8;
    time = av_rescale_q(time, self->stream->time_base, (AVRational){1, TICKS_A_SECOND});
    return CLAMP(time, -most, most);
}

static int64_t choose_pts(struct packet_tap *self, const AVPacket *packet)
{
    const int64_t expected = self->started ? self->latest_pts + self->duration : 0;
    if (packet->pts == AV_NOPTS_VALUE)
        return expected;
    const int64_t pts = in_ticks(self, packet->pts) + self->offset;
    /* Less than two frames back is jitter, as it is for the frames' own times. */
    if (self->started && pts >= self->last_dts - self->duration * 3 / 2 &&
        pts < self->last_dts + LONGEST_FRAME)
        return pts;
    self->offset += expected - pts;
    return expected;
}

/* RTP has no decoding times. Each is the earliest pts that is still to be shown, once as many wait
 * as the decoder holds back for B-frames. */
static int64_t choose_dts(struct packet_tap *self, int64_t pts, int32_t depth)
{
    int32_t at = self->unshown_count++;
    for (; at > 0 && self->unshown[at - 1] < pts; at--)
        self->unshown[at] = self->unshown[at - 1];
    self->unshown[at] = pts;
    const int64_t earliest = self->unshown[self->unshown_count - 1];
    const int32_t lacking = MAX(0, MIN(depth, MAX_REORDERED) + 1 - self->unshown_count);
    self->unshown_count -= lacking == 0;
    const int64_t dts = earliest - lacking * self->duration;
    return self->started ? MAX(dts, self->last_dts + 1) : dts;
}

static void retime(struct packet_tap *self, AVPacket *packet, int32_t depth, double duration)
{
    if (duration > 0)
        self->duration = ticks(CLAMP(duration, 1e-4, 3600));
    const int64_t pts = choose_pts(self, packet);
    packet->dts = choose_dts(self, pts, depth);
    packet->pts = MAX(pts, packet->dts);
    if (duration <= 0 && self->started)
        self->duration = CLAMP(packet->dts - self->last_dts, TICKS_A_SECOND / 240, TICKS_A_SECOND);
    packet->duration = self->duration;
    self->last_dts = packet->dts;
    self->latest_pts = MAX(self->latest_pts, packet->pts);
    self->started = true;
}

void packet_tap_take(struct packet_tap *self, const AVCodecContext *decoder, int64_t pts,
                     double duration, struct coded_batch *batch)
{
    if (!self)
        return;
    GPtrArray *packets = g_ptr_array_new_with_free_func(packet_free);
    while (self->waiting.head) {
        g_autoptr(AVPacket) packet = g_queue_pop_head(&self->waiting);
        if (packet->pts == AV_NOPTS_VALUE && decoder->has_b_frames && self->started)
            packet_tap_refuse(self, "its B-frames have no timestamps");
        /* One that is damaged is nowhere to begin. */
        if (packet_is_key(packet) && !describe(self, packet))
            packet->flags &= ~AV_PKT_FLAG_KEY;
        if (!self->format->width)
            continue;
        av_packet_free_side_data(packet);
        retime(self, packet, decoder->has_b_frames, duration);
        packet->stream_index = 0;
        packet->pos = ++self->pos;
        g_ptr_array_add(packets, g_steal_pointer(&packet));
    }
    *batch = (struct coded_batch){packets, .obstacle = self->obstacle};
    if (!self->obstacle && !self->started)
        batch->obstacle = "it has sent no key frame";
    if (batch->obstacle) {
        g_ptr_array_set_size(packets, 0);
        return;
    }
    const int64_t shown_at = pts == AV_NOPTS_VALUE ? INT64_MAX : in_ticks(self, pts) + self->offset;
    batch->shown_at = shown_at <= self->latest_pts ? shown_at : self->last_dts;
    batch->plays_anywhere =
        self->format->codec_id == AV_CODEC_ID_H264 &&
        (self->format->format == AV_PIX_FMT_YUV420P || self->format->format == AV_PIX_FMT_YUVJ420P);
}
