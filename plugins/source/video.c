#include "source/video.h"

#include "common/clock.h"
#include "common/frame.h"
#include "source/nvdec.h"
#include "source/skipper.h"
#include "source/thinner.h"
#include "source/timeline.h"

#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <math.h>

/* Keeps rounding from moving a frame across `start` or the end. */
static const double time_tolerance = 1e-6;

/* A camera that is joined between key frames gets this many times `timeout` to send one. */
static const double key_frame_patience = 6;

struct video {
    fv_node *node;
    struct video_options options;
    struct demuxer demuxer;
    struct skipper skipper;
    struct thinner thinner;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
    AVFrame *ahead; /* decoded, and waiting for the spared frames before it */
    struct scaler scaler;
    struct timeline timeline;
    struct pace pace;
    fv_orientation orientation;
    int64_t index;      /* of `frame` */
    int64_t damaged_at; /* how many packets had been read at the latest damage */
    bool awaits_key_frame;
    bool timed_by_arrival;
    bool warned;
    bool delivered;
};

void video_free(struct video *self)
{
    if (!self)
        return;
    scaler_clear(&self->scaler);
    av_frame_free(&self->frame);
    av_frame_free(&self->ahead);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->decoder);
    skipper_clear(&self->skipper);
    thinner_clear(&self->thinner);
    demuxer_close(&self->demuxer);
    g_free(self);
}

static fv_status open_decoder(struct video *self)
{
    const AVStream *stream = self->demuxer.stream;
    const char *name = avcodec_get_name(stream->codecpar->codec_id);
    const AVCodec *codec = avcodec_find_decoder(stream->codecpar->codec_id);
    if (!codec)
        return fv_fail(FV_FAILED, "this build of FFmpeg can't decode the %s video of %s", name,
                       self->options.uri);
    const int width = stream->codecpar->width, height = stream->codecpar->height;
    if (MAX(width, height) > FV_MAX_IMAGE_SIDE || (int64_t)width * height > FV_MAX_IMAGE_PIXELS)
        return fv_fail(FV_FAILED, "%s is %dx%d, past the limit of %d pixels a side and %d in all",
                       self->options.uri, width, height, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_PIXELS);
    self->decoder = avcodec_alloc_context3(codec);
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    self->ahead = av_frame_alloc();
    if (!self->decoder || !self->packet || !self->frame || !self->ahead)
        return fv_fail(FV_FAILED, "out of memory for a video");
    self->decoder->pkt_timebase = stream->time_base;
    self->decoder->thread_count = self->options.threads;
    self->decoder->max_pixels = FV_MAX_IMAGE_PIXELS;
    if (fv_node_queue(self->node))
        nvdec_attach(self->decoder, codec, fv_node_queue(self->node));
    int result = avcodec_parameters_to_context(self->decoder, stream->codecpar);
    if (result < 0 || (result = avcodec_open2(self->decoder, codec, NULL)) < 0)
        return fv_fail(FV_FAILED, "can't decode the %s video of %s: %s", name, self->options.uri,
                       av_err2str(result));
    return FV_OK;
}

/* Frames a second as the container or the codec states it, or 0. */
static double stated_rate(const struct video *self)
{
    const AVStream *stream = self->demuxer.stream;
    const AVRational rates[] = {stream->avg_frame_rate, self->decoder->framerate,
                                stream->r_frame_rate};
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        if (rates[i].num > 0 && rates[i].den > 0)
            return av_q2d(rates[i]);
    }
    return 0;
}

static void announce_length(const struct video *self)
{
    const AVStream *stream = self->demuxer.stream;
    double seconds = stream->duration > 0 ? stream->duration * av_q2d(stream->time_base)
                                          : (double)self->demuxer.format->duration / AV_TIME_BASE;
    seconds -= self->options.start;
    if (self->options.duration > 0)
        seconds = fmin(seconds, self->options.duration);
    const double frames = seconds * stated_rate(self);
    if (frames >= 1 && frames < INT32_MAX)
        fv_node_set_expected_frames(self->node, llround(frames));
}

