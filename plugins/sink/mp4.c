#include "sink/mp4.h"

#include <libavformat/avformat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 16,
};

#if LIBAVFORMAT_VERSION_MAJOR < 61
typedef uint8_t muxed_byte;
#else
typedef const uint8_t muxed_byte;
#endif

/* Each second of video goes to the file as a fragment that needs nothing after it. */
static const char muxer_settings[] =
    "movflags=frag_keyframe+empty_moov+default_base_moof+delay_moov frag_duration=1000000";

struct mp4 {
    fv_node *node;
    struct locked_file *file;
    AVFormatContext *muxer;
    GByteArray *fragment; /* what the muxer has made since the last write */
    int64_t origin;       /* the first frame's timestamp */
    int64_t unwritten;    /* frames */
    bool failed;
    bool is_new; /* else the file has a mode and an owner to keep, even if it stays empty */
};

void mp4_free(struct mp4 *self)
{
    if (!self)
        return;
    fv_node_count_dropped(self->node, self->unwritten);
    struct locked_file *file = self->file;
    if (self->is_new && file->path && file->is_plain && !locked_file_was_moved(file) &&
        file->about.st_size == 0)
        unlink(file->path);
    locked_file_close(self->file);
    if (self->muxer && self->muxer->pb) {
        av_free(self->muxer->pb->buffer);
        avio_context_free(&self->muxer->pb);
    }
    avformat_free_context(self->muxer);
    g_byte_array_unref(self->fragment);
    g_free(self);
}

static fv_status judge(struct mp4 *self, int result)
{
    self->failed |= result < 0;
    return result < 0 ? fv_fail(FV_FAILED, "cannot make an MP4: %s", av_err2str(result)) : FV_OK;
}

static int gather(void *fragment, muxed_byte *bytes, int size)
{
    g_byte_array_append(fragment, bytes, (guint)size);
    return size;
}

/* Whole or not at all, since half of a fragment's header makes the file unreadable. */
static fv_status write_fragment(struct mp4 *self)
{
    avio_flush(self->muxer->pb);
    if (self->fragment->len == 0)
        return FV_OK;
    const fv_status status =
        locked_file_write(self->file, self->node, self->fragment->data, self->fragment->len);
    g_byte_array_set_size(self->fragment, 0);
    self->failed = status != FV_OK;
    self->unwritten = self->failed ? self->unwritten : 0;
    return status;
}

static fv_status open_muxer(struct mp4 *self, const AVCodecParameters *format)
{
    FV_TRY(judge(self, avformat_alloc_output_context2(&self->muxer, NULL, "mp4", NULL)));
    AVStream *stream = avformat_new_stream(self->muxer, NULL);
    self->muxer->pb = avio_alloc_context(av_malloc(BUFFER_BYTES), BUFFER_BYTES, 1, self->fragment,
                                         NULL, gather, NULL);
    if (!stream || !self->muxer->pb || !self->muxer->pb->buffer)
        return judge(self, AVERROR(ENOMEM));
    stream->time_base = (AVRational){1, TICKS_A_SECOND};
    FV_TRY(judge(self, avcodec_parameters_copy(stream->codecpar, format)));
    /* Apple's players take HEVC under no other name. */
    stream->codecpar->codec_tag =
        format->codec_id == AV_CODEC_ID_HEVC ? MKTAG('h', 'v', 'c', '1') : 0;
    AVDictionary *settings = NULL;
    av_dict_parse_string(&settings, muxer_settings, "=", " ", 0);
    const int result = avformat_write_header(self->muxer, &settings);
    av_dict_free(&settings);
    return judge(self, result);
}

fv_status mp4_open(fv_node *node, struct locked_file *file, const char *path, struct mp4 **opened)
{
    *opened = NULL;
    if (fv_node_is_live(node) && !g_str_equal(path, "-"))
        FV_TRY(fv_node_rotate_output(node, path));
    const bool is_new = access(path, F_OK) != 0;
    FV_TRY(locked_file_open(file, path, true));
    struct mp4 *self = g_new(struct mp4, 1);
    *self = (struct mp4){.node = node,
                         .file = file,
                         .is_new = is_new,
                         .fragment = g_byte_array_new(),
                         .origin = AV_NOPTS_VALUE};
    *opened = self;
    return FV_OK;
}

fv_status mp4_write(struct mp4 *self, const AVPacket *encoded)
{
    if (!self->muxer && packet_is_key(encoded)) {
        self->origin = encoded->pts;
        FV_TRY(open_muxer(self, packet_format(encoded)));
    }
    /* In an open GOP, these refer to frames that the file lacks. */
    if (!self->muxer || encoded->pts < self->origin)
        return FV_OK;
    g_autoptr(AVPacket) shifted = av_packet_clone(encoded);
    if (!shifted)
        return judge(self, AVERROR(ENOMEM));
    shifted->pts -= self->origin;
    shifted->dts -= self->origin;
    av_packet_rescale_ts(shifted, (AVRational){1, TICKS_A_SECOND},
                         self->muxer->streams[0]->time_base);
    FV_TRY(judge(self, av_write_frame(self->muxer, shifted)));
    /* The frame that ends a fragment belongs to the next. */
    FV_TRY(write_fragment(self));
    self->unwritten++;
    return FV_OK;
}

bool mp4_is_full(const struct mp4 *self, const AVPacket *next, double seconds)
{
    return packet_is_key(next) && mp4_time_of(self, next->pts + next->duration / 2) >= seconds;
}

double mp4_time_of(const struct mp4 *self, int64_t pts)
{
    return self->muxer ? (double)MAX(0, pts - self->origin) / TICKS_A_SECOND : 0;
}

fv_status mp4_finish(struct mp4 *self)
{
    if (self->failed || !self->muxer)
        return FV_OK;
    FV_TRY(judge(self, av_write_trailer(self->muxer)));
    FV_TRY(write_fragment(self));
    return locked_file_finish(self->file, self->node);
}
