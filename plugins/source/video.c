#include "source/video.h"

#include "common/clock.h"
#include "source/decoder.h"
#include "source/display.h"
#include "source/timeline.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <math.h>

enum {
    USUAL_THREADS = 8, /* at most */
    PIXELS_A_LIVE_THREAD = 3000000,
};

/* Keeps rounding from moving a frame across `start` or the end. */
static const double time_tolerance = 1e-6;

struct video {
    fv_node *node;
    struct video_options options;
    struct demuxer demuxer;
    struct decoder decoder;
    struct ordered_frame frame;
    struct display display;
    struct timeline timeline;
    struct pace pace;
    int64_t index; /* of `frame` */
    bool timed_by_arrival;
    bool may_lack_rate;
    bool follows_damage;
    bool delivered;
};

void video_free(struct video *self)
{
    if (!self)
        return;
    display_clear(&self->display);
    decoder_close(&self->decoder);
    demuxer_close(&self->demuxer);
    g_free(self);
}

/* Frames a second as the container or the codec states it, or 0. */
static double stated_rate(const struct video *self)
{
    const AVStream *stream = self->demuxer.stream;
    const AVRational rates[] = {stream->avg_frame_rate, self->decoder.codec->framerate,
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

/* Half of the stream's cores, since the other steps need the rest. Each further thread delays a
 * camera by a frame, so that gets only what its size calls for. */
static int32_t threads_for(const struct video *self)
{
    const AVCodecParameters *coded = self->demuxer.stream->codecpar;
    const int64_t needed = 1 + (int64_t)coded->width * coded->height / PIXELS_A_LIVE_THREAD;
    const int32_t share = CLAMP(fv_node_core_share(self->node) / 2, 1, USUAL_THREADS);
    if (self->options.threads)
        return self->options.threads;
    return self->demuxer.live ? (int32_t)MIN(needed, share) : share;
}

fv_status video_open(fv_node *node, const struct video_options *options, struct video **opened)
{
    g_autoptr(video) self = g_new(struct video, 1);
    *self = (struct video){.node = node, .options = *options, .index = -1};
    FV_TRY(demuxer_open(&self->demuxer, node, &self->options));
    self->display.demuxer = &self->demuxer;
    const bool live = self->demuxer.live;
    FV_TRY(decoder_open(&self->decoder, &self->demuxer, threads_for(self), options->every,
                        options->start > 0 && !live && !options->fps));
    /* For these, FFmpeg makes timestamps up. */
    const AVInputFormat *format = self->demuxer.format->iformat;
    self->timed_by_arrival = live && ((format->flags & AVFMT_NOTIMESTAMPS) ||
                                      av_match_name(format->name, "mpjpeg,jpeg_pipe"));
    /* The demuxers of raw streams have an option for the rate that they assume. */
    self->may_lack_rate = !live && !options->fps && format->priv_class &&
                          av_opt_find(self->demuxer.format->priv_data, "framerate", NULL, 0, 0);
    /* Its guess would pass for the codec's word. */
    if (self->may_lack_rate)
        self->decoder.codec->framerate = (AVRational){0, 1};
    if (self->timed_by_arrival)
        packet_tap_refuse(self->decoder.tap, "the video has no timestamps");
    if (options->start > 0 || options->pixel_aspect > 0 || (!live && options->fps > 0))
        packet_tap_refuse(self->decoder.tap, "`decode` has a `start`, `fps` or `pixel_aspect`");
    if (live)
        self->options.start = self->options.duration = self->options.fps = 0;
    else if (!options->fps)
        announce_length(self);
    *opened = g_steal_pointer(&self);
    return FV_OK;
}

bool video_is_live(const struct video *self)
{
    return self->demuxer.live;
}

bool video_seems_live(const struct video *self)
{
    return self->demuxer.seems_live;
}

uint32_t video_checksum(const struct video *self)
{
    return self->demuxer.first_packet;
}

static fv_status decode_frame(struct video *self)
{
    self->follows_damage = self->frame.damaged;
    self->decoder.next_index = self->delivered ? self->index + 1 : 0;
    return decoder_read(&self->decoder, &self->frame);
}

static void time_frame(struct video *self)
{
    if (self->timed_by_arrival) {
        timeline_advance(&self->timeline, clock_now(), 0);
        return;
    }
    if (self->options.fps) {
        timeline_advance(&self->timeline, (double)self->index / self->options.fps,
                         1 / self->options.fps);
        return;
    }
    const int64_t stamp = self->frame.pts, ticks = self->frame.duration;
    const double tick = av_q2d(self->demuxer.stream->time_base), rate = stated_rate(self);
    const double usual = rate > 0 ? 1 / rate : 0;
    timeline_advance(&self->timeline, stamp == AV_NOPTS_VALUE ? NAN : stamp * tick,
                     ticks > 0 ? ticks * tick : usual);
}

/* From the first frame, goes on to a frame close before `start`, or else to the second. */
static fv_status skip_ahead(struct video *self)
{
    const int64_t first = self->frame.pts;
    struct seek *seek = &self->decoder.seek;
    const double target = first + self->options.start / av_q2d(self->demuxer.stream->time_base);
    const int64_t key = seek_skip(seek, (int64_t)fmin(target, 0x1p62));
    if (key == AV_NOPTS_VALUE) {
        self->index++;
        return decode_frame(self);
    }
    decoder_flush(&self->decoder);
    int64_t shown;
    do { /* frames shown before the key frame may refer to dropped ones */
        FV_TRY(decode_frame(self));
        shown = self->frame.outcome == FRAME_DECODED ? self->decoder.frame->pts : self->frame.pts;
    } while (shown != AV_NOPTS_VALUE && shown < key);
    self->index = seek_count(seek, first, MAX(key, shown));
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
    const struct timeline *timeline = &self->timeline;
    if (self->frame.outcome == FRAME_HOLE)
        return timeline->time + timeline->duration < self->options.start + time_tolerance;
    return video_is_early(&self->options, timeline->time);
}

static fv_status next_frame(struct video *self)
{
    do {
        if (self->index == 0 && is_early(self) && !self->options.fps) {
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

/* By its second frame, the codec has stated any rate that it has. */
static void warn_of_guessed_rate(struct video *self)
{
    if (!self->may_lack_rate || self->index == 0)
        return;
    self->may_lack_rate = false;
    if (self->decoder.codec->framerate.num <= 0)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "%s states no frame rate, so its times assume %.4g frames a second; set `fps`",
                    self->options.uri,
                    self->timeline.duration > 0 ? 1 / self->timeline.duration : 25);
}

static fv_status explain_damage(const struct video *self)
{
    const char *uri = self->options.uri;
    const double time = self->timeline.time;
    if (self->frame.outcome == FRAME_HOLE)
        return fv_fail(FV_BAD_DATA, "%s is damaged: the frames from %.2f to %.2f seconds are lost",
                       uri, time, time + self->timeline.duration);
    return fv_fail(FV_BAD_DATA, "%s is damaged: the frame at %.2f seconds is %s", uri, time,
                   self->frame.outcome == FRAME_LOST ? "lost"
                                                     : "corrupt, or refers to one that is");
}

static void take_packets(struct video *self, struct video_frame *frame)
{
    const struct decoder *decoder = &self->decoder;
    const fv_image_info *shown = fv_image_describe(frame->image);
    if (decoder->tap &&
        (self->display.filtered || demuxer_orientation(&self->demuxer) != FV_UPRIGHT ||
         shown->width != decoder->frame->width || shown->height != decoder->frame->height))
        packet_tap_refuse(decoder->tap,
                          "its frames are rotated, stretched, deinterlaced or tone-mapped");
    packet_tap_take(decoder->tap, decoder->codec, self->frame.pts, frame->duration, &frame->coded);
}

fv_status video_read(struct video *self, struct video_frame *frame)
{
    const double began = clock_now() - self->demuxer.waited;
    const fv_status status = next_frame(self);
    const double decoding = clock_now() - self->demuxer.waited - began;
    if (status == FV_END && !self->delivered && !fv_node_stopping(self->node))
        return explain_no_frames(self);
    /* In a raw stream, this is the only sign of a cut. */
    if (status == FV_END && self->decoder.damaged_at == self->decoder.serial &&
        !fv_node_stopping(self->node))
        return fv_fail(FV_FAILED,
                       "%s is truncated, or damaged at its end; the frames before were read",
                       self->options.uri);
    FV_TRY(status);
    const struct timeline *timeline = &self->timeline;
    if (video_is_late(&self->options, timeline->time))
        return FV_END;
    /* Or else most of each segment would be dropped by the leaky queue. */
    if (self->demuxer.live && self->demuxer.playlist)
        FV_TRY(pace_wait(&self->pace, self->node, timeline->time));

    warn_of_guessed_rate(self);
    self->delivered = true;
    *frame = (struct video_frame){.index = self->index,
                                  .time = timeline->time,
                                  .duration = timeline->duration,
                                  .discontinuity = timeline->restarted};
    frame->discontinuity |= self->follows_damage && !self->frame.damaged;
    const double decoded = clock_now();
    /* A frame that was spared is the one before it, at another time. */
    if (self->frame.outcome <= FRAME_SPARED && self->decoder.frame->buf[0])
        FV_TRY(display_frame(&self->display, self->decoder.frame, self->index % self->options.every,
                             &frame->image));
    frame->work = decoding + clock_now() - decoded;
    if (frame->image)
        take_packets(self, frame);
    return self->frame.damaged ? explain_damage(self) : FV_OK;
}

void video_frame_clear(struct video_frame *frame)
{
    g_clear_pointer(&frame->image, fv_image_unref);
    g_clear_pointer(&frame->coded.packets, g_ptr_array_unref);
}

fv_status video_fill_packet(const char *uri, const struct video_frame *frame, fv_packet *packet)
{
    fv_packet_set_source_name(packet, uri);
    fv_packet_set_index(packet, frame->index);
    fv_packet_set_time(packet, frame->time, frame->duration);
    if (frame->discontinuity)
        fv_packet_mark_discontinuity(packet);
    if (frame->image)
        fv_packet_set_source_image(packet, frame->image);
    g_autoptr(GPtrArray) packets = frame->coded.packets;
    return packets ? fv_packet_add_coded(packet, &coded_batch_type, &frame->coded) : FV_OK;
}
