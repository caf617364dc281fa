/* The part of CUDA's runtime that Fovea uses, emulated on the CPU for tests.
 *
 * It is stricter than a GPU. A call that breaks a rule returns an error; a kernel or a host access
 * that does so ends the process with a message. Work on a stream runs only when something waits
 * for it. There are two devices, with the limits of sm_75, and no default stream. */
#ifndef FOVEA_TESTS_EMULATOR_CUDA_RUNTIME_H
#define FOVEA_TESTS_EMULATOR_CUDA_RUNTIME_H

#include "emulated_intrinsics.h"
#include "emulated_language.h"

#include <functional>
#include <tuple>

#define FV_EMULATED_CUDA 1

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorInvalidPitchValue,
    cudaErrorInvalidMemcpyDirection,
    cudaErrorStubLibrary,
    cudaErrorInsufficientDriver,
    cudaErrorInvalidDeviceFunction,
    cudaErrorNoDevice,
    cudaErrorInvalidDevice,
    cudaErrorNoKernelImageForDevice,
    cudaErrorUnsupportedPtxVersion,
    cudaErrorInvalidResourceHandle,
    cudaErrorNotReady,
    cudaErrorSetOnActiveProcess,
    cudaErrorLaunchFailure,
    cudaErrorNotSupported,
};

const char *cudaGetErrorString(cudaError_t error);

/* Devices */

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int major, minor;
};

enum cudaDeviceAttr {
    cudaDevAttrMultiProcessorCount,
    cudaDevAttrMemoryPoolsSupported,
};

constexpr unsigned cudaDeviceScheduleBlockingSync = 4;

cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMemGetInfo(size_t *unused, size_t *total);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDeviceFlags(unsigned flags);

/* Streams and events, which must be of the calling thread's device to be given work */

using cudaStream_t = struct emulated_stream *;
using cudaEvent_t = struct emulated_event *;

constexpr unsigned cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;

enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
};

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

/* Always 1, since the emulator's speed says nothing about a GPU's. */
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop);

/* Memory */

using cudaMemPool_t = struct emulated_pool *;

enum cudaMemAllocationType {
    cudaMemAllocationTypePinned = 1
};
enum cudaMemLocationType {
    cudaMemLocationTypeDevice = 1
};
enum cudaMemPoolAttr {
    cudaMemPoolAttrReleaseThreshold
};

struct cudaMemPoolProps {
    cudaMemAllocationType allocType;
    struct {
        cudaMemLocationType type;
        int id;
    } location;
};

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
cudaError_t cudaMallocFromPoolAsync(void **memory, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaMallocAsync(void **memory, size_t size, cudaStream_t stream);
cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream);
cudaError_t cudaMallocHost(void **memory, size_t size);

template <typename T> cudaError_t cudaMallocAsync(T **memory, size_t size, cudaStream_t stream)
{
    return cudaMallocAsync(reinterpret_cast<void **>(memory), size, stream);
}

/* Copies */

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
};

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream);
cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream);

/* Launches */

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

struct cudaFuncAttributes {
    int binaryVersion;
};

namespace emulator
{
cudaError_t find_code(cudaFuncAttributes *attributes);
void refuse_host_pointers(const void *parameter, size_t size);
cudaError_t launch(const cudaLaunchConfig_t &config, size_t parameter_bytes,
                   std::function<void()> thread);
} // namespace emulator

template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *)
{
    return emulator::find_code(attributes);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments)
{
    const std::tuple<Parameters...> values(std::forward<Arguments>(arguments)...);
    size_t bytes = 0;
    [[maybe_unused]] const auto add = [&bytes](auto value) {
        constexpr size_t alignment = alignof(decltype(value));
        bytes = (bytes + alignment - 1) / alignment * alignment + sizeof value;
#if __has_builtin(__builtin_clear_padding)
        /* Padding often holds most of some earlier address. */
        __builtin_clear_padding(&value);
        if (alignment >= alignof(void *))
            emulator::refuse_host_pointers(&value, sizeof value);
#endif
    };
    std::apply([&](const auto &...value) { (add(value), ...); }, values);
    return emulator::launch(*config, bytes, [kernel, values] { std::apply(kernel, values); });
}

#endif
