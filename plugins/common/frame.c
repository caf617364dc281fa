#include "common/frame.h"

#include <fovea/geometry.h>

#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

static const enum AVPixelFormat pixel_formats[] = {
    [FV_GRAY8] = AV_PIX_FMT_GRAY8,  [FV_RGB] = AV_PIX_FMT_RGB24, [FV_BGR] = AV_PIX_FMT_BGR24,
    [FV_I420] = AV_PIX_FMT_YUV420P, [FV_NV12] = AV_PIX_FMT_NV12,
};

/* Untagged video is read as players read it: BT.709 if it is larger than standard definition. */
static enum AVColorSpace matrix_of(const AVFrame *frame)
{
    switch (frame->colorspace) {
    case AVCOL_SPC_BT470BG:
        return AVCOL_SPC_SMPTE170M;
    case AVCOL_SPC_RGB:
    case AVCOL_SPC_RESERVED:
    case AVCOL_SPC_UNSPECIFIED:
        return frame->width >= 1280 || frame->height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
    default:
        return frame->colorspace;
    }
}

/* Some decoders state full range by a tag, others by a pixel format of its own. */
static struct frame_kind kind_of_frame(const AVFrame *frame)
{
    const bool full = frame->color_range == AVCOL_RANGE_JPEG ||
                      g_str_has_prefix(av_get_pix_fmt_name(frame->format), "yuvj");
    return (struct frame_kind){frame->width, frame->height, frame->format, matrix_of(frame), full};
}

static struct frame_kind kind_of_image(const fv_image_info *info)
{
    const bool yuv = info->format == FV_I420 || info->format == FV_NV12;
    return (struct frame_kind){info->width, info->height, pixel_formats[info->format],
                               info->matrix == FV_BT709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M,
                               !yuv || info->range == FV_RANGE_FULL};
}

void scaler_clear(struct scaler *scaler)
{
    g_clear_pointer(&scaler->context, sws_freeContext);
}

/* The ranges have to be known before it is initialised, or swscale may settle for copying. */
static struct SwsContext *new_context(const struct frame_kind *from, const struct frame_kind *to)
{
    struct SwsContext *context = sws_alloc_context();
    if (!context)
        return NULL;
    av_opt_set_int(context, "sws_flags", SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, 0);
    av_opt_set_int(context, "srcw", from->width, 0);
    av_opt_set_int(context, "srch", from->height, 0);
    av_opt_set_int(context, "src_format", from->format, 0);
    av_opt_set_int(context, "src_range", from->full_range, 0);
    av_opt_set_int(context, "dstw", to->width, 0);
    av_opt_set_int(context, "dsth", to->height, 0);
    av_opt_set_int(context, "dst_format", to->format, 0);
    av_opt_set_int(context, "dst_range", to->full_range, 0);
    if (sws_init_context(context, NULL, NULL) < 0) {
        sws_freeContext(context);
        return NULL;
    }
    /* Its result says nothing: FFmpeg 5 gives -1 for every conversion from YUV to YUV. */
    const int unity = 1 << 16;
    sws_setColorspaceDetails(context, sws_getCoefficients(from->matrix), from->full_range,
                             sws_getCoefficients(to->matrix), to->full_range, 0, unity, unity);
    return context;
}

static fv_status prepare(struct scaler *scaler, struct frame_kind from, struct frame_kind to)
{
    if (scaler->context && memcmp(&from, &scaler->from, sizeof from) == 0 &&
        memcmp(&to, &scaler->to, sizeof to) == 0)
        return FV_OK;
    scaler_clear(scaler);
    *scaler = (struct scaler){new_context(&from, &to), from, to};
    if (!scaler->context)
        return fv_fail(FV_BAD_DATA, "can't convert %dx%d %s pixels to %dx%d %s", from.width,
                       from.height, av_get_pix_fmt_name(from.format), to.width, to.height,
                       av_get_pix_fmt_name(to.format));
    return FV_OK;
}

static void list_planes(const fv_pixels *pixels, uint8_t *data[], int strides[])
{
    for (int32_t i = 0; i < pixels->plane_count; i++) {
        data[i] = pixels->planes[i].data;
        strides[i] = (int)pixels->planes[i].stride;
    }
}

