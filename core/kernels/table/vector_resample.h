/* Weighing down the columns is natural for vectors, and weighing across is not. So a strip of rows
 * is weighed down, transposed to make each of its columns a vector, weighed across with no lane
 * wasted whatever the scale or the channels, and transposed back. */
#ifndef FOVEA_KERNELS_VECTOR_RESAMPLE_H
#define FOVEA_KERNELS_VECTOR_RESAMPLE_H

#include "kernels/c/geometry.h"
#include "kernels/table/blocks.h"

enum {
    BLOCK_WORDS = BLOCK_BYTES / 2,
    STRIP_ROWS = WORD_LANES,
};

/* A span whose weights are in pairs, for weigh_short_pairs(). */
struct paired_span {
    int32_t first, count;
    const int32_t *weights;
};

struct strip {
    struct paired_span *spans; /* for each target column */
    int32_t *row_weights;
    uint8_t *mixed; /* STRIP_ROWS rows of shorts, `mixed_stride` bytes apart */
    byte_vector *columns, *weighed;
    uint8_t *finished; /* STRIP_ROWS rows of bytes, `finished_stride` apart */
    ptrdiff_t mixed_stride, finished_stride;
};

static struct paired_span pair_weights(struct fv_span span, int32_t *weights)
{
    for (int32_t k = 0; k < span.count; k += 2) {
        const int32_t first = fv_next_weight(&span);
        weights[k / 2] = pair_of_shorts(first, k + 1 < span.count ? fv_next_weight(&span) : 0);
    }
    return (struct paired_span){span.first, span.count, weights};
}

static struct strip prepare_strip(const struct fv_resample_job *job)
{
    const fv_plane *source = &job->source, *target = &job->target;
    const size_t pairs_across = (fv_longest_span(job->across, job->window, source->width) + 1) / 2;
    const size_t pairs_down = (fv_longest_span(job->down, job->window, source->height) + 1) / 2;
    const size_t source_length = whole_lines(source->width * source->channels);
    const size_t target_length = whole_lines(target->width * target->channels);
    /* An odd number of cache lines, so that the rows of a strip don't compete for one set. */
    const size_t mixed_stride = source_length * sizeof(int16_t) | 64;

    enum {
        SPANS,
        WEIGHTS,
        ROW_WEIGHTS,
        MIXED,
        COLUMNS,
        WEIGHED,
        FINISHED,
        ARRAYS
    };
    const size_t sizes[] = {
        [SPANS] = target->width * sizeof(struct paired_span),
        [WEIGHTS] = target->width * pairs_across * sizeof(int32_t),
        [ROW_WEIGHTS] = pairs_down * sizeof(int32_t),
        [MIXED] = STRIP_ROWS * mixed_stride,
        [COLUMNS] = source_length * sizeof(byte_vector),
        [WEIGHED] = target_length * sizeof(byte_vector),
        [FINISHED] = STRIP_ROWS * (target_length | 64),
    };
    void *arrays[ARRAYS];
    divide_scratch(ARRAYS, sizes, arrays);
    const struct strip strip = {arrays[SPANS],   arrays[ROW_WEIGHTS], arrays[MIXED],
                                arrays[COLUMNS], arrays[WEIGHED],     arrays[FINISHED],
                                mixed_stride,    target_length | 64};
    for (int32_t x = 0; x < target->width; x++)
        strip.spans[x] = pair_weights(fv_span_of(job->across, job->window, source->width, x),
                                      (int32_t *)arrays[WEIGHTS] + x * pairs_across);
    return strip;
}

static void mix_rows(const fv_plane *source, struct paired_span span, int32_t carry, uint8_t *mixed)
{
    const int32_t bits = FV_SPAN_BITS - carry, length = source->width * source->channels;
    const ptrdiff_t stride = source->stride;
    const uint8_t *first_row = fv_row(source, span.first);
    const byte_vector zero = {0};
    FOR_EACH_VECTOR (i, length, BYTE_LANES) {
        int_vector sums[4];
        for (int32_t part = 0; part < 4; part++)
            sums[part] = each_int(1 << (bits - 1));
        for (int32_t k = 0; k < span.count; k += 2) {
            const uint8_t *row = first_row + k * stride + i;
            const byte_vector above = load_bytes(row);
            const byte_vector below = load_bytes(k + 1 < span.count ? row + stride : row);
            const byte_vector lower = zip_lower(above, below, 1),
                              upper = zip_upper(above, below, 1);
            const int_vector weights = each_int(span.weights[k / 2]);
            sums[0] += weigh_short_pairs(zip_lower(lower, zero, 1), weights);
            sums[1] += weigh_short_pairs(zip_upper(lower, zero, 1), weights);
            sums[2] += weigh_short_pairs(zip_lower(upper, zero, 1), weights);
            sums[3] += weigh_short_pairs(zip_upper(upper, zero, 1), weights);
        }
        for (int32_t half = 0; half < 2; half++)
            store_blocks(
                mixed + 2 * i + half * BLOCK_BYTES, 2 * BLOCK_BYTES,
                (byte_vector)pack_ints(sums[2 * half] >> bits, sums[2 * half + 1] >> bits));
    }
}

