/* What FFmpeg insists on finding in the driver, and has no reason to call. */
#include <glib.h>

#define X(name)                                                                                    \
    void name(void)                                                                                \
    {                                                                                              \
        g_error("FFmpeg called " #name);                                                           \
    }

// clang-format off
X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceComputeCapability)
X(cuCtxCreate_v2) X(cuCtxSetLimit) X(cuCtxDestroy_v2) X(cuMemAllocPitch_v2) X(cuMemAllocManaged)
X(cuMemsetD8Async) X(cuMemcpy) X(cuMemcpyAsync) X(cuMemcpy2D_v2) X(cuMemcpy2DAsync_v2)
X(cuMemcpyHtoD_v2) X(cuMemcpyHtoDAsync_v2) X(cuMemcpyDtoH_v2) X(cuMemcpyDtoHAsync_v2) X(cuMemcpyDtoD_v2)
X(cuMemcpyDtoDAsync_v2) X(cuCtxGetDevice) X(cuCtxGetCurrent) X(cuDevicePrimaryCtxRelease)
X(cuDevicePrimaryCtxSetFlags) X(cuDevicePrimaryCtxReset) X(cuStreamCreate) X(cuStreamQuery)
X(cuStreamSynchronize) X(cuStreamDestroy_v2) X(cuStreamAddCallback) X(cuStreamWaitEvent)
X(cuEventCreate) X(cuEventDestroy_v2) X(cuEventSynchronize) X(cuEventQuery) X(cuEventRecord)
X(cuLaunchKernel) X(cuLinkCreate) X(cuLinkAddData) X(cuLinkComplete) X(cuLinkDestroy)
X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal)
X(cuTexObjectCreate) X(cuTexObjectDestroy) X(cuGLGetDevices_v2) X(cuGraphicsGLRegisterImage)
X(cuGraphicsUnregisterResource) X(cuGraphicsMapResources) X(cuGraphicsUnmapResources)
X(cuGraphicsSubResourceGetMappedArray) X(cuGraphicsResourceGetMappedPointer_v2) X(cuArrayCreate_v2)
X(cuArray3DCreate_v2) X(cuArrayDestroy) X(cuvidGetDecodeStatus) X(cuvidReconfigureDecoder)
X(cuvidCtxLockCreate) X(cuvidCtxLockDestroy) X(cuvidCtxLock) X(cuvidCtxUnlock)
X(cuvidCreateVideoSource) X(cuvidCreateVideoSourceW) X(cuvidDestroyVideoSource)
X(cuvidSetVideoSourceState) X(cuvidGetVideoSourceState) X(cuvidGetSourceVideoFormat)
X(cuvidGetSourceAudioFormat) X(cuvidCreateVideoParser) X(cuvidParseVideoData)
X(cuvidDestroyVideoParser)
