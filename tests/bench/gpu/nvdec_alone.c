/* usage: nvdec_alone CLIP STREAMS SECONDS
 *
 * Prints how many frames a second the first GPU decodes through FFmpeg, with nothing of Fovea's.
 * The frames stay on the card. */
#include "side_by_side.h"

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

struct task {
    const char *clip;
    AVBufferRef *gpu;
};

struct stream {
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
    av_frame_unref(stream->frame);
    return 1;
}

static void *open_stream(const void *data)
{
    const struct task *task = data;
    struct stream *stream = g_new0(struct stream, 1);
    check(avformat_open_input(&stream->file, task->clip, NULL, NULL), "open the clip");
    const AVCodecParameters *video = stream->file->streams[0]->codecpar;
    stream->decoder = avcodec_alloc_context3(avcodec_find_decoder(video->codec_id));
    check(avcodec_parameters_to_context(stream->decoder, video), "set up a decoder");
    stream->decoder->hw_device_ctx = av_buffer_ref(task->gpu);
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
    g_free(stream);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: nvdec_alone CLIP STREAMS SECONDS\n", stderr);
        return 2;
    }
    struct task task = {.clip = argv[1]};
    check(av_hwdevice_ctx_create(&task.gpu, AV_HWDEVICE_TYPE_CUDA, "0", NULL, 0), "open the GPU");
    const struct work work = {open_stream, decode_frame, close_stream};
    printf("%f\n",
           side_by_side(&work, &task, (int32_t)strtol(argv[2], NULL, 10), strtod(argv[3], NULL)));
    av_buffer_unref(&task.gpu);
    return 0;
}
