/* A block makes one table with a thread for each level. The loops over levels in levels.h become
 * prefix sums, and its searches atomics. */
#include "kernels/cuda/luma.cuh"
#include "kernels/cuda/scan.cuh"

#include <cstring>

namespace
{

using wide = unsigned long long; /* as CUDA's atomics spell it */

struct sums {
    wide so_far; /* up to and including this thread's level */
    wide total;
};

FV_DEVICE sums sum_over_levels(wide value)
{
    __shared__ wide of_warps[FV_WARPS];
    sums result = {fv_sum_up_to_lane(value), 0};
    __syncthreads();
    if (threadIdx.x == FV_LANES - 1)
        of_warps[threadIdx.y] = result.so_far;
    __syncthreads();
    for (uint32_t warp = 0; warp < FV_WARPS; warp++) {
        result.so_far += warp < threadIdx.y ? of_warps[warp] : 0;
        result.total += of_warps[warp];
    }
    return result;
}

/* The lowest level with the highest score. */
FV_DEVICE int32_t best_level(int32_t level, wide score)
{
    __shared__ wide highest;
    __shared__ int32_t best;
    if (level == 0) {
        highest = 0;
        best = FV_LEVELS;
    }
    __syncthreads();
    wide of_warp = score;
    for (int32_t distance = 1; distance < FV_LANES; distance *= 2) {
        const wide other = __shfl_xor_sync(FV_ALL_LANES, of_warp, distance);
        of_warp = other > of_warp ? other : of_warp;
    }
    if (threadIdx.x == 0)
        atomicMax(&highest, of_warp);
    __syncthreads();
    if (score == highest)
        atomicMin(&best, level);
    __syncthreads();
    return best;
}

FV_DEVICE uint8_t equalized(int32_t level, uint32_t count)
{
    const int32_t darkest = best_level(level, count > 0);
    const sums rest = sum_over_levels(level > darkest ? count : 0);
    return rest.total ? fv_share_of_white((uint32_t)rest.so_far, (uint32_t)rest.total)
                      : (uint8_t)level;
}

FV_DEVICE uint8_t equalized_with_clip(int32_t level, uint32_t count, uint32_t clip)
{
    const uint32_t kept = count < clip ? count : clip;
    const uint32_t excess = (uint32_t)sum_over_levels(count - kept).total;
    const int32_t remainder = excess % FV_LEVELS, interval = FV_LEVELS / fv_max(remainder, 1);
    const bool gets_one_more = level % interval == 0 && level / interval < remainder;
    const sums spread = sum_over_levels(kept + excess / FV_LEVELS + gets_one_more);
    return fv_share_of_white((uint32_t)spread.so_far, (uint32_t)spread.total);
}

FV_DEVICE int32_t otsu_level(int32_t level, uint32_t count)
{
    const sums pixels = sum_over_levels(count), mass = sum_over_levels((wide)level * count);
    const int64_t dark = pixels.so_far, light = pixels.total - pixels.so_far;
    const int64_t dark_sum = mass.so_far, light_sum = mass.total - mass.so_far;
    const double gap = (double)(light_sum * dark - dark_sum * light);
    const double variance = dark && light ? gap * gap / (double)(dark * light) : 0;
    wide bits; /* which are in the order of the numbers, as none is negative */
    memcpy(&bits, &variance, sizeof bits);
    return best_level(level, bits);
}

__global__ void level_table(const __grid_constant__ fv_level_table_job job)
{
    __shared__ uint32_t counts[FV_LEVELS];
    __shared__ uint8_t levels[FV_LEVELS];
    const int32_t thread = fv_thread_in_block();
    const int32_t level_of_value = fv_level_of_value(thread, job.limited);
    const uint32_t *parts = job.counts + (size_t)blockIdx.x * job.parts * FV_LEVELS;
    uint8_t *table = job.tables + (size_t)blockIdx.x * FV_LEVELS;

    uint32_t count = 0;
#pragma unroll 16
    for (int32_t part = 0; part < job.parts; part++)
        count += parts[part * FV_LEVELS + thread];
    counts[thread] = 0;
    __syncthreads();
    atomicAdd(&counts[level_of_value], count);
    __syncthreads();

    if (job.rule == FV_RULE_OTSU || job.rule == FV_RULE_INVERTED_OTSU) {
        table[thread] = fv_mask_value(level_of_value, otsu_level(thread, counts[thread]),
                                      job.rule == FV_RULE_INVERTED_OTSU);
        return;
    }
    const bool clipped = job.rule == FV_RULE_CLIPPED_EQUALIZE;
    levels[thread] = clipped ? equalized_with_clip(thread, counts[thread], job.clip)
                             : equalized(thread, counts[thread]);
    __syncthreads();
    table[thread] = fv_value_of_level(levels[level_of_value], job.limited && !clipped);
}

} // namespace

cudaError_t fv_launch_level_table(const fv_level_table_job &job, int32_t rows, cudaStream_t stream)
{
    return fv_launch(level_table, rows, dim3(FV_LANES, FV_WARPS), 0, stream, job);
}
