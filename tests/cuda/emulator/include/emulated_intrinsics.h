/* CUDA's arithmetic functions, each spelt out from what its manual says that it computes. */
#ifndef FOVEA_TESTS_EMULATOR_INTRINSICS_H
#define FOVEA_TESTS_EMULATOR_INTRINSICS_H

#include <cstdint>
#include <cstring>
#include <math.h>
#include <stdlib.h>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are CUDA's.

template <typename A, typename B> std::common_type_t<A, B, int> min(A a, B b)
{
    using T = std::common_type_t<A, B, int>;
    return T(a) < T(b) ? T(a) : T(b);
}

template <typename A, typename B> std::common_type_t<A, B, int> max(A a, B b)
{
    using T = std::common_type_t<A, B, int>;
    return T(a) > T(b) ? T(a) : T(b);
}

template <typename T> T __ldg(const T *address)
{
    return *address;
}

/* Threads take turns only at barriers, so any update is atomic. */
#define FV_ATOMIC(name, updated)                                                                   \
    template <typename T> T name(T *address, std::common_type_t<T> value)                          \
    {                                                                                              \
        static_assert(std::is_integral_v<T> && sizeof(T) >= 4);                                    \
        const T old = *address;                                                                    \
        *address = updated;                                                                        \
        return old;                                                                                \
    }
FV_ATOMIC(atomicAdd, old + value)
FV_ATOMIC(atomicSub, old - value)
FV_ATOMIC(atomicMin, min(old, value))
FV_ATOMIC(atomicMax, max(old, value))
FV_ATOMIC(atomicOr, old | value)
FV_ATOMIC(atomicExch, value)
#undef FV_ATOMIC

inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline int __clz(int bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return uint64_t(a) * b >> 32;
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return static_cast<unsigned __int128>(a) * b >> 64;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    const uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return (uint64_t(high) << 32 | low) >> (shift & 31);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return (uint64_t(high) << 32 | low) << (shift & 31) >> 32;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += uint8_t(a >> shift) * uint8_t(b >> shift);
    return sum;
}

inline int __dp4a(int a, int b, int sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += int8_t(a >> shift) * int8_t(b >> shift);
    return sum;
}

inline unsigned __dp2a_lo(unsigned halves, unsigned bytes, unsigned sum)
{
    return sum + (halves & 0xffff) * uint8_t(bytes) + (halves >> 16) * uint8_t(bytes >> 8);
}

inline unsigned __dp2a_hi(unsigned halves, unsigned bytes, unsigned sum)
{
    return __dp2a_lo(halves, bytes >> 16, sum);
}

/* One operation on each byte or half of two words, whose parts are `a` and `b`. */
#define FV_PACKED(name, Part, operation)                                                           \
    inline unsigned name(unsigned first, unsigned second)                                          \
    {                                                                                              \
        unsigned result = 0;                                                                       \
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) {                          \
            const int a = Part(first >> shift), b = Part(second >> shift);                         \
            result |= unsigned(std::make_unsigned_t<Part>(operation)) << shift;                    \
        }                                                                                          \
        return result;                                                                             \
    }
#define FV_PACKED_FAMILY(parts, Part, most)                                                        \
    FV_PACKED(__vminu##parts, Part, min(a, b))                                                     \
    FV_PACKED(__vmaxu##parts, Part, max(a, b))                                                     \
    FV_PACKED(__vadd##parts, Part, a + b)                                                          \
    FV_PACKED(__vsub##parts, Part, a - b)                                                          \
    FV_PACKED(__vaddus##parts, Part, min(a + b, most))                                             \
    FV_PACKED(__vsubus##parts, Part, max(a - b, 0))                                                \
    FV_PACKED(__vavgu##parts, Part, (a + b + 1) / 2)                                               \
    FV_PACKED(__vhaddu##parts, Part, (a + b) / 2)
FV_PACKED_FAMILY(4, uint8_t, UINT8_MAX)
FV_PACKED_FAMILY(2, uint16_t, UINT16_MAX)
FV_PACKED(__vmins2, int16_t, min(a, b))
FV_PACKED(__vmaxs2, int16_t, max(a, b))
#undef FV_PACKED_FAMILY
#undef FV_PACKED

inline unsigned __float_as_uint(float value)
{
    unsigned bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline float __uint_as_float(unsigned bits)
{
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

inline long long __double_as_longlong(double value)
{
    long long bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#endif