fv_status video_open(fv_node *node, const struct video_options *options, struct video **opened)
{
    g_autoptr(video) self = g_new(struct video, 1);
    *self = (struct video){.node = node, .options = *options, .index = -1, .damaged_at = -1};
    FV_TRY(demuxer_open(&self->demuxer, node, options->uri, options->login, options->timeout));
    FV_TRY(open_decoder(self));

    const bool live = self->demuxer.live;
    skipper_init(&self->skipper, &self->demuxer, options->start > 0 && !live);
    thinner_init(&self->thinner, &self->demuxer, options->every);
    self->orientation = demuxer_orientation(&self->demuxer);
    /* Joined between key frames, HEVC gives grey frames and does not flag them. */
    self->awaits_key_frame = self->decoder->codec_id == AV_CODEC_ID_HEVC;
    /* For these, FFmpeg makes timestamps up. */
    const AVInputFormat *format = self->demuxer.format->iformat;
    self->timed_by_arrival = live && ((format->flags & AVFMT_NOTIMESTAMPS) ||
                                      av_match_name(format->name, "mpjpeg,jpeg_pipe"));
    if (live)
        self->options.start = self->options.duration = 0;
    else
        announce_length(self);
    *opened = g_steal_pointer(&self);
    return FV_OK;
}

bool video_is_live(const struct video *self)
{
    return self->demuxer.live;
}

/* Decoders recover at the next key frame, so damage costs only the frames up to it. */
static fv_status tolerate(struct video *self, int result)
{
    if (result == AVERROR(ENOMEM))
        return fv_fail(FV_FAILED, "out of memory while decoding %s", self->options.uri);
    if (result < 0)
        self->damaged_at = self->demuxer.packets;
    /* A live source is usually joined in the middle of something. */
    if (result < 0 && !self->warned && (self->delivered || !self->demuxer.live)) {
        self->warned = true;
        fv_node_log(self->node, FV_LOG_WARNING,
                    "%s is damaged after %.2f seconds; frames may be missing or spoilt",
                    self->options.uri, self->timeline.time);
    }
    return FV_OK;
}

static fv_status feed_decoder(struct video *self)
{
    /* However the packets end, the frames that the decoder still holds come first. */
    if (skipper_read(&self->skipper, self->packet) != FV_OK) {
        const int result = avcodec_send_packet(self->decoder, NULL);
        return result == AVERROR_EOF ? skipper_read(&self->skipper, self->packet) : FV_OK;
    }
    if (self->packet->flags & AV_PKT_FLAG_KEY)
        self->awaits_key_frame = false;
    const bool usable = !self->awaits_key_frame && self->packet->size > 0;
    const bool spared = usable && thinner_spares(&self->thinner, self->packet,
                                                 self->delivered ? self->index + 1 : 0);
    self->decoder->skip_frame = spared ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
    const int result = usable ? avcodec_send_packet(self->decoder, self->packet) : 0;
    av_packet_unref(self->packet);
    return tolerate(self, result);
}

static fv_status decode_into(struct video *self, AVFrame *frame)
{
    const double began = clock_now();
    const double patience = self->options.timeout * (self->delivered ? 1 : key_frame_patience);
    while (!fv_node_stopping(self->node)) {
        const int result = avcodec_receive_frame(self->decoder, frame);
        if (result >= 0)
            return tolerate(self, frame->decode_error_flags ? AVERROR_INVALIDDATA : 0);
        if (result == AVERROR_EOF)
            return skipper_read(&self->skipper, self->packet);
        /* The demuxer notices only silence, and not packets that never make a frame. */
        if (self->demuxer.live && !self->demuxer.timed_out && clock_now() > began + patience)
            return fv_fail(FV_TIMEOUT,
                           "%s sent nothing that can be decoded for %g seconds; check it, or raise "
                           "`timeout`",
                           self->options.uri, patience);
        FV_TRY(result == AVERROR(EAGAIN) ? feed_decoder(self) : tolerate(self, result));
    }
    return FV_END;
}

/* A frame that was spared is the one before it, at another time. */
static fv_status decode_frame(struct video *self)
{
    if (!self->thinner.waiting)
        return decode_into(self, self->frame);
    const fv_status status = self->ahead->buf[0] ? FV_OK : decode_into(self, self->ahead);
    const int64_t gap =
        thinner_next_gap(&self->thinner, status == FV_OK ? self->ahead->pts : INT64_MAX);
    if (gap != AV_NOPTS_VALUE) {
        self->frame->best_effort_timestamp = gap;
        return FV_OK;
    }
    FV_TRY(status);
    av_frame_unref(self->frame);
    av_frame_move_ref(self->frame, self->ahead);
    return FV_OK;
}

