/* The two devices, which one each host thread is using, and the words for errors. */
#include "emulator.h"

namespace emulator
{
std::mutex lock;
thread_local int current_device;

cudaError_t find_code(cudaFuncAttributes *attributes)
{
    attributes->binaryVersion = 75;
    return asked_to_fail("code") ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}
} // namespace emulator

using namespace emulator;

constexpr int runtime_version = 12000;

static int driver_version()
{
    if (asked_to_fail("no-driver"))
        return 0;
    return asked_to_fail("old-driver") ? 11040 : runtime_version;
}

static cudaError_t find_device(int device)
{
    if (driver_version() < runtime_version)
        return cudaErrorInsufficientDriver;
    return device >= 0 && device < device_count ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = driver_version();
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = runtime_version;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (const cudaError_t error = find_device(0))
        return error;
    *count = device_count;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {"emulated GPU", size_t(8) << 30, 7, 5};
    return find_device(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    *value = attribute == cudaDevAttrMultiProcessorCount ? 2 : 1;
    return find_device(device);
}

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total)
{
    *total = size_t(8) << 30;
    *unused = asked_to_fail("full") ? 100 << 20 : asked_to_fail("busy") ? *total / 8 : *total;
    return cudaSuccess;
}

static thread_local cudaStreamCaptureMode threads_mode;

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode)
{
    std::swap(threads_mode, *mode);
    return cudaSuccess;
}

/* For the mock of the driver, since a real one shares each thread's mode with the runtime. */
extern "C" [[gnu::visibility("default")]] bool emulator_thread_ignores_captures()
{
    return threads_mode != cudaStreamCaptureModeGlobal;
}

cudaError_t cudaSetDevice(int device)
{
    if (const cudaError_t error = find_device(device))
        return error;
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return flags == cudaDeviceScheduleBlockingSync ? cudaSuccess : cudaErrorInvalidValue;
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument (emulated)";
    case cudaErrorMemoryAllocation:
        return "out of memory (emulated)";
    case cudaErrorInvalidConfiguration:
        return "the grid or the block is empty or too large (emulated)";
    case cudaErrorInvalidPitchValue:
        return "a pitch is less than its row (emulated)";
    case cudaErrorInvalidMemcpyDirection:
        return "a copy's direction does not match its pointers (emulated)";
    case cudaErrorInvalidDevice:
        return "no such device (emulated)";
    case cudaErrorInvalidResourceHandle:
        return "a stream, event or pool is unknown or not the current device's (emulated)";
    case cudaErrorLaunchFailure:
        return "launch failure (emulated)";
    default:
        return "other error (emulated)";
    }
}
