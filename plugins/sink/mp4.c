#include "sink/mp4.h"

#include <libavformat/avformat.h>
#include <unistd.h>

/* Each second of video goes to the file as a fragment that needs nothing after it. */
static const char muxer_settings[] =
    "movflags=frag_keyframe+empty_moov+default_base_moof+delay_moov "
    "frag_duration=1000000 flush_packets=1";

struct mp4 {
    char *path;
    AVFormatContext *muxer;
    int64_t origin;     /* the first frame's timestamp */
    int64_t whole_size; /* up to the end of the last fragment that was written in full */
    bool failed;
};

void mp4_free(struct mp4 *self)
{
    if (!self)
        return;
    const bool torn =
        self->failed && self->muxer && self->muxer->pb && !g_str_equal(self->path, "-");
    if (self->muxer)
        avio_closep(&self->muxer->pb);
    /* Half of a fragment's header makes the whole file unreadable. */
    if (torn && truncate(self->path, self->whole_size) != 0)
        fv_log(FV_LOG_DEBUG, "%s is left as it is", self->path);
    avformat_free_context(self->muxer);
    g_free(self->path);
    g_free(self);
}

static fv_status judge(struct mp4 *self, int result)
{
    if (result >= 0)
        return FV_OK;
    self->failed = true;
    return fv_fail(FV_FAILED, "can't write %s: %s",
                   g_str_equal(self->path, "-") ? "to standard output" : self->path,
                   av_err2str(result));
}

static fv_status open_muxer(struct mp4 *self, const AVCodecContext *encoder)
{
    FV_TRY(judge(self, avformat_alloc_output_context2(&self->muxer, NULL, "mp4", NULL)));
    AVStream *stream = avformat_new_stream(self->muxer, NULL);
    if (!stream)
        return judge(self, AVERROR(ENOMEM));
    stream->time_base = encoder->time_base;
    FV_TRY(judge(self, avcodec_parameters_from_context(stream->codecpar, encoder)));

    g_autofree char *url =
        g_str_equal(self->path, "-") ? g_strdup("pipe:1") : g_strconcat("file:", self->path, NULL);
    FV_TRY(judge(self, avio_open(&self->muxer->pb, url, AVIO_FLAG_WRITE)));
    AVDictionary *settings = NULL;
    av_dict_parse_string(&settings, muxer_settings, "=", " ", 0);
    const int result = avformat_write_header(self->muxer, &settings);
    av_dict_free(&settings);
    return judge(self, result);
}

fv_status mp4_open(const char *path, const struct encoder *encoder, struct mp4 **opened)
{
    struct mp4 *self = g_new(struct mp4, 1);
    *self = (struct mp4){.path = g_strdup(path), .origin = AV_NOPTS_VALUE};
    const fv_status status = open_muxer(self, encoder->context);
    if (status != FV_OK)
        g_clear_pointer(&self, mp4_free);
    *opened = self;
    return status;
}

fv_status mp4_write(struct mp4 *self, const AVPacket *encoded)
{
    g_autoptr(AVPacket) shifted = av_packet_clone(encoded);
    if (!shifted)
        return judge(self, AVERROR(ENOMEM));
    if (self->origin == AV_NOPTS_VALUE)
        self->origin = encoded->pts;
    shifted->pts -= self->origin;
    shifted->dts -= self->origin;
    av_packet_rescale_ts(shifted, (AVRational){1, TICKS_A_SECOND},
                         self->muxer->streams[0]->time_base);
    FV_TRY(judge(self, av_write_frame(self->muxer, shifted)));
    self->whole_size = avio_tell(self->muxer->pb);
    return FV_OK;
}

fv_status mp4_finish(struct mp4 *self)
{
    if (self->failed)
        return FV_OK;
    FV_TRY(judge(self, av_write_trailer(self->muxer)));
    return judge(self, avio_closep(&self->muxer->pb));
}