static void time_frame(struct video *self)
{
    if (self->timed_by_arrival) {
        timeline_advance(&self->timeline, clock_now(), 0);
        return;
    }
#if LIBAVUTIL_VERSION_MAJOR >= 58
    const int64_t ticks = self->frame->duration;
#else
    const int64_t ticks = self->frame->pkt_duration;
#endif
    const int64_t stamp = self->frame->best_effort_timestamp;
    const double tick = av_q2d(self->demuxer.stream->time_base), rate = stated_rate(self);
    const double usual = rate > 0 ? 1 / rate : 0;
    timeline_advance(&self->timeline, stamp == AV_NOPTS_VALUE ? NAN : stamp * tick,
                     ticks > 0 ? ticks * tick : usual);
}

/* From the first frame, goes on to a frame close before `start`, or else to the second. */
static fv_status skip_ahead(struct video *self)
{
    const int64_t first = self->frame->best_effort_timestamp;
    const double target = first + self->options.start / av_q2d(self->demuxer.stream->time_base);
    const int64_t key = skipper_skip(&self->skipper, (int64_t)fmin(target, 0x1p62));
    if (key == AV_NOPTS_VALUE) {
        self->index++;
        return decode_frame(self);
    }
    avcodec_flush_buffers(self->decoder);
    do /* frames shown before the key frame may refer to dropped ones */
        FV_TRY(decode_frame(self));
    while (self->frame->pts != AV_NOPTS_VALUE && self->frame->pts < key);
    self->index = skipper_count(&self->skipper, first, MAX(key, self->frame->pts));
    return FV_OK;
}

bool video_is_early(const struct video_options *options, double time)
{
    return time < options->start - time_tolerance;
}

bool video_is_late(const struct video_options *options, double time)
{
    return options->duration > 0 && time >= options->start + options->duration - time_tolerance;
}

static bool is_early(const struct video *self)
{
    return video_is_early(&self->options, self->timeline.time);
}

static fv_status next_frame(struct video *self)
{
    do {
        if (self->index == 0 && is_early(self)) {
            FV_TRY(skip_ahead(self));
        } else {
            FV_TRY(decode_frame(self));
            self->index++;
        }
        time_frame(self);
        /* What was held back while a camera stayed silent is stale. */
    } while (is_early(self) || (self->demuxer.live && self->demuxer.timed_out));
    return FV_OK;
}

static fv_status explain_no_frames(const struct video *self)
{
    if (self->index < 0)
        return fv_fail(FV_FAILED,
                       "%s has no frames that can be decoded; they are damaged, or past the limit "
                       "of %d pixels",
                       self->options.uri, FV_MAX_IMAGE_PIXELS);
    return fv_fail(FV_FAILED, "`start` is %g seconds, but the last frame of %s is at %g",
                   self->options.start, self->options.uri, self->timeline.time);
}

static fv_status make_image(struct video *self, fv_image **upright)
{
    g_autoptr(fv_image) stored = NULL;
    if (self->frame->format == AV_PIX_FMT_CUDA)
        FV_TRY(
            nvdec_frame_to_image(self->frame, fv_node_queue(self->node), &self->scaler, &stored));
    else
        FV_TRY(frame_to_image(self->frame, &self->scaler, &stored));
    return fv_image_orient(stored, self->orientation, upright, NULL);
}

fv_status video_read(struct video *self, struct video_frame *frame)
{
    const fv_status status = next_frame(self);
    if (status == FV_END && !self->delivered && !fv_node_stopping(self->node))
        return explain_no_frames(self);
    /* In a raw stream, this is the only sign of a cut. */
    if (status == FV_END && self->damaged_at == self->demuxer.packets &&
        !fv_node_stopping(self->node))
        return fv_fail(FV_FAILED,
                       "%s is truncated, or damaged at its end; the frames before were read",
                       self->options.uri);
    FV_TRY(status);
    const struct timeline *timeline = &self->timeline;
    if (video_is_late(&self->options, timeline->time))
        return FV_END;
    /* Or else most of each segment would be dropped as a backlog. */
    if (self->demuxer.live && self->demuxer.playlist)
        FV_TRY(pace_wait(&self->pace, self->node, timeline->time));

    self->delivered = true;
    *frame = (struct video_frame){.index = self->index,
                                  .time = timeline->time,
                                  .duration = timeline->duration,
                                  .discontinuity = timeline->restarted};
    return make_image(self, &frame->image);
}

void video_fill_packet(const char *uri, const struct video_frame *frame, fv_packet *packet)
{
    fv_packet_set_source_name(packet, uri);
    fv_packet_set_index(packet, frame->index);
    fv_packet_set_time(packet, frame->time, frame->duration);
    if (frame->discontinuity)
        fv_packet_mark_discontinuity(packet);
    if (frame->image)
        fv_packet_set_source_image(packet, frame->image);
}
