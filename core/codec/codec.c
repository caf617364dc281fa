/* Reading BMP, PNM and TIFF of YCbCr, and writing PNG, through libavcodec. */
#include "codec/formats.h"
#include "codec/raster.h"
#include "data/image.h"

#include <libavcodec/avcodec.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

enum {
    PNG_COMPRESSION = 3, /* of zlib's 9: speed matters more than the last bytes */
};

struct job {
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
};

static void clear_job(struct job *job)
{
    avcodec_free_context(&job->codec);
    av_packet_free(&job->packet);
    av_frame_free(&job->frame);
}

static void free_frame(AVFrame *frame)
{
    av_frame_free(&frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVFrame, free_frame)

#define AUTO_JOB __attribute__((cleanup(clear_job))) struct job

static int prepare(struct job *job, const AVCodec *codec)
{
    *job = (struct job){avcodec_alloc_context3(codec), av_packet_alloc(), av_frame_alloc()};
    return job->codec && job->packet && job->frame ? 0 : AVERROR(ENOMEM);
}

/* Damaged pixels fail the picture. To be strict from the start would also refuse each TIFF with a
 * tag that FFmpeg does not know. */
static int get_buffer(AVCodecContext *codec, AVFrame *frame, int flags)
{
    if (MAX(frame->width, frame->height) > FV_MAX_IMAGE_SIDE)
        return AVERROR(EINVAL);
    codec->err_recognition = AV_EF_EXPLODE;
    return avcodec_default_get_buffer2(codec, frame, flags);
}

static int decode(struct job *job, const AVCodec *codec, const uint8_t *bytes, int size)
{
    int result = prepare(job, codec);
    if (result < 0)
        return result;
    job->codec->max_pixels = FV_MAX_IMAGE_PIXELS;
    job->codec->get_buffer2 = get_buffer;
    result = avcodec_open2(job->codec, NULL, NULL);
    if (result < 0 || (result = av_new_packet(job->packet, size)) < 0)
        return result;
    memcpy(job->packet->data, bytes, size);
    if ((result = avcodec_send_packet(job->codec, job->packet)) < 0)
        return result;
    return avcodec_receive_frame(job->codec, job->frame);
}

static fv_status to_image(const AVFrame *frame, float white, bool full_range, fv_image **image)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    const bool grey = layout->nb_components == 1 && !(layout->flags & AV_PIX_FMT_FLAG_PAL);
    const bool deep = layout->comp[0].depth > 8;
    const enum AVPixelFormat format = frame->format == AV_PIX_FMT_BGRA ? AV_PIX_FMT_RGBA
                                      : grey ? (deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8)
                                             : (deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24);
    g_autoptr(AVFrame) packed = av_frame_alloc();
    struct SwsContext *scaler =
        sws_getContext(frame->width, frame->height, frame->format, frame->width, frame->height,
                       format, SWS_POINT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, NULL, NULL, NULL);
    int result = packed && scaler ? 0 : AVERROR(ENOMEM);
    if (result == 0) {
        const int *matrix = sws_getCoefficients(SWS_CS_ITU601);
        if (full_range)
            sws_setColorspaceDetails(scaler, matrix, 1, matrix, 1, 0, 1 << 16, 1 << 16);
        packed->width = frame->width;
        packed->height = frame->height;
        packed->format = format;
        result = sws_scale_frame(scaler, packed, frame);
    }
    sws_freeContext(scaler);
    if (result < 0)
        return fv_fail(FV_FAILED, "can't convert a picture's %s pixels: %s", layout->name,
                       av_err2str(result));
    return fv_raster_to_image(
        &(struct fv_raster){.data = packed->data[0],
                            .stride = packed->linesize[0],
                            .width = frame->width,
                            .height = frame->height,
                            .channels = av_pix_fmt_desc_get(format)->nb_components,
                            .type = deep ? FV_SAMPLE_UINT16 : FV_SAMPLE_UINT8,
                            .alpha = true,
                            .white = white},
        image);
}

fv_status fv_codec_decode(const char *name, const char *format, const uint8_t *bytes, size_t size,
                          float white, bool full_range, fv_image **image)
{
    if (size > INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE)
        return fv_fail(FV_BAD_DATA, "the %s picture is past the limit of 2 GB", format);
    AUTO_JOB job = {0};
    const AVCodec *decoder = avcodec_find_decoder_by_name(name);
    const int result = decoder ? decode(&job, decoder, bytes, (int)size) : AVERROR_PATCHWELCOME;
    if (result == AVERROR(ENOMEM))
        return fv_fail(FV_FAILED, "out of memory for a %s picture", format);
    if (job.codec && job.codec->width > 0 && job.codec->height > 0)
        FV_TRY(fv_image_check(&(fv_image_info){
            .format = FV_RGB, .width = job.codec->width, .height = job.codec->height}));
    if (result < 0)
        return fv_fail(FV_BAD_DATA,
                       "the %s picture is corrupt, truncated, of a kind that FFmpeg lacks, or "
                       "past the limit of %d pixels",
                       format, FV_MAX_IMAGE_PIXELS);
    return to_image(job.frame, white, full_range, image);
}

static int encode(struct job *job, const fv_plane *plane)
{
    const AVCodec *codec = avcodec_find_encoder(AV_CODEC_ID_PNG);
    int result = codec ? prepare(job, codec) : AVERROR_ENCODER_NOT_FOUND;
    if (result < 0)
        return result;
    AVFrame *frame = job->frame;
    frame->width = job->codec->width = plane->width;
    frame->height = job->codec->height = plane->height;
    frame->format = job->codec->pix_fmt =
        plane->channels == 1 ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_RGB24;
    frame->data[0] = plane->data;
    frame->linesize[0] = (int)plane->stride;
    job->codec->time_base = (AVRational){1, 1};
    job->codec->compression_level = PNG_COMPRESSION;
    av_opt_set(job->codec->priv_data, "pred", "up", 0);
    result = avcodec_open2(job->codec, NULL, NULL);
    if (result < 0 || (result = avcodec_send_frame(job->codec, frame)) < 0)
        return result;
    return avcodec_receive_packet(job->codec, job->packet);
}

fv_status fv_png_encode(const fv_image *image, void **bytes, size_t *size)
{
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(image, &pixels));
    AUTO_JOB job = {0};
    const int result = encode(&job, &pixels.planes[0]);
    if (result < 0)
        return fv_fail(FV_FAILED, "can't make a PNG picture: %s", av_err2str(result));
    *bytes = g_memdup2(job.packet->data, job.packet->size);
    *size = job.packet->size;
    return FV_OK;
}
