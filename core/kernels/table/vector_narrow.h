#ifndef FOVEA_KERNELS_VECTOR_NARROW_H
#define FOVEA_KERNELS_VECTOR_NARROW_H

#include "kernels/c/geometry.h"
#include "kernels/table/blocks.h"

static void vector_narrow(const void *data, int32_t begin, int32_t end)
{
    const struct fv_narrow_job *job = data;
    const int32_t length = job->target.width * job->target.channels, shift = job->shift;
    if (length < BYTE_LANES) {
        fv_narrow_c(job, begin, end);
        return;
    }
    const word_vector half = repeat_word(1 << (shift - 1));
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        FOR_EACH_VECTOR (i, length, BYTE_LANES) {
            short_vector levels[2];
            for (int32_t k = 0; k < 2; k++) {
                const byte_vector samples =
                    load_blocks(source + 2 * i + k * BLOCK_BYTES, 2 * BLOCK_BYTES);
                levels[k] = (short_vector)(add_words_clamped((word_vector)samples, half) >> shift);
            }
            store_bytes(target + i, pack_shorts(levels[0], levels[1]));
        }
    }
}

#endif
