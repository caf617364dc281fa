/* libcuda.so.1 as it is on a machine that has NVIDIA's driver and no card: enough for a build to
 * take the driver for present, and for ONNX Runtime's CUDA provider to load. */
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_NO_DEVICE = 100
};

EXPORTED int cuDriverGetVersion(int *version)
{
    const char *chosen = getenv("STAND_IN_DRIVER_VERSION");
    *version = chosen ? (int)strtol(chosen, NULL, 10) : 13000;
    return CUDA_SUCCESS;
}

EXPORTED int cuGetErrorName(int error, const char **name)
{
    *name = error ? "CUDA_ERROR_NO_DEVICE" : "CUDA_SUCCESS";
    return CUDA_SUCCESS;
}

EXPORTED int cuGetErrorString(int error, const char **text)
{
    *text = error ? "no CUDA-capable device is detected" : "no error";
    return CUDA_SUCCESS;
}

#define NO_DEVICE(name)                                                                            \
    EXPORTED int name(void)                                                                        \
    {                                                                                              \
        return CUDA_ERROR_NO_DEVICE;                                                               \
    }

NO_DEVICE(cuCtxGetCurrent)
NO_DEVICE(cuCtxPopCurrent_v2)
NO_DEVICE(cuCtxPushCurrent_v2)
NO_DEVICE(cuCtxSetCurrent)
NO_DEVICE(cuDeviceGet)
NO_DEVICE(cuDevicePrimaryCtxRelease_v2)
NO_DEVICE(cuDevicePrimaryCtxRetain)
NO_DEVICE(cuDeviceTotalMem_v2)
NO_DEVICE(cuInit)
NO_DEVICE(cuMemGetInfo_v2)
NO_DEVICE(cuTensorMapEncodeTiled)
