#include "source/nvdec.h"

#include "common/hw_device.h"

#include <libavutil/pixdesc.h>

static bool has_nvdec(const AVCodec *codec)
{
    const AVCodecHWConfig *config;
    for (int i = 0; (config = avcodec_get_hw_config(codec, i)); i++) {
        if (config->device_type == AV_HWDEVICE_TYPE_CUDA &&
            (config->methods & AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX))
            return true;
    }
    return false;
}

/* For AV1, FFmpeg's first choice is a library that has only the CPU. */
static const AVCodec *find_decoder(enum AVCodecID id)
{
    const AVCodec *codec;
    for (void *place = NULL; (codec = av_codec_iterate(&place));) {
        if (codec->id == id && av_codec_is_decoder(codec) && !codec->wrapper_name &&
            has_nvdec(codec))
            break;
    }
    return codec;
}

AVCodecContext *nvdec_new_context(enum AVCodecID id, fv_queue *queue)
{
    const AVCodec *codec = find_decoder(id);
    if (!codec) {
        fv_log_once(FV_LOG_WARNING, "FFmpeg has no NVDEC decoder for %s, so the CPU decodes",
                    avcodec_get_name(id));
        return NULL;
    }
    AVCodecContext *decoder = avcodec_alloc_context3(codec);
    if (!decoder)
        return NULL;
    if (hw_device_new(queue, "libnvcuvid.so.1", "cuvidCreateDecoder", &decoder->hw_device_ctx) !=
        FV_OK) {
        fv_log_once(FV_LOG_WARNING, "NVDEC can't be used, so the CPU decodes: %s",
                    fv_error_message());
        avcodec_free_context(&decoder);
        return NULL;
    }
    decoder->thread_count = 1;
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
    /* Each frame is copied off its surface below, so FFmpeg need not do so as well. */
    decoder->hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
    return decoder;
}

bool nvdec_has_refused(const AVCodecContext *decoder)
{
    if (!decoder->hw_device_ctx || decoder->hwaccel || decoder->sw_pix_fmt == AV_PIX_FMT_NONE)
        return false;
    fv_log_once(FV_LOG_WARNING,
                "NVDEC refused %s video of %dx%d %s, so the CPU decodes; --verbose says why",
                avcodec_get_name(decoder->codec_id), decoder->width, decoder->height,
                av_get_pix_fmt_name(decoder->sw_pix_fmt));
    return true;
}

/* For what no kernel takes: 4:4:4, and the matrices of HDR. */
static fv_status by_way_of_host(const AVFrame *frame, struct scaler *scaler, fv_image **image)
{
    fv_log_once(FV_LOG_WARNING, "this video's colours are converted on the CPU");
    g_autoptr(AVFrame) fetched = av_frame_alloc();
    int result = fetched ? av_hwframe_transfer_data(fetched, frame, 0) : AVERROR(ENOMEM);
    if (result < 0 || (result = av_frame_copy_props(fetched, frame)) < 0)
        return fv_fail(FV_FAILED, "can't fetch a frame from the GPU: %s", av_err2str(result));
    return frame_to_image(fetched, scaler, image);
}

fv_status nvdec_frame_to_image(const AVFrame *frame, fv_queue *queue, struct scaler *scaler,
                               fv_image **image)
{
    const enum AVPixelFormat layout = ((AVHWFramesContext *)frame->hw_frames_ctx->data)->sw_format;
    const bool deep = layout == AV_PIX_FMT_P010 || layout == AV_PIX_FMT_P016;
    const fv_image_info info = frame_describe(frame, AV_PIX_FMT_NV12);
    if ((layout != AV_PIX_FMT_NV12 && !deep) || info.format != FV_NV12)
        return by_way_of_host(frame, scaler, image);

    const ptrdiff_t strides[] = {frame->linesize[0], frame->linesize[1]};
    g_autoptr(fv_image) own = NULL;
    g_autoptr(fv_image) surface = NULL;
    fv_pixels unused;
    if (deep) {
        FV_TRY(fv_image_from_16bit_on(queue, &info, frame->data, strides, 16, &own));
    } else {
        FV_TRY(fv_image_wrap_on(queue, &info, frame->data, strides, NULL, NULL, &surface));
        FV_TRY(fv_image_copy_on(queue, surface, &own, &unused));
    }
    FV_TRY(fv_queue_finish(queue));
    *image = g_steal_pointer(&own);
    return FV_OK;
}
