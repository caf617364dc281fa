#include "sink/nvenc.h"

#include <fovea/canvas.h>

#include "common/frame.h"
#include "common/hw_device.h"

#include <libavutil/opt.h>

enum {
    SLOWEST_PRESET = 5, /* those past it may look ahead, and so hold frames back */
};

/* NVENC has to be told of each buffer, so they come from a pool of FFmpeg's that repeats a few. */
static fv_status attach_pool(AVCodecContext *encoder, fv_queue *queue)
{
    AVBufferRef *device;
    FV_TRY(hw_device_new(queue, "libnvidia-encode.so.1", "NvEncodeAPICreateInstance", &device));
    encoder->hw_frames_ctx = av_hwframe_ctx_alloc(device);
    av_buffer_unref(&device);
    if (!encoder->hw_frames_ctx)
        return fv_fail(FV_FAILED, "out of memory for a video");
    AVHWFramesContext *pool = (AVHWFramesContext *)encoder->hw_frames_ctx->data;
    pool->format = encoder->pix_fmt = AV_PIX_FMT_CUDA;
    pool->sw_format = AV_PIX_FMT_NV12;
    pool->width = encoder->width;
    pool->height = encoder->height;
    pool->initial_pool_size = 1; /* so that a full GPU shows now, while the CPU can take over */
    const int result = av_hwframe_ctx_init(encoder->hw_frames_ctx);
    return result < 0 ? fv_fail(FV_FAILED, "the GPU has no room for a frame") : FV_OK;
}

fv_status nvenc_open(AVCodecContext *encoder, fv_queue *queue, const struct nvenc_options *options)
{
    FV_TRY(attach_pool(encoder, queue));
    g_autofree char *preset = g_strdup_printf("p%d", MIN(options->preset + 1, SLOWEST_PRESET));
    void *nvenc = encoder->priv_data;
    /* Without forced-idr, a frame that is asked to be a key frame is no place to start. */
    if (av_opt_set(nvenc, "preset", preset, 0) < 0 ||
        av_opt_set(nvenc, "tune", options->low_latency ? "ll" : "hq", 0) < 0 ||
        av_opt_set(nvenc, "profile", "high", 0) < 0 || av_opt_set(nvenc, "rc", "vbr", 0) < 0 ||
        av_opt_set_double(nvenc, "cq", options->crf, 0) < 0 ||
        av_opt_set_int(nvenc, "forced-idr", 1, 0) < 0 || av_opt_set_int(nvenc, "delay", 0, 0) < 0)
        return fv_fail(FV_FAILED, "this build of FFmpeg has too old an NVENC encoder");
    if (avcodec_open2(encoder, NULL, NULL) < 0)
        return fv_fail(FV_FAILED,
                       "cuda:%d has none, as an A100 or H100, or has no session left, or takes no "
                       "frames of %dx%d; --verbose says which",
                       fv_queue_device(queue), encoder->width, encoder->height);
    return FV_OK;
}

fv_status nvenc_frame_from_image(const AVCodecContext *encoder, fv_queue *queue,
                                 const fv_image *image, AVFrame **frame)
{
    g_autoptr(AVFrame) made = av_frame_alloc();
    if (!made || av_hwframe_get_buffer(encoder->hw_frames_ctx, made, 0) < 0)
        return fv_fail(FV_FAILED, "cuda:%d is out of memory for a frame", fv_queue_device(queue));
    const int32_t width = made->width, height = made->height;
    const fv_pixels pixels = {2,
                              {{made->data[0], made->linesize[0], width, height, 1},
                               {made->data[1], made->linesize[1], width / 2, height / 2, 2}}};
    fv_canvas *canvas = fv_canvas_new(queue, fv_image_describe(image), &pixels);
    fv_canvas_paste(canvas, image, 0, 0, NULL);
    FV_TRY(fv_canvas_finish(canvas));
    /* NVENC would wait too, but would not tell of a kernel that failed. */
    FV_TRY(fv_queue_finish(queue));
    *frame = g_steal_pointer(&made);
    return FV_OK;
}
