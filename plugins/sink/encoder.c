#include "sink/encoder.h"

#include "sink/fit.h"

#include <libavutil/opt.h>
#include <math.h>

enum {
    MAX_THREADS = 4,
    MAX_LOOKAHEAD = 6, /* frames; all of them have to be encoded at a stop */
    USUAL_RATE = 25,
};

/* MP4 counts a frame's ticks in 31 bits. */
static const double longest_frame = 6 * 3600;
static const double shortest_frame = 2.0 / TICKS_A_SECOND;

const char *const encoder_presets[] = {"ultrafast", "superfast", "veryfast", "faster",
                                       "fast",      "medium",    "slow",     NULL};

void encoder_clear(struct encoder *self)
{
    avcodec_free_context(&self->context);
    scaler_clear(&self->scaler);
    *self = (struct encoder){.options = self->options};
}

static double within_limits(double seconds)
{
    return CLAMP(seconds, shortest_frame, longest_frame);
}

double encoder_time_of(const struct encoder *self, const fv_frame *frame)
{
    const double elapsed = frame->time - self->source_time;
    return self->context ? self->time + (elapsed > 0 ? within_limits(elapsed) : self->duration) : 0;
}

static void keep_time(struct encoder *self, const fv_frame *frame)
{
    const double time = encoder_time_of(self, frame);
    /* Where the source does not say how long a frame lasts, the one before is the best guess. */
    if (frame->duration > 0)
        self->duration = within_limits(frame->duration);
    else if (!self->context || isnan(frame->time))
        self->duration = 1 / (self->options.fps > 0 ? self->options.fps : USUAL_RATE);
    else if (!frame->discontinuity)
        self->duration = time - self->time;
    self->time = time;
    self->source_time = frame->time;
}

static void describe_video(AVCodecContext *context, const fv_image_info *video, double rate)
{
    context->width = video->width;
    context->height = video->height;
    context->pix_fmt = AV_PIX_FMT_YUV420P;
    context->colorspace = video->matrix == FV_BT709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
    context->color_range = AVCOL_RANGE_MPEG;
    context->color_primaries = AVCOL_PRI_BT709;
    context->color_trc = AVCOL_TRC_BT709;
    context->time_base = (AVRational){1, TICKS_A_SECOND};
    context->framerate = av_d2q(rate, 60000);
}

/* A frame that the encoder holds back is one to wait for at a stop, and one lost at a crash. So
 * there are no B-frames, threads share each frame, and it looks under half a second ahead. */
static void tune(AVCodecContext *context, const struct encoder_options *options, double rate,
                 bool live)
{
    context->max_b_frames = 0;
    context->thread_type = FF_THREAD_SLICE;
    context->thread_count = MIN(fv_thread_count(), MAX_THREADS);
    /* Key frames are asked for by time, since a live source may drop most of its frames. */
    context->gop_size = 2 * (int)ceil(rate * options->key_interval);
    context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    void *x264 = context->priv_data;
    av_opt_set(x264, "preset", encoder_presets[options->preset], 0);
    av_opt_set_double(x264, "crf", 51 - 0.4 * options->quality, 0);
    const int lookahead = live || options->immediate ? 0 : MIN((int)(rate / 2), MAX_LOOKAHEAD);
    av_opt_set_int(x264, "rc-lookahead", lookahead, 0);
    if (options->immediate)
        av_opt_set_int(x264, "sc_threshold", 0, 0);
    /* force-cfr only stops rate control from waiting for the next timestamp; they are all kept. */
    av_opt_set(x264, "x264-params", "sync-lookahead=0:force-cfr=1", 0);
}

static fv_status open_context(struct encoder *self, const fv_packet *first)
{
    const AVCodec *codec = avcodec_find_encoder_by_name("libx264");
    if (!codec)
        return fv_fail(FV_FAILED, "writing video needs a build of FFmpeg that has libx264");
    if (!(self->context = avcodec_alloc_context3(codec)))
        return fv_fail(FV_FAILED, "out of memory for a video");
    self->video = fit_choose(fv_image_describe(fv_packet_image(first, NULL)));
    const double rate = CLAMP(1 / self->duration, 1, 240);
    describe_video(self->context, &self->video, rate);
    tune(self->context, &self->options, rate, fv_packet_frame(first)->utc > 0);
    if (avcodec_open2(self->context, codec, NULL) < 0)
        return fv_fail(FV_FAILED, "H.264 can't hold frames of %dx%d; add a `resize` step",
                       self->video.width, self->video.height);
    return FV_OK;
}

static fv_status make_frame(struct encoder *self, const fv_packet *packet, AVFrame **frame)
{
    keep_time(self, fv_packet_frame(packet));
    if (!self->context)
        FV_TRY(open_context(self, packet));
    FV_TRY(fit_frame(fv_packet_image(packet, NULL), &self->video, &self->scaler, frame));
    (*frame)->pts = llround(self->time * TICKS_A_SECOND);
    if (self->time - self->key_time > self->options.key_interval - shortest_frame) {
        (*frame)->pict_type = AV_PICTURE_TYPE_I;
        self->key_time = self->time;
    }
    return FV_OK;
}

fv_status encoder_send(struct encoder *self, const fv_packet *packet)
{
    g_autoptr(AVFrame) frame = NULL;
    if (packet)
        FV_TRY(make_frame(self, packet, &frame));
    const int result = avcodec_send_frame(self->context, frame);
    return result < 0 ? fv_fail(FV_FAILED, "can't encode a frame: %s", av_err2str(result)) : FV_OK;
}

AVPacket *encoder_receive(struct encoder *self)
{
    g_autoptr(AVPacket) encoded = av_packet_alloc();
    if (!encoded || avcodec_receive_packet(self->context, encoded) < 0)
        return NULL;
    /* A muxer goes by the next timestamp, and by this only for the last frame of all. */
    encoded->duration = llround(self->duration * TICKS_A_SECOND);
    return g_steal_pointer(&encoded);
}
