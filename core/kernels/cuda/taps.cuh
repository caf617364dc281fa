/* Finding a tap takes a 64-bit division, so a block finds those of its tile once, side by side. */
#ifndef FOVEA_KERNELS_CUDA_TAPS_CUH
#define FOVEA_KERNELS_CUDA_TAPS_CUH

#include "kernels/cuda/runs.cuh"

struct alignas(8) fv_short_taps {
    uint16_t first, second, weight;
};

/* A neighbour with no weight is not worth fetching. */
FV_DEVICE fv_short_taps fv_short_taps_of(fv_axis axis, int32_t size, int32_t i)
{
    const fv_taps taps = fv_taps_of(axis, size, i);
    return {(uint16_t)taps.first, (uint16_t)(taps.weight ? taps.second : taps.first),
            (uint16_t)taps.weight};
}

FV_DEVICE uint8_t fv_blend_taps(int32_t top_left, int32_t top_right, int32_t bottom_left,
                                int32_t bottom_right, int32_t across, int32_t down)
{
    return fv_blend_down(fv_blend_across(top_left, top_right, across),
                         fv_blend_across(bottom_left, bottom_right, across), down);
}

#endif
