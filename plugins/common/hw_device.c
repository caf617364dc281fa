#include "common/hw_device.h"

/* FFmpeg's header needs only these two types from CUDA's, which this tells it are there. */
#define CUDA_VERSION 1
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#include <libavutil/hwcontext_cuda.h>

static const char driver[] = "libcuda.so.1";

/* The one that the CUDA runtime uses. FFmpeg can find it by itself, but refuses it unless it has
 * exactly the flags that FFmpeg likes. Like the runtime's, this hold lasts as long as the process.
 */
static fv_status find_primary_context(int32_t number, CUcontext *context)
{
    int (*init)(unsigned flags), (*find)(int *device, int number);
    int (*retain)(CUcontext * context, int device);
    FV_TRY(fv_load_symbol(driver, "cuInit", (void **)&init));
    FV_TRY(fv_load_symbol(driver, "cuDeviceGet", (void **)&find));
    FV_TRY(fv_load_symbol(driver, "cuDevicePrimaryCtxRetain", (void **)&retain));
    int device, result;
    if ((result = init(0)) || (result = find(&device, number)) ||
        (result = retain(context, device)))
        return fv_fail(FV_FAILED, "the driver gives error %d for cuda:%d", result, number);
    return FV_OK;
}

static void release_queue(AVHWDeviceContext *device)
{
    fv_queue_unref(device->user_opaque);
}

fv_status hw_device_new(fv_queue *queue, const char *library, const char *symbol,
                        AVBufferRef **device)
{
    *device = NULL;
    void *unused;
    if (fv_load_symbol(library, symbol, &unused) != FV_OK)
        return fv_fail(FV_FAILED,
                       "the driver's %s does not load; install it, or give the container "
                       "NVIDIA_DRIVER_CAPABILITIES=compute,utility,video",
                       library);
    /* Which readies this thread, perhaps a camera's own, for FFmpeg's calls of CUDA. Otherwise they
     * would fail whenever a model is capturing a CUDA graph. */
    FV_TRY(fv_queue_finish(queue));
    CUcontext primary;
    FV_TRY(find_primary_context(fv_queue_device(queue), &primary));
    if (!(*device = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)))
        return fv_fail(FV_FAILED, "this build of FFmpeg has no CUDA");
    AVHWDeviceContext *context = (AVHWDeviceContext *)(*device)->data;
    context->user_opaque = fv_queue_ref(queue);
    context->free = release_queue;
    AVCUDADeviceContext *cuda = context->hwctx;
    cuda->cuda_ctx = primary;
    cuda->stream = fv_queue_cuda_stream(queue);
    if (av_hwdevice_ctx_init(*device) >= 0)
        return FV_OK;
    av_buffer_unref(device);
    return fv_fail(FV_FAILED, "FFmpeg can't use this driver; --verbose says why");
}
