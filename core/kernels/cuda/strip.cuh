/* For the filters with large windows. A warp takes a strip of columns with a run for each lane. The
 * outer lanes are its margins: they read, mirrored beyond the plane's edges, but make nothing. */
#ifndef FOVEA_KERNELS_CUDA_STRIP_CUH
#define FOVEA_KERNELS_CUDA_STRIP_CUH

#include "kernels/cuda/runs.cuh"
#include "kernels/table/window.h"

constexpr int32_t FV_STRIP_PIXELS = FV_LANES * FV_RUN_LENGTH;

FV_INLINE int32_t fv_strip_margin(int32_t radius)
{
    return fv_divide_up(radius, FV_RUN_LENGTH) * FV_RUN_LENGTH;
}

/* How many pixels of a row one strip makes. */
FV_INLINE int32_t fv_strip_width(int32_t radius)
{
    return FV_STRIP_PIXELS - 2 * fv_strip_margin(radius);
}

/* This lane's part of strip blockIdx.x. */
template <int32_t Channels> struct fv_strip_lane {
    static constexpr int32_t count = FV_RUN_LENGTH * Channels;

    int32_t x; /* of its first pixel */
    bool mirrored;
    bool reversed; /* it is mirrored just once, and so is a run of the row read backwards */
    int32_t offsets[FV_RUN_LENGTH]; /* of its pixels in a row, if they are mirrored */

    __device__ __forceinline__ fv_strip_lane(int32_t width, int32_t radius)
    {
        x = blockIdx.x * fv_strip_width(radius) + threadIdx.x * FV_RUN_LENGTH -
            fv_strip_margin(radius);
        mirrored = x < 0 || (x + FV_RUN_LENGTH > width && x < width + radius);
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
            offsets[i] = mirrored ? fv_mirror_index(x + i, width) * Channels : 0;
        reversed = offsets[0] - offsets[FV_RUN_LENGTH - 1] == count - Channels;
    }

    __device__ __forceinline__ fv_run<count> load(const fv_plane &source, int32_t y) const
    {
        const uint8_t *row = fv_mirrored_row(&source, y);
        uint8_t bytes[count];
        if (mirrored && !reversed) {
#pragma unroll
            for (int32_t i = 0; i < count; i++)
                bytes[i] = row[offsets[i / Channels] + i % Channels];
            return fv_pack(bytes);
        }
        const int32_t start = reversed ? offsets[FV_RUN_LENGTH - 1] : x * Channels;
        const fv_run<count> run = fv_load<count>(row, start, source.width * Channels);
        if (!reversed)
            return run;
#pragma unroll
        for (int32_t i = 0; i < count; i++)
            bytes[i] = run[count - Channels - i / Channels * Channels + i % Channels];
        return fv_pack(bytes);
    }
};

#endif
