/* Puts CUDA's errors into words that say what would fix them. */
#include "kernels/cuda/module_calls.cuh"

#include <stdarg.h>
#include <stdio.h>

namespace fv_cuda
{
const char *failure(const char *format, ...)
{
    static thread_local char text[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

/* CUDA gives one error for a driver that is missing and for one that is old. */
static const char *explain_driver()
{
    int driver = 0, runtime = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return "no NVIDIA driver is installed (libcuda.so.1 was not found)";
    if (cudaRuntimeGetVersion(&runtime) != cudaSuccess)
        return "the NVIDIA driver is older than the CUDA that Fovea was built with; update it";
    return failure("the NVIDIA driver is for CUDA %d.%d, but Fovea was built with CUDA %d.%d; "
                   "update the driver, or build with an older toolkit",
                   driver / 1000, driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10);
}

static const char *explain_missing_code()
{
    int device = 0;
    cudaDeviceProp card;
    if (cudaGetDevice(&device) != cudaSuccess ||
        cudaGetDeviceProperties(&card, device) != cudaSuccess)
        return "this build of Fovea has no code for the GPU";
    return failure("this build of Fovea has no code that the driver can run on the %.100s; build "
                   "with -DFOVEA_CUDA_ARCHITECTURES=%d%d and a toolkit that knows that card",
                   card.name, card.major, card.minor);
}

const char *explain(const char *task, cudaError_t error)
{
    switch (error) {
    case cudaSuccess:
        return nullptr;
    case cudaErrorInsufficientDriver:
        return explain_driver();
    case cudaErrorStubLibrary:
        return "the libcuda.so.1 that was found is the toolkit's stub, and no NVIDIA driver; take "
               "its folder out of LD_LIBRARY_PATH";
    case cudaErrorNoDevice:
        return "the NVIDIA driver finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
        return explain_missing_code();
    default:
        return failure("CUDA could not %s: %s", task, cudaGetErrorString(error));
    }
}
} // namespace fv_cuda
