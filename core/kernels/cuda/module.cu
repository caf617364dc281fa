/* The module's table, with the calls that put kernels on a queue and order queues. */
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/module_calls.cuh"

namespace fv_cuda
{
/* Calls `use` with an event that happens when the work now on `queue` is done. */
template <typename Use> static const char *with_end_of(fv_gpu_queue queue, Use use)
{
    FV_PASS_ON(enter(queue.device));
    cudaEvent_t event;
    FV_CUDA_TRY("create an event", cudaEventCreateWithFlags(&event, event_flags));
    const char *cause = explain("record an event", cudaEventRecord(event, stream_of(queue)));
    if (!cause)
        cause = use(event);
    const cudaError_t error = cudaEventDestroy(event);
    return cause ? cause : explain("destroy an event", error);
}

static const char *follow(fv_gpu_queue queue, fv_gpu_queue other)
{
    return with_end_of(other, [queue](cudaEvent_t event) {
        FV_PASS_ON(enter(queue.device));
        return explain("order two streams", cudaStreamWaitEvent(stream_of(queue), event, 0));
    });
}

static const char *finish(fv_gpu_queue queue)
{
    return with_end_of(queue, [](cudaEvent_t event) {
        return explain("finish its work", cudaEventSynchronize(event));
    });
}

static const char *launch(fv_gpu_queue queue, int32_t kernel, const void *job, int32_t rows)
{
    FV_PASS_ON(enter(queue.device));
    switch (kernel) {
#define LAUNCH(name)                                                                               \
    case FV_KERNEL_##name:                                                                         \
        return explain(                                                                            \
            "launch " #name,                                                                       \
            fv_launch_##name(*static_cast<const fv_##name##_job *>(job), rows, stream_of(queue)));
        FV_ALL_KERNELS(LAUNCH)
#undef LAUNCH
    default:
        return failure("the CUDA module has no kernel %d", kernel);
    }
}

static const char *to_tensors(fv_gpu_queue queue, const fv_to_tensor_job *jobs, int32_t count)
{
    FV_PASS_ON(enter(queue.device));
    return explain("launch to_tensors", fv_launch_to_tensors(jobs, count, stream_of(queue)));
}

/* By name, since so many of the calls have the same type. */
static constexpr struct fv_gpu_module table()
{
    struct fv_gpu_module module = {};
    module.version = FOVEA_VERSION;
    module.count = count;
    module.describe = describe;
    module.open = open;
    module.close = close;
    module.allocate = allocate;
    module.release = release;
    module.upload = upload;
    module.download = download;
    module.copy = copy;
    module.follow = follow;
    module.finish = finish;
    module.launch = launch;
    module.to_tensors = to_tensors;
    module.select_candidates = select_candidates;
    module.enter = enter;
    module.free_memory = free_memory;
    module.absent = absent;
    return module;
}
} // namespace fv_cuda

const struct fv_gpu_module fv_gpu_module = fv_cuda::table();
