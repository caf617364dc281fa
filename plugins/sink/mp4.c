#include "sink/mp4.h"

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <math.h>

enum {
    MAX_THREADS = 4,
    MAX_LOOKAHEAD = 6, /* frames; all of them have to be encoded at a stop */
    SECONDS_BETWEEN_KEY_FRAMES = 4,
};

/* Each second of video goes to the file as a fragment that needs nothing after it. */
static const char muxer_settings[] =
    "movflags=frag_keyframe+empty_moov+default_base_moof+delay_moov "
    "frag_duration=1000000 flush_packets=1";

struct mp4 {
    char *path;
    AVCodecContext *encoder;
    AVFormatContext *muxer;
    AVPacket *packet;
    int64_t last_duration;
    bool failed;
};

void mp4_free(struct mp4 *self)
{
    if (!self)
        return;
    if (self->muxer)
        avio_closep(&self->muxer->pb);
    avformat_free_context(self->muxer);
    avcodec_free_context(&self->encoder);
    av_packet_free(&self->packet);
    g_free(self->path);
    g_free(self);
}

static fv_status judge(struct mp4 *self, int result)
{
    if (result >= 0)
        return FV_OK;
    self->failed = true;
    return fv_fail(FV_FAILED, "can't write %s: %s", self->path, av_err2str(result));
}

static void describe_video(AVCodecContext *encoder, const struct mp4_options *options)
{
    encoder->width = options->video.width;
    encoder->height = options->video.height;
    encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder->colorspace = options->video.matrix == FV_BT709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
    encoder->color_range = AVCOL_RANGE_MPEG;
    encoder->color_primaries = AVCOL_PRI_BT709;
    encoder->color_trc = AVCOL_TRC_BT709;
    encoder->time_base = (AVRational){1, MP4_TICKS_A_SECOND};
    encoder->framerate = av_d2q(options->rate, 60000);
}

/* A frame that the encoder holds back is one to wait for at a stop, and one lost at a crash. So
 * there are no B-frames, threads share each frame, and it looks under half a second ahead. */
static void tune(AVCodecContext *encoder, const struct mp4_options *options)
{
    encoder->max_b_frames = 0;
    encoder->thread_type = FF_THREAD_SLICE;
    encoder->thread_count = MIN(fv_thread_count(), MAX_THREADS);
    encoder->gop_size = (int)ceil(options->rate * SECONDS_BETWEEN_KEY_FRAMES);
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    void *x264 = encoder->priv_data;
    av_opt_set(x264, "preset", options->preset, 0);
    av_opt_set_double(x264, "crf", 51 - 0.4 * options->quality, 0);
    const int lookahead = options->live ? 0 : MIN((int)(options->rate / 2), MAX_LOOKAHEAD);
    av_opt_set_int(x264, "rc-lookahead", lookahead, 0);
    /* force-cfr only stops rate control from waiting for the next timestamp; they are all kept. */
    av_opt_set(x264, "x264-params", "sync-lookahead=0:force-cfr=1", 0);
}

static fv_status open_encoder(struct mp4 *self, const struct mp4_options *options)
{
    const AVCodec *codec = avcodec_find_encoder_by_name("libx264");
    if (!codec)
        return fv_fail(FV_FAILED, "writing video needs a build of FFmpeg that has libx264");
    self->encoder = avcodec_alloc_context3(codec);
    self->packet = av_packet_alloc();
    if (!self->encoder || !self->packet)
        return judge(self, AVERROR(ENOMEM));
    describe_video(self->encoder, options);
    tune(self->encoder, options);
    if (avcodec_open2(self->encoder, codec, NULL) < 0)
        return fv_fail(FV_FAILED, "H.264 can't hold frames of %dx%d; add a `resize` step",
                       options->video.width, options->video.height);
    return FV_OK;
}

static fv_status open_muxer(struct mp4 *self)
{
    FV_TRY(judge(self, avformat_alloc_output_context2(&self->muxer, NULL, "mp4", NULL)));
    AVStream *stream = avformat_new_stream(self->muxer, NULL);
    if (!stream)
        return judge(self, AVERROR(ENOMEM));
    stream->time_base = self->encoder->time_base;
    FV_TRY(judge(self, avcodec_parameters_from_context(stream->codecpar, self->encoder)));

    g_autofree char *url =
        g_str_equal(self->path, "-") ? g_strdup("pipe:1") : g_strconcat("file:", self->path, NULL);
    FV_TRY(judge(self, avio_open(&self->muxer->pb, url, AVIO_FLAG_WRITE)));
    AVDictionary *settings = NULL;
    av_dict_parse_string(&settings, muxer_settings, "=", " ", 0);
    const int result = avformat_write_header(self->muxer, &settings);
    av_dict_free(&settings);
    return judge(self, result);
}

fv_status mp4_open(const struct mp4_options *options, struct mp4 **opened)
{
    struct mp4 *self = g_new0(struct mp4, 1);
    self->path = g_strdup(options->path);
    fv_status status = open_encoder(self, options);
    if (status == FV_OK)
        status = open_muxer(self);
    if (status != FV_OK)
        g_clear_pointer(&self, mp4_free);
    *opened = self;
    return status;
}

/* With NULL, empties the encoder. */
static fv_status encode(struct mp4 *self, const AVFrame *frame)
{
    FV_TRY(judge(self, avcodec_send_frame(self->encoder, frame)));
    for (;;) {
        const int result = avcodec_receive_packet(self->encoder, self->packet);
        if (result == AVERROR(EAGAIN) || result == AVERROR_EOF)
            return FV_OK;
        FV_TRY(judge(self, result));
        /* The muxer goes by the next timestamp, and by this only for the last frame of all. */
        self->packet->duration = self->last_duration;
        av_packet_rescale_ts(self->packet, self->encoder->time_base,
                             self->muxer->streams[0]->time_base);
        FV_TRY(judge(self, av_write_frame(self->muxer, self->packet)));
    }
}

fv_status mp4_write(struct mp4 *self, const AVFrame *frame, int64_t duration)
{
    self->last_duration = duration;
    return encode(self, frame);
}

fv_status mp4_finish(struct mp4 *self)
{
    if (self->failed)
        return FV_OK;
    FV_TRY(encode(self, NULL));
    FV_TRY(judge(self, av_write_trailer(self->muxer)));
    return judge(self, avio_closep(&self->muxer->pb));
}
