/* What CUDA adds to C++: qualifiers, vector types, a thread's place, barriers and warp exchanges.
 */
#ifndef FOVEA_TESTS_EMULATOR_LANGUAGE_H
#define FOVEA_TESTS_EMULATOR_LANGUAGE_H

#include <cstddef>
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are CUDA's.

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* One block runs at a time, so a static will do. The tag gets into the variable's symbol, by which
 * shared_memory.ld gathers them all; GCC would ignore a section attribute inside a template. */
#define __shared__ static __attribute__((used, abi_tag("fv_shared")))
#define FV_DYNAMIC_SHARED(name) uint8_t *const name = emulator::dynamic_shared

#define FV_VECTOR_TYPES(name, T)                                                                   \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(4 * sizeof(T)) name##4                                                          \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y)                                                        \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z)                                                   \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w)                                              \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
FV_VECTOR_TYPES(uchar, unsigned char)
FV_VECTOR_TYPES(short, short)
FV_VECTOR_TYPES(ushort, unsigned short)
FV_VECTOR_TYPES(int, int)
FV_VECTOR_TYPES(uint, unsigned)
FV_VECTOR_TYPES(float, float)
#undef FV_VECTOR_TYPES

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1)
        : x(across), y(down), z(deep)
    {
    }
};

#pragma GCC visibility push(hidden)
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace emulator
{
extern uint8_t *dynamic_shared;

int lane();

/* Each of these returns when the other threads have come too. The first counts their votes. */
int meet_block(bool vote, const char *file, int line);
unsigned ballot(unsigned mask, bool vote);
uint64_t exchange(unsigned mask, uint64_t value, int source_lane);

/* A source outside the caller's group of `width` lanes gives the caller its own value. */
template <typename T> T shuffle(unsigned mask, T value, int source_lane, int width)
{
    static_assert(sizeof(T) <= sizeof(uint64_t));
    const bool in_group = source_lane >= 0 && source_lane / width == lane() / width;
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = exchange(mask, bits, in_group ? source_lane : lane());
    std::memcpy(&value, &bits, sizeof value);
    return value;
}
} // namespace emulator
#pragma GCC visibility pop

inline void __syncthreads(const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
    emulator::meet_block(false, file, line);
}

inline int __syncthreads_count(int vote, const char *file = __builtin_FILE(),
                               int line = __builtin_LINE())
{
    return emulator::meet_block(vote, file, line);
}

inline int __syncthreads_or(int vote, const char *file = __builtin_FILE(),
                            int line = __builtin_LINE())
{
    return emulator::meet_block(vote, file, line) > 0;
}

inline void __syncwarp(unsigned mask = ~0u)
{
    emulator::ballot(mask, false);
}

inline unsigned __ballot_sync(unsigned mask, int vote)
{
    return emulator::ballot(mask, vote);
}

inline int __any_sync(unsigned mask, int vote)
{
    return emulator::ballot(mask, vote) != 0;
}

inline int __all_sync(unsigned mask, int vote)
{
    return emulator::ballot(mask, !vote) == 0;
}

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    const int first = emulator::lane() / width * width;
    return emulator::shuffle(mask, value, first + (source & (width - 1)), width);
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize)
{
    return emulator::shuffle(mask, value, emulator::lane() - int(by), width);
}

template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize)
{
    return emulator::shuffle(mask, value, emulator::lane() + int(by), width);
}

/* Unlike the others, it may read from an earlier group. */
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize)
{
    const int source = emulator::lane() ^ bits;
    return emulator::shuffle(mask, value, source, source < emulator::lane() ? warpSize : width);
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#endif
