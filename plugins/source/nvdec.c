#include "source/nvdec.h"

#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>

/* FFmpeg's header needs only these two types from CUDA's, which this tells it are there. */
#define CUDA_VERSION 1
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#include <libavutil/hwcontext_cuda.h>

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

/* If the GPU refuses the video, FFmpeg asks again without AV_PIX_FMT_CUDA. */
static enum AVPixelFormat choose_format(AVCodecContext *decoder, const enum AVPixelFormat *offered)
{
    const enum AVPixelFormat chosen = avcodec_default_get_format(decoder, offered);
    const char *pixels = av_get_pix_fmt_name(decoder->sw_pix_fmt);
    if (chosen != AV_PIX_FMT_CUDA)
        fv_log_once(FV_LOG_WARNING, "this GPU can't decode such %s video (%s), so the CPU does",
                    avcodec_get_name(decoder->codec_id), pixels ? pixels : "unknown pixels");
    return chosen;
}

void nvdec_attach(AVCodecContext *decoder, const AVCodec *codec, fv_queue *queue)
{
    if (!has_nvdec(codec)) {
        fv_log_once(FV_LOG_WARNING, "FFmpeg's %s decoder can't use NVDEC, so the CPU decodes",
                    codec->name);
        return;
    }
    /* The primary context is the one that the CUDA runtime uses, so our kernels see the frames. */
    g_autofree char *device = g_strdup_printf("%d", fv_queue_device(queue));
    const int result = av_hwdevice_ctx_create(&decoder->hw_device_ctx, AV_HWDEVICE_TYPE_CUDA,
                                              device, NULL, AV_CUDA_USE_PRIMARY_CONTEXT);
    if (result < 0) {
        fv_log_once(
            FV_LOG_WARNING,
            "FFmpeg can't open NVDEC on cuda:%s (%s; --verbose says more), so the CPU decodes",
            device, av_err2str(result));
        return;
    }
    /* FFmpeg's last step on each frame then goes on our queue, ahead of our work on it. */
    const AVHWDeviceContext *context = (const AVHWDeviceContext *)decoder->hw_device_ctx->data;
    ((AVCUDADeviceContext *)context->hwctx)->stream = fv_queue_cuda_stream(queue);
    decoder->get_format = choose_format;
    decoder->thread_count = 1;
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
