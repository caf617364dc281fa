/* Devices, their queues and their memory. */
#include "kernels/cuda/module_calls.cuh"

#include <dlfcn.h>
#include <mutex>
#include <stdio.h>

namespace fv_cuda
{
/* A pool is made with its device's first queue, and lasts as long as the process. It is not the
 * device's default one, whose settings belong to the application. */
static cudaMemPool_t pools[most_devices];
static std::mutex preparing;

/* Built like every kernel, so it tells whether they can run before one is needed. */
static __global__ void probe()
{
}

const char *count(int32_t *devices)
{
    int found = *devices = 0;
    FV_CUDA_TRY("count the GPUs", cudaGetDeviceCount(&found));
    *devices = found < most_devices ? found : most_devices;
    return nullptr;
}

static const char *find(int32_t device)
{
    int32_t devices;
    FV_PASS_ON(count(&devices));
    if (device < 0 || device >= devices)
        return failure("there is no cuda:%d; the last GPU is cuda:%d", device, devices - 1);
    return nullptr;
}

/* Does not enter the device, which would cost it a context's memory. */
const char *describe(int32_t device, fv_gpu_properties *properties)
{
    FV_PASS_ON(find(device));
    cudaDeviceProp card;
    FV_CUDA_TRY("describe the GPU", cudaGetDeviceProperties(&card, device));
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "%s", card.name);
    properties->major = card.major;
    properties->minor = card.minor;
    properties->memory = int64_t(card.totalGlobalMem);
    FV_CUDA_TRY("tell the driver's version", cudaDriverGetVersion(&properties->driver_version));
    FV_CUDA_TRY("tell its version", cudaRuntimeGetVersion(&properties->runtime_version));
#ifdef FV_EMULATED_CUDA
    properties->emulated = true;
#endif
    return nullptr;
}

const char *enter(int32_t device)
{
    FV_CUDA_TRY("select the GPU", cudaSetDevice(device));
    /* ONNX Runtime captures CUDA graphs in the global mode. Meanwhile an allocation or a wait
     * fails, and spoils the graph, on any thread that has not left that mode. */
    static thread_local bool ignores_captures;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal;
    if (!ignores_captures)
        FV_CUDA_TRY("set a thread's capture mode", cudaThreadExchangeStreamCaptureMode(&mode));
    ignores_captures = true;
    return nullptr;
}

const char *free_memory(int32_t device, int64_t *bytes)
{
    size_t unused, total;
    FV_PASS_ON(enter(device));
    FV_CUDA_TRY("tell how much memory is free", cudaMemGetInfo(&unused, &total));
    *bytes = int64_t(unused);
    return nullptr;
}

bool absent()
{
    int devices = 0, driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    return error == cudaErrorNoDevice || error == cudaErrorStubLibrary ||
           (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0);
}

static const char *create_pool(int32_t device)
{
    int supported = 0;
    FV_CUDA_TRY("describe the GPU",
                cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device));
    if (!supported)
        return failure("cuda:%d or its driver has no stream-ordered memory pools", device);
    cudaDeviceProp card;
    FV_CUDA_TRY("describe the GPU", cudaGetDeviceProperties(&card, device));

    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t pool;
    FV_CUDA_TRY("create a memory pool", cudaMemPoolCreate(&pool, &properties));

    /* By default a pool gives all unused memory back at each wait, so once a frame. */
    uint64_t kept = card.totalGlobalMem / 4;
    const cudaError_t error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
    if (error == cudaSuccess)
        pools[device] = pool;
    else
        (void)cudaMemPoolDestroy(pool);
    return explain("set up a memory pool", error);
}

/* Whether the application, or a library of its, already works on the device. The runtime can't be
 * asked without starting it there. */
static bool is_in_use(int32_t device)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return false;
    const auto find = reinterpret_cast<int (*)(int *, int)>(dlsym(driver, "cuDeviceGet"));
    const auto ask = reinterpret_cast<int (*)(int, unsigned *, int *)>(
        dlsym(driver, "cuDevicePrimaryCtxGetState"));
    int handle, active = 0;
    unsigned flags;
    const bool known = find && ask && !find(&handle, device) && !ask(handle, &flags, &active);
    dlclose(driver);
    return known && active;
}

static const char *prepare(int32_t device)
{
    const std::lock_guard<std::mutex> held(preparing);
    if (pools[device])
        return enter(device);
    /* By default each stream's decoder would keep a core spinning while it waits. How an
     * application waits is its own choice. */
    const bool is_ours = !is_in_use(device);
    FV_PASS_ON(enter(device));
    const cudaError_t flagged =
        is_ours ? cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync) : cudaSuccess;
    if (flagged != cudaErrorSetOnActiveProcess)
        FV_CUDA_TRY("set the GPU's flags", flagged);
    cudaFuncAttributes attributes;
    FV_CUDA_TRY("load the kernels", cudaFuncGetAttributes(&attributes, probe));
    return create_pool(device);
}

const char *open(int32_t device, fv_gpu_queue *queue)
{
    FV_PASS_ON(find(device));
    FV_PASS_ON(prepare(device));
    cudaStream_t stream;
    FV_CUDA_TRY("create a stream", cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    *queue = {device, stream};
    return nullptr;
}

const char *close(fv_gpu_queue queue)
{
    FV_PASS_ON(enter(queue.device));
    return explain("destroy a stream", cudaStreamDestroy(stream_of(queue)));
}

const char *allocate(fv_gpu_queue queue, size_t size, void **memory)
{
    FV_PASS_ON(enter(queue.device));
    const cudaError_t error =
        cudaMallocFromPoolAsync(memory, size ? size : 1, pools[queue.device], stream_of(queue));
    if (error == cudaErrorMemoryAllocation)
        return failure("cuda:%d is out of memory, with %zu more bytes needed", queue.device, size);
    return explain("allocate memory", error);
}

const char *release(fv_gpu_queue queue, void *memory)
{
    FV_PASS_ON(enter(queue.device));
    return memory ? explain("free memory", cudaFreeAsync(memory, stream_of(queue))) : nullptr;
}
} // namespace fv_cuda
