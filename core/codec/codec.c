/* Pictures other than JPEG, through libavcodec. */
#include "codec/formats.h"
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

#define AUTO_JOB __attribute__((cleanup(clear_job))) struct job

static int prepare(struct job *job, const AVCodec *codec)
{
    *job = (struct job){avcodec_alloc_context3(codec), av_packet_alloc(), av_frame_alloc()};
    return job->codec && job->packet && job->frame ? 0 : AVERROR(ENOMEM);
}

/* Damaged pixels should fail the picture. Being strict from the start would also refuse every TIFF
 * with a tag that FFmpeg doesn't know, so it begins here, once the header has been read. */
static int begin_pixels(AVCodecContext *codec, AVFrame *frame, int flags)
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
    job->codec->get_buffer2 = begin_pixels;
    result = avcodec_open2(job->codec, NULL, NULL);
    if (result < 0 || (result = av_new_packet(job->packet, size)) < 0)
        return result;
    memcpy(job->packet->data, bytes, size);
    if ((result = avcodec_send_packet(job->codec, job->packet)) < 0)
        return result;
    return avcodec_receive_frame(job->codec, job->frame);
}

/* Drops any alpha channel, as OpenCV does. */
static fv_status to_image(const AVFrame *frame, fv_image **image)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    const bool grey = layout->nb_components <= 2 && !(layout->flags & AV_PIX_FMT_FLAG_PAL);
    /* swscale would stretch the chroma of an odd size, so take in the decoder's padding too. */
    const fv_image_info info = {.format = grey ? FV_GRAY8 : FV_RGB,
                                .width = FFALIGN(frame->width, 1 << layout->log2_chroma_w),
                                .height = FFALIGN(frame->height, 1 << layout->log2_chroma_h)};
    g_autoptr(fv_image) made = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, &made, &pixels));

    const int flags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
    struct SwsContext *scaler =
        sws_getContext(info.width, info.height, frame->format, info.width, info.height,
                       grey ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_RGB24, flags, NULL, NULL, NULL);
    if (!scaler)
        return fv_fail(FV_BAD_DATA, "can't convert a picture's %s pixels", layout->name);
    uint8_t *const data[4] = {pixels.planes[0].data};
    const int strides[4] = {(int)pixels.planes[0].stride};
    sws_scale(scaler, (const uint8_t *const *)frame->data, frame->linesize, 0, info.height, data,
              strides);
    sws_freeContext(scaler);
    return fv_image_crop(made, (fv_rect){0, 0, frame->width, frame->height}, image, NULL);
}

fv_status fv_codec_decode(enum AVCodecID codec, const char *name, const uint8_t *bytes, size_t size,
                          fv_image **image)
{
    if (size > INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE)
        return fv_fail(FV_BAD_DATA, "the %s picture is past the limit of 2 GB", name);
    AUTO_JOB job = {0};
    const AVCodec *decoder = avcodec_find_decoder(codec);
    const int result = decoder ? decode(&job, decoder, bytes, (int)size) : AVERROR_PATCHWELCOME;
    if (result == AVERROR(ENOMEM))
        return fv_fail(FV_FAILED, "out of memory for a %s picture", name);
    if (job.codec && job.codec->width > 0 && job.codec->height > 0)
        FV_TRY(fv_image_check(&(fv_image_info){
            .format = FV_RGB, .width = job.codec->width, .height = job.codec->height}));
    if (result == AVERROR_PATCHWELCOME)
        return fv_fail(FV_BAD_DATA, "this build of FFmpeg can't read this kind of %s picture",
                       name);
    if (result < 0)
        return fv_fail(FV_BAD_DATA,
                       "the %s picture is corrupt, truncated, of a kind that FFmpeg lacks, or past "
                       "the limit of %d pixels",
                       name, FV_MAX_IMAGE_PIXELS);
    return to_image(job.frame, image);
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
