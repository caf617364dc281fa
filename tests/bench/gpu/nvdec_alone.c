/* usage: nvdec_alone CLIP STREAMS SECONDS
 *
 * Prints how many frames a second the first GPU decodes through FFmpeg, with no pipeline. Each
 * stream has a thread and a CUDA stream, and its frames stay on the card. */
#include "common/hw_device.h"
#include "side_by_side.h"

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

struct stream {
    fv_queue *queue;
    AVFormatContext *file;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
};

static void check(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "nvdec_alone: cannot %s: %s\n", what, av_err2str(result));
        exit(2);
    }
}

static void check_status(fv_status status)
{
    if (status != FV_OK) {
        fprintf(stderr, "nvdec_alone: %s\n", fv_error_message());
        exit(2);
    }
}

static int32_t decode_frame(void *worker)
{
    struct stream *stream = worker;
    int result;
    while ((result = avcodec_receive_frame(stream->decoder, stream->frame)) == AVERROR(EAGAIN)) {
        check(av_read_frame(stream->file, stream->packet), "read on");
        check(avcodec_send_packet(stream->decoder, stream->packet), "decode");
        av_packet_unref(stream->packet);
    }
    check(result, "decode");
    check(stream->frame->format == AV_PIX_FMT_CUDA ? 0 : AVERROR(ENOSYS), "use NVDEC");
    check_status(fv_queue_finish(stream->queue));
    av_frame_unref(stream->frame);
    return 1;
}

static void *open_stream(const void *clip)
{
    struct stream *stream = g_new0(struct stream, 1);
    check(avformat_open_input(&stream->file, clip, NULL, NULL), "open the clip");
    const AVCodecParameters *video = stream->file->streams[0]->codecpar;
    stream->decoder = avcodec_alloc_context3(avcodec_find_decoder(video->codec_id));
    check(avcodec_parameters_to_context(stream->decoder, video), "set up a decoder");
    check_status(fv_queue_new(0, &stream->queue));
    check_status(hw_device_new(stream->queue, "libnvcuvid.so.1", "cuvidCreateDecoder",
                               &stream->decoder->hw_device_ctx));
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
    /* Otherwise FFmpeg copies each frame off its surface, which is no part of decoding. */
    stream->decoder->hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
    check(avcodec_open2(stream->decoder, NULL, NULL), "open a decoder");
    stream->packet = av_packet_alloc();
    stream->frame = av_frame_alloc();
    decode_frame(stream);
    return stream;
}

static void close_stream(void *worker)
{
    struct stream *stream = worker;
    av_frame_free(&stream->frame);
    av_packet_free(&stream->packet);
    avcodec_free_context(&stream->decoder);
    avformat_close_input(&stream->file);
    fv_queue_unref(stream->queue);
    g_free(stream);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: nvdec_alone CLIP STREAMS SECONDS\n", stderr);
        return 2;
    }
    const struct work work = {open_stream, decode_frame, close_stream};
    printf("%f\n",
           side_by_side(&work, argv[1], (int32_t)strtol(argv[2], NULL, 10), strtod(argv[3], NULL)));
    return 0;
}
