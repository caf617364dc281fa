/* Picks a detector's candidates out of its output, so that only they are downloaded. */
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/module_calls.cuh"

#include <math.h>

namespace fv_cuda
{
namespace
{
constexpr int32_t block_size = 128;

/* A thread for each candidate. */
__global__ void select_each(const __grid_constant__ fv_select_job job)
{
    const int32_t index = blockIdx.x * block_size + threadIdx.x;
    if (index >= job.images * job.candidates)
        return;
    const float *numbers = job.output +
                           size_t(index / job.candidates) * job.candidates * job.numbers +
                           size_t(index % job.candidates) * job.candidate_step;
    bool wanted = index % job.candidates == job.candidates - 1;
    for (int32_t i = 0; i < job.numbers; i++) {
        const float number = numbers[size_t(i) * job.number_step];
        const bool is_score = i >= job.first_score && i < job.first_score + job.score_count;
        wanted |= (is_score && number > job.min_score) || !(number < INFINITY);
    }
    if (!wanted)
        return;
    uint32_t *record = job.selected + 1 + size_t(atomicAdd(job.selected, 1u)) * (1 + job.numbers);
    record[0] = index;
    for (int32_t i = 0; i < job.numbers; i++)
        reinterpret_cast<float *>(record)[1 + i] = numbers[size_t(i) * job.number_step];
}
} // namespace

const char *select_candidates(fv_gpu_queue queue, const fv_select_job *job)
{
    FV_PASS_ON(enter(queue.device));
    FV_CUDA_TRY("clear a counter",
                cudaMemsetAsync(job->selected, 0, sizeof *job->selected, stream_of(queue)));
    const int32_t blocks = (job->images * job->candidates + block_size - 1) / block_size;
    return explain(
        "launch select_candidates",
        fv_launch(select_each, dim3(blocks), dim3(block_size), 0, stream_of(queue), *job));
}
} // namespace fv_cuda
