/* A run is a fixed number of a row's bytes, held in one thread's registers. It moves in the widest
 * accesses that its address allows, and never touches a byte outside its row. */
#ifndef FOVEA_KERNELS_CUDA_RUNS_CUH
#define FOVEA_KERNELS_CUDA_RUNS_CUH

#include "kernels/cuda/kernels.cuh"

#include <array>

#define FV_DEVICE static __device__ __forceinline__

/* Unless a kernel says otherwise, its block is FV_WARPS warps, and each warp lies along a row. */
constexpr int32_t FV_LANES = 32, FV_WARPS = 8, FV_THREADS = FV_LANES * FV_WARPS;
constexpr int32_t FV_RUN_LENGTH = 16; /* in pixels, or in bytes where channels don't matter */
constexpr uint32_t FV_ALL_LANES = 0xffffffff;

FV_INLINE int32_t fv_divide_up(int32_t count, int32_t size)
{
    return (count + size - 1) / size;
}

FV_INLINE int32_t fv_row_length(const fv_plane &plane)
{
    return plane.width * plane.channels;
}

/* One block of the usual shape for each tile of an area. */
template <typename... Parameters, typename... Arguments>
cudaError_t fv_launch_tiles(void (*kernel)(Parameters...), int32_t width, int32_t height,
                            int32_t tile_width, int32_t tile_height, cudaStream_t stream,
                            const Arguments &...arguments)
{
    const dim3 grid(fv_divide_up(width, tile_width), fv_divide_up(height, tile_height));
    return fv_launch(kernel, grid, dim3(FV_LANES, FV_WARPS), 0, stream, arguments...);
}

FV_DEVICE int32_t fv_thread_in_block()
{
    return threadIdx.y * FV_LANES + threadIdx.x;
}

/* Indices into a run must be constant once loops are unrolled, or it would leave the registers. */
template <int32_t Count> struct fv_run {
    static_assert(Count % 4 == 0, "a run is whole words");
    static constexpr int32_t word_count = Count / 4;
    static constexpr int32_t access = Count % 16 == 0 ? 16 : Count % 8 == 0 ? 8 : 4;

    uint32_t words[word_count];

    __device__ __forceinline__ uint8_t operator[](int32_t i) const
    {
        return (uint8_t)(words[i / 4] >> 8 * (i % 4));
    }
};

template <int32_t Count> FV_DEVICE void fv_unpack(const fv_run<Count> &run, uint8_t (&bytes)[Count])
{
#pragma unroll
    for (int32_t i = 0; i < Count; i++)
        bytes[i] = run[i];
}

template <int32_t Count> FV_DEVICE fv_run<Count> fv_pack(const uint8_t (&bytes)[Count])
{
    fv_run<Count> run;
#pragma unroll
    for (int32_t i = 0; i < Count; i += 4)
        run.words[i / 4] = __byte_perm(__byte_perm(bytes[i], bytes[i + 1], 0x0040),
                                       __byte_perm(bytes[i + 2], bytes[i + 3], 0x0040), 0x5410);
    return run;
}

/* These two take an address in any memory that is a multiple of the run's `access`. */
template <int32_t Count> FV_DEVICE fv_run<Count> fv_load_aligned(const uint8_t *bytes)
{
    fv_run<Count> run;
#pragma unroll
    for (int32_t i = 0; i < Count; i += run.access) {
        uint32_t *words = run.words + i / 4;
        if constexpr (fv_run<Count>::access == 16) {
            const uint4 four = *(const uint4 *)(bytes + i);
            words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
        } else if constexpr (fv_run<Count>::access == 8) {
            const uint2 two = *(const uint2 *)(bytes + i);
            words[0] = two.x, words[1] = two.y;
        } else {
            words[0] = *(const uint32_t *)(bytes + i);
        }
    }
    return run;
}