static void rows_to_columns(struct strip strip, int32_t length)
{
    for (int32_t i = 0; i < length; i += BLOCK_WORDS) {
        byte_vector square[BLOCK_WORDS];
        for (int32_t row = 0; row < BLOCK_WORDS; row++)
            square[row] = load_blocks(strip.mixed + row * strip.mixed_stride + 2 * i,
                                      BLOCK_WORDS * strip.mixed_stride);
        transpose_blocks(square, 2);
        for (int32_t column = 0; column < BLOCK_WORDS; column++)
            strip.columns[i + column] = square[column];
    }
}

FV_INLINE void mix_columns(struct strip strip, int32_t width, int32_t carry, int32_t channels)
{
    const int32_t bits = FV_SPAN_BITS + carry;
    for (int32_t x = 0; x < width; x++) {
        const struct paired_span span = strip.spans[x];
        const byte_vector *left = strip.columns + span.first * channels;
        int_vector lower[3], upper[3];
        for (int32_t c = 0; c < channels; c++)
            lower[c] = upper[c] = each_int(1 << (bits - 1));
        for (int32_t k = 0; 2 * k < span.count; k++, left += 2 * channels) {
            const int_vector weights = each_int(span.weights[k]);
            for (int32_t c = 0; c < channels; c++) {
                lower[c] += weigh_short_pairs(zip_lower(left[c], left[channels + c], 2), weights);
                upper[c] += weigh_short_pairs(zip_upper(left[c], left[channels + c], 2), weights);
            }
        }
        for (int32_t c = 0; c < channels; c++)
            strip.weighed[x * channels + c] =
                (byte_vector)pack_ints(lower[c] >> bits, upper[c] >> bits);
    }
}

/* Two neighbouring columns of bytes are transposed as one of words. */
static void columns_to_rows(struct strip strip, int32_t length)
{
    for (int32_t i = 0; i < length; i += BLOCK_BYTES) {
        const byte_vector *weighed = strip.weighed + i;
        byte_vector square[BLOCK_WORDS];
        for (int32_t pair = 0; pair < BLOCK_WORDS; pair++) {
            const short_vector left = (short_vector)weighed[2 * pair],
                               right = (short_vector)weighed[2 * pair + 1];
            square[pair] = zip_lower(pack_shorts(left, left), pack_shorts(right, right), 1);
        }
        transpose_blocks(square, 2);
        for (int32_t row = 0; row < BLOCK_WORDS; row++)
            store_blocks(strip.finished + row * strip.finished_stride + i,
                         BLOCK_WORDS * strip.finished_stride, square[row]);
    }
}

static void vector_resample(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resample_job *job = data;
    const int32_t channels = job->source.channels, width = job->target.width;
    const int32_t carry = fv_carry_bits(job->window);
    if (job->source.width * channels < BYTE_LANES) {
        fv_resample_c(job, begin, end);
        return;
    }
    const struct strip strip = prepare_strip(job);
    for (int32_t top = begin; top < end; top += STRIP_ROWS) {
        const int32_t rows = fv_min(STRIP_ROWS, end - top);
        for (int32_t row = 0; row < rows; row++) {
            const struct fv_span span =
                fv_span_of(job->down, job->window, job->source.height, top + row);
            mix_rows(&job->source, pair_weights(span, strip.row_weights), carry,
                     strip.mixed + row * strip.mixed_stride);
        }
        rows_to_columns(strip, job->source.width * channels);
        if (channels == 1)
            mix_columns(strip, width, carry, 1);
        else if (channels == 2)
            mix_columns(strip, width, carry, 2);
        else
            mix_columns(strip, width, carry, 3);
        columns_to_rows(strip, width * channels);
        for (int32_t row = 0; row < rows; row++)
            memcpy(fv_row(&job->target, top + row), strip.finished + row * strip.finished_stride,
                   width * channels);
    }
}

#endif
