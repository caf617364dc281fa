/* The calls of CUDA and TensorRT whose answers ONNX Runtime's real providers need. No kernel runs,
 * so results are junk; memory is the emulator's, so that Fovea can download them. The tests add
 * empty functions for the rest. With STAND_IN_REFUSES, a provider gets no further than its options.
 */
#include "data/gpu_module.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As in CUDA 13's driver_types.h. */
enum {
    NOT_SUPPORTED = 801,
    PROPERTIES_SIZE = 1008,
    THREADS_OFFSET = 320,
    MAJOR_OFFSET = 360,
};

static void record(const char *call, const void *stream)
{
    FILE *log = fopen(getenv("PRETEND_LOG"), "a");
    fprintf(log, "%s %p\n", call, stream);
    fclose(log);
}

FV_API int cudaGetDeviceCount(int *count)
{
    *count = 2;
    return 0;
}

FV_API int cudaSetDevice(int device)
{
    (void)device;
    return getenv("STAND_IN_REFUSES") ? NOT_SUPPORTED : 0;
}

FV_API int cudaGetDevice(int *device)
{
    return *device = 0;
}

FV_API const char *cudaGetErrorString(int error)
{
    return error ? "the stand-in refuses" : "no error";
}

FV_API int cudaGetDeviceProperties(char *properties, int device)
{
    (void)device;
    const int limits[] = {1024, 1024, 1024, 64, 1 << 30, 65535, 65535}, capability[] = {8, 0, 0};
    memset(properties, 0, PROPERTIES_SIZE);
    memcpy(properties + THREADS_OFFSET, limits, sizeof limits);
    memcpy(properties + MAJOR_OFFSET, capability, sizeof capability);
    return 0;
}

FV_API int cudaMalloc(void **memory, size_t size)
{
    static struct fv_gpu_queue queue;
    const struct fv_gpu_module *gpu =
        dlsym(dlopen(getenv("FOVEA_CUDA_MODULE"), RTLD_NOW), "fv_gpu_module");
    return (!queue.stream && gpu->open(0, &queue)) || gpu->allocate(queue, size, memory) ||
           gpu->finish(queue);
}

FV_API int cudaMallocHost(void **memory, size_t size)
{
    return !(*memory = malloc(size));
}

FV_API int cudaFreeHost(void *memory)
{
    free(memory);
    return 0;
}

FV_API int cudaStreamIsCapturing(void *stream, int *status)
{
    (void)stream;
    return *status = 0;
}

FV_API int cudaStreamBeginCapture(void *stream, int mode)
{
    (void)mode;
    record("capture", stream);
    return 0;
}

FV_API int cudaStreamEndCapture(void *stream, void **graph)
{
    *graph = stream;
    return 0;
}

FV_API int cudaGraphLaunch(void *graph, void *stream)
{
    (void)graph;
    record("replay", stream);
    return 0;
}

static long nothing(void)
{
    return 0;
}

/* TensorRT's: an object whose every virtual function gives 0, so that it lists no plugins. */
FV_API void *getPluginRegistry(void)
{
    static long (*functions[64])(void), (**object)(void) = functions;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        functions[i] = nothing;
    return &object;
}
