#include "sink/encoder.h"

#include "sink/fit.h"
#include "sink/nvenc.h"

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

static void close_context(struct encoder *self)
{
    /* Which also readies this thread for FFmpeg's calls of CUDA. */
    if (fv_queue_finish(self->queue) != FV_OK)
        fv_log(FV_LOG_DEBUG, "%s", fv_error_message());
    avcodec_free_context(&self->context);
    g_clear_pointer(&self->queue, fv_queue_unref);
}

void encoder_clear(struct encoder *self)
{
    close_context(self);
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
    context->sample_aspect_ratio = (AVRational){1, 1};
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

static double crf_of(const struct encoder_options *options)
{
    return 51 - 0.4 * options->quality;
}

/* A frame that the encoder holds back is one to wait for at a stop, and one lost at a crash. So
 * there are no B-frames. */
static fv_status new_context(struct encoder *self, const char *name, double rate)
{
    const AVCodec *codec = avcodec_find_encoder_by_name(name);
    if (!codec)
        return fv_fail(FV_FAILED, "this build of FFmpeg has no %s to write video with", name);
    if (!(self->context = avcodec_alloc_context3(codec)))
        return fv_fail(FV_FAILED, "out of memory for a video");
    describe_video(self->context, &self->video, rate);
    self->context->max_b_frames = 0;
    /* Key frames are asked for by time, since a live source may drop most of its frames. */
    self->context->gop_size = 2 * (int)ceil(rate * self->options.key_interval);
    self->context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return FV_OK;
}

/* Threads share each frame, and it looks under half a second ahead. */
static fv_status open_x264(struct encoder *self, const fv_image_info *first, double rate, bool live)
{
    const struct encoder_options *options = &self->options;
    self->video = fit_choose(first, false);
    FV_TRY(new_context(self, "libx264", rate));
    self->context->thread_type = FF_THREAD_SLICE;
    self->context->thread_count = MIN(fv_thread_count(), MAX_THREADS);
    void *x264 = self->context->priv_data;
    av_opt_set(x264, "preset", encoder_presets[options->preset], 0);
    av_opt_set_double(x264, "crf", crf_of(options), 0);
    const int lookahead = live || options->immediate ? 0 : MIN((int)(rate / 2), MAX_LOOKAHEAD);
    av_opt_set_int(x264, "rc-lookahead", lookahead, 0);
    if (options->immediate)
        av_opt_set_int(x264, "sc_threshold", 0, 0);
    /* force-cfr only stops rate control from waiting for the next timestamp; they are all kept. */
    av_opt_set(x264, "x264-params", "sync-lookahead=0:force-cfr=1", 0);
    if (avcodec_open2(self->context, NULL, NULL) < 0)
        return fv_fail(FV_FAILED, "H.264 can't hold frames of %dx%d; add a `resize` step",
                       self->video.width, self->video.height);
    return FV_OK;
}

/* On a queue of its own, so that the stream's later frames do not wait for the encoder. */
static fv_status open_nvenc(struct encoder *self, const fv_image_info *first, double rate)
{
    const struct encoder_options *options = &self->options;
    self->video = fit_choose(first, true);
    FV_TRY(new_context(self, "h264_nvenc", rate));
    FV_TRY(fv_queue_new(fv_queue_device(options->gpu), &self->queue));
    return nvenc_open(
        self->context, self->queue,
        &(struct nvenc_options){options->preset, crf_of(options), options->immediate});
}

static fv_status open_context(struct encoder *self, const fv_packet *packet)
{
    const fv_image_info first = *fv_image_describe(fv_packet_image(packet, NULL));
    const double rate = CLAMP(1 / self->duration, 1, 240);
    self->pos = packet_first_pos();
    if (self->options.gpu) {
        if (open_nvenc(self, &first, rate) == FV_OK)
            return FV_OK;
        fv_log_once(FV_LOG_WARNING, "NVENC can't be used, so the CPU encodes: %s",
                    fv_error_message());
        close_context(self);
    }
    return open_x264(self, &first, rate, fv_packet_frame(packet)->utc > 0);
}

static fv_status make_frame(struct encoder *self, const fv_packet *packet, AVFrame **frame)
{
    keep_time(self, fv_packet_frame(packet));
    if (!self->context)
        FV_TRY(open_context(self, packet));
    g_autoptr(fv_image) fitted = NULL;
    FV_TRY(fit_image(fv_packet_image(packet, NULL), &self->video, &self->scaler, &fitted));
    FV_TRY(self->queue ? nvenc_frame_from_image(self->context, self->queue, fitted, frame)
                       : frame_from_image(fitted, frame));
    (*frame)->pts = ticks(self->time);
    if (self->time - self->key_time > self->options.key_interval - shortest_frame) {
        (*frame)->pict_type = AV_PICTURE_TYPE_I;
        self->key_time = self->time;
    }
    return FV_OK;
}

fv_status encoder_send(struct encoder *self, const fv_packet *packet)
{
    g_autoptr(AVFrame) frame = NULL;
    FV_TRY(packet ? make_frame(self, packet, &frame) : fv_queue_finish(self->queue));
    const int result = avcodec_send_frame(self->context, frame);
    return result < 0 ? fv_fail(FV_FAILED, "can't encode a frame: %s", av_err2str(result)) : FV_OK;
}

AVPacket *encoder_receive(struct encoder *self)
{
    g_autoptr(AVPacket) encoded = av_packet_alloc();
    if (!encoded || avcodec_receive_packet(self->context, encoded) < 0)
        return NULL;
    /* A muxer goes by the next timestamp, and by this only for the last frame of all. */
    encoded->duration = ticks(self->duration);
    encoded->pos = ++self->pos;
    AVCodecParameters *format = packet_is_key(encoded) ? packet_add_format(encoded) : NULL;
    if (!format || avcodec_parameters_from_context(format, self->context) < 0)
        encoded->flags &= ~AV_PKT_FLAG_KEY;
    return g_steal_pointer(&encoded);
}