template <int32_t Count> FV_DEVICE void fv_store_aligned(uint8_t *bytes, const fv_run<Count> &run)
{
#pragma unroll
    for (int32_t i = 0; i < Count; i += run.access) {
        const uint32_t *words = run.words + i / 4;
        if constexpr (fv_run<Count>::access == 16)
            *(uint4 *)(bytes + i) = make_uint4(words[0], words[1], words[2], words[3]);
        else if constexpr (fv_run<Count>::access == 8)
            *(uint2 *)(bytes + i) = make_uint2(words[0], words[1]);
        else
            *(uint32_t *)(bytes + i) = words[0];
    }
}

/* Drops the first word and appends `word`. With this, a loop that is kept rolled, to keep rare
 * paths small, can visit every word without an index. */
template <int32_t Count> FV_DEVICE void fv_shift_in(fv_run<Count> &run, uint32_t word)
{
#pragma unroll
    for (int32_t i = 1; i < run.word_count; i++)
        run.words[i - 1] = run.words[i];
    run.words[run.word_count - 1] = word;
}

/* The bytes from `start` on of a row that has `length`. Those outside it have any value. */
template <int32_t Count>
FV_DEVICE fv_run<Count> fv_load(const uint8_t *row, int32_t start, int32_t length)
{
    /* A lane with nothing to load keeps to its warp's path, or the others would wait for it. */
    if (start >= length || start + Count <= 0)
        start = 0;
    const uintptr_t address = (uintptr_t)row + start;
    if (start >= 0 && start + Count <= length && address % fv_run<Count>::access == 0)
        return fv_load_aligned<Count>(row + start);

    fv_run<Count> run = {};
    const int32_t skew = address % 4;
    if (start >= skew && start - skew + Count + 4 <= length) {
        const uint32_t *words = (const uint32_t *)(row + start - skew);
#pragma unroll
        for (int32_t i = 0; i < run.word_count; i++)
            run.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    } else {
#pragma unroll 1
        for (int32_t at = start; at < start + Count; at += 4) {
            uint32_t word = 0;
#pragma unroll
            for (int32_t i = 0; i < 4; i++)
                word |= at + i >= 0 && at + i < length ? (uint32_t)row[at + i] << 8 * i : 0;
            fv_shift_in(run, word);
        }
    }
    return run;
}

/* Leaves out the bytes from `length` on. */
template <int32_t Count>
FV_DEVICE void fv_store(uint8_t *row, int32_t start, int32_t length, fv_run<Count> run)
{
    if (start + Count <= length && ((uintptr_t)row + start) % run.access == 0) {
        fv_store_aligned(row + start, run);
        return;
    }
#pragma unroll 1
    for (int32_t at = start; at < fv_min(start + Count, length); at += 4) {
#pragma unroll
        for (int32_t i = 0; i < 4; i++) {
            if (at + i < length)
                row[at + i] = run[i];
        }
        fv_shift_in(run, 0);
    }
}

/* The same, called by a whole warp whose runs lie end to end. Runs of several accesses are dealt
 * out again first, since each access would otherwise write only a part of every sector. */
template <int32_t Count>
FV_DEVICE void fv_store_together(uint8_t *row, int32_t start, int32_t length,
                                 const fv_run<Count> &run)
{
    constexpr int32_t access = fv_run<Count>::access;
    if constexpr (Count == access) {
        fv_store(row, start, length, run);
    } else {
        __shared__ uint4 staged[FV_WARPS][FV_LANES * Count / sizeof(uint4)];
        uint8_t *bytes = (uint8_t *)staged[threadIdx.y];
        const int32_t lane = threadIdx.x;
        __syncwarp();
        fv_store_aligned(bytes + lane * Count, run);
        __syncwarp();
#pragma unroll
        for (int32_t i = 0; i < Count / access; i++) {
            const int32_t offset = (i * FV_LANES + lane) * access;
            fv_store(row, start - lane * Count + offset, length,
                     fv_load_aligned<access>(bytes + offset));
        }
    }
}

#endif
