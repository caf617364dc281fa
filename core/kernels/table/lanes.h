/* The vectors of the instruction set being compiled for.
 *
 * The filters' fast algorithms are written once, in the vector_*.h files here, with the compiler's
 * own vector operators and the few functions of x86/lanes.h or arm/lanes.h. What an instruction
 * set does in a way of its own, they declare, and leave to the file that includes them. */
#ifndef FOVEA_KERNELS_LANES_H
#define FOVEA_KERNELS_LANES_H

#include "kernels/table/kernel.h"

#include <string.h>

#if defined(__x86_64__)
#include "kernels/x86/lanes.h"
#else
#include "kernels/arm/lanes.h"
#endif

enum {
    BYTE_LANES = sizeof(byte_vector),
    WORD_LANES = BYTE_LANES / 2,
};

/* Steps `at` through [0, count), which is at least `step` long. The last step overlaps the one
 * before it instead of running over, so the body must not mind seeing an element twice. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_VECTOR(at, count, step)                                                           \
    for (ptrdiff_t at = 0, next_ = 0, last_ = (count) - (step); next_ < last_ + (step);            \
         next_ += (step), at = next_ < last_ ? next_ : last_)
// NOLINTEND(bugprone-macro-parentheses)

FV_INLINE byte_vector load_bytes(const uint8_t *from)
{
    byte_vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

FV_INLINE word_vector load_words(const uint16_t *from)
{
    return (word_vector)load_bytes((const uint8_t *)from);
}

FV_INLINE void store_bytes(uint8_t *to, byte_vector bytes)
{
    memcpy(to, &bytes, sizeof bytes);
}

FV_INLINE void store_words(uint16_t *to, word_vector words)
{
    memcpy(to, &words, sizeof words);
}

FV_INLINE byte_vector repeat_byte(uint8_t value)
{
    return (byte_vector){0} + value;
}

FV_INLINE word_vector repeat_word(uint16_t value)
{
    return (word_vector){0} + value;
}

/* A length that keeps whatever follows it in scratch memory on a cache line's boundary. */
FV_INLINE int32_t whole_lines(int32_t count)
{
    return (count + 63) & -64;
}

#endif