fv_status frame_convert(const AVFrame *frame, const fv_image_info *info, struct scaler *scaler,
                        fv_image **image)
{
    g_autoptr(fv_image) made = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new(info, &made, &pixels));
    FV_TRY(prepare(scaler, kind_of_frame(frame), kind_of_image(info)));
    uint8_t *data[4] = {0};
    int strides[4] = {0};
    list_planes(&pixels, data, strides);
    const int result = sws_scale(scaler->context, (const uint8_t *const *)frame->data,
                                 frame->linesize, 0, frame->height, data, strides);
    if (result < 0)
        return fv_fail(FV_BAD_DATA, "can't convert a frame: %s", av_err2str(result));
    *image = g_steal_pointer(&made);
    return FV_OK;
}

/* The format that loses least of the frame. */
static fv_format nearest_format(const struct frame_kind *kind)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(kind->format);
    if (layout->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL))
        return kind->format == AV_PIX_FMT_BGR24 ? FV_BGR : FV_RGB;
    if (layout->nb_components <= 2)
        return FV_GRAY8;
    const bool known = kind->matrix == AVCOL_SPC_BT709 || kind->matrix == AVCOL_SPC_SMPTE170M;
    if (!known || layout->log2_chroma_w == 0)
        return FV_RGB;
    return kind->format == AV_PIX_FMT_NV12 ? FV_NV12 : FV_I420;
}

static bool can_wrap(const AVFrame *frame, fv_format format)
{
    const bool same = frame->format == pixel_formats[format] ||
                      (frame->format == AV_PIX_FMT_YUVJ420P && format == FV_I420);
    return same && frame->linesize[0] > 0; /* some codecs store the rows bottom up */
}

static void release_frame(void *frame)
{
    frame_free(frame);
}

fv_image_info frame_describe(const AVFrame *frame, enum AVPixelFormat layout)
{
    struct frame_kind kind = kind_of_frame(frame);
    kind.format = layout;
    fv_image_info info = {
        .format = nearest_format(&kind), .width = frame->width, .height = frame->height};
    if (info.format == FV_I420 || info.format == FV_NV12) {
        info.matrix = kind.matrix == AVCOL_SPC_BT709 ? FV_BT709 : FV_BT601;
        info.range = kind.full_range ? FV_RANGE_FULL : FV_RANGE_LIMITED;
    }
    return info;
}

fv_status frame_to_image(const AVFrame *frame, struct scaler *scaler, fv_image **image)
{
    const fv_image_info info = frame_describe(frame, frame->format);
    const ptrdiff_t strides[] = {frame->linesize[0], frame->linesize[1], frame->linesize[2]};
    if (frame->format == AV_PIX_FMT_YUV420P10LE && info.format == FV_I420 && strides[0] > 0)
        return fv_image_from_16bit(&info, frame->data, strides, 10, image);
    if (!can_wrap(frame, info.format))
        return frame_convert(frame, &info, scaler, image);

    AVFrame *kept = av_frame_clone(frame);
    if (!kept)
        return fv_fail(FV_FAILED, "out of memory for a frame");
    return fv_image_wrap(&info, kept->data, strides, release_frame, kept, image);
}

static void release_image(void *image, G_GNUC_UNUSED uint8_t *data)
{
    fv_image_unref(image);
}

fv_status frame_from_image(const fv_image *image, AVFrame **frame)
{
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(image, &pixels));
    const fv_plane *first = &pixels.planes[0];
    g_autoptr(AVFrame) made = av_frame_alloc();
    if (made)
        made->buf[0] = av_buffer_create(first->data, first->stride * first->height, release_image,
                                        (void *)image, AV_BUFFER_FLAG_READONLY);
    if (!made || !made->buf[0])
        return fv_fail(FV_FAILED, "out of memory for a frame");
    fv_image_ref(image);

    const struct frame_kind kind = kind_of_image(fv_image_describe(image));
    made->width = kind.width;
    made->height = kind.height;
    made->format = kind.format;
    made->colorspace = kind.matrix;
    made->color_range = kind.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    list_planes(&pixels, made->data, made->linesize);
    *frame = g_steal_pointer(&made);
    return FV_OK;
}
