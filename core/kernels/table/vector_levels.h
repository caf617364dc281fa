/* Histograms and table look-ups in vectors. */
#ifndef FOVEA_KERNELS_VECTOR_LEVELS_H
#define FOVEA_KERNELS_VECTOR_LEVELS_H

#include "kernels/table/lanes.h"
#include "kernels/table/levels.h"
#include "kernels/table/window.h"

/* A table in whatever form look_up_bytes() likes. */
struct vector_table {
    byte_vector parts[16];
};

FV_INLINE struct vector_table prepare_table(const uint8_t *table);
FV_INLINE byte_vector look_up_bytes(const struct vector_table *table, byte_vector values);

/* fv_luma_at() and fv_change_luma() for BYTE_LANES pixels of three channels. */
FV_INLINE byte_vector luma_of_pixels(const uint8_t *pixels, enum fv_luma_source luma);
FV_INLINE void change_pixels(const uint8_t *source, uint8_t *target, byte_vector before,
                             byte_vector after);

/* fv_blend_values() with a weight for each lane. */
FV_INLINE byte_vector blend_bytes(byte_vector first, byte_vector second, const uint16_t *weights);

/* A row's luma: the row itself, or else worked out in `spare`. */
static const uint8_t *luma_row(const uint8_t *row, int32_t width, enum fv_luma_source luma,
                               uint8_t *spare)
{
    if (luma == FV_EACH_BYTE)
        return row;
    FOR_EACH_VECTOR (x, width, BYTE_LANES)
        store_bytes(spare + x, luma_of_pixels(row + 3 * x, luma));
    return spare;
}

/* Neighbours are often alike, and a count can't rise until its last rise is stored. So they go
 * to different tallies, which are padded so that their addresses differ in the low 12 bits. */
enum {
    TALLIES = 8,
    TALLY_LENGTH = FV_LEVELS + 8,
};

FV_INLINE void count_values(uint32_t (*tallies)[TALLY_LENGTH], const uint8_t *values, int32_t count)
{
    ptrdiff_t x = 0;
    for (; x + TALLIES <= count; x += TALLIES) {
        /* Loads are what is scarce, so each fetches four values. */
        uint32_t fours[TALLIES / 4];
        memcpy(fours, values + x, sizeof fours);
        for (int32_t i = 0; i < TALLIES; i++)
            tallies[i][fours[i / 4] >> i % 4 * 8 & 0xff]++;
    }
    for (; x < count; x++)
        tallies[0][values[x]]++;
}

static void count_tile(const struct fv_histogram_job *job, int32_t left, int32_t top,
                       uint32_t *counts)
{
    const fv_plane *source = &job->source;
    const int32_t inside = fv_min(job->tile_width, source->width - left);
    const int32_t in_vectors = inside >= BYTE_LANES ? inside : 0;
    uint8_t *spare = fv_scratch(job->tile_width);
    uint32_t tallies[TALLIES][TALLY_LENGTH] = {0};
    for (int32_t y = top; y < fv_min(top + job->tile_height, job->height); y++) {
        const uint8_t *row = fv_mirrored_row(source, y);
        if (in_vectors)
            count_values(tallies, luma_row(row + left * source->channels, inside, job->luma, spare),
                         inside);
        for (int32_t x = left + in_vectors; x < left + job->tile_width; x++)
            tallies[0][fv_luma_at(row, fv_mirror_index(x, source->width), job->luma)]++;
    }
    for (int32_t value = 0; value < FV_LEVELS; value++) {
        uint32_t count = 0;
        for (int32_t i = 0; i < TALLIES; i++)
            count += tallies[i][value];
        counts[value] = count;
    }
}

FV_INLINE void vector_histogram(const struct fv_histogram_job *job, int32_t begin, int32_t end)
{
    const int32_t columns = job->width / job->tile_width;
    for (int32_t tile = begin * columns; tile < end * columns; tile++)
        count_tile(job, tile % columns * job->tile_width, tile / columns * job->tile_height,
                   job->counts + tile * FV_LEVELS);
}

/* Masks and negatives have tables that take a few instructions to work out instead. */
struct table_shape {
    enum {
        ANY_SHAPE,
        STEP,    /* table[0] up to `low`, and table[255] after it */
        FALLING, /* level up to `low`, then down by one a value to `high`, then level */
    } kind;
    uint8_t low, high;
};

static struct table_shape shape_of(const uint8_t *table)
{
    int32_t low = 0, high = FV_LEVELS - 1;
    while (low < high && table[low + 1] == table[0])
        low++;
    while (high > low && table[high - 1] == table[FV_LEVELS - 1])
        high--;
    if (high - low <= 1)
        return (struct table_shape){STEP, low, high};
    for (int32_t value = low; value < high; value++) {
        if (table[value + 1] != table[value] - 1)
            return (struct table_shape){.kind = ANY_SHAPE};
    }
    return (struct table_shape){FALLING, low, high};
}

FV_INLINE void vector_look_up(const struct fv_look_up_job *job, int32_t begin, int32_t end)
{
    const enum fv_luma_source luma = job->luma;
    ptrdiff_t count = fv_luma_count(&job->source, luma);
    if (count < BYTE_LANES) {
        fv_look_up_c(job, begin, end);
        return;
    }
    const uint8_t *entries = job->table ? job->table : job->fixed_table;
    const struct vector_table table = prepare_table(entries);
    const struct table_shape shape = shape_of(entries);
    const byte_vector low = repeat_byte(shape.low), high = repeat_byte(shape.high);
    const byte_vector first = repeat_byte(entries[0]), last = repeat_byte(entries[FV_LEVELS - 1]);
    /* Rows with no gap between them go as one, since the simplest tables are as fast as a copy. */
    if (luma == FV_EACH_BYTE && job->source.stride == count && job->target.stride == count &&
        begin < end) {
        count *= end - begin;
        end = begin + 1;
    }

    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        if (luma != FV_EACH_BYTE) {
            FOR_EACH_VECTOR (x, count, BYTE_LANES) {
                const byte_vector before = luma_of_pixels(source + 3 * x, luma);
                change_pixels(source + 3 * x, target + 3 * x, before,
                              look_up_bytes(&table, before));
            }
        } else if (shape.kind == STEP) {
            FOR_EACH_VECTOR (x, count, BYTE_LANES) {
                const byte_vector below = (byte_vector)(load_bytes(source + x) <= low);
                store_bytes(target + x, last ^ (below & (first ^ last)));
            }
        } else if (shape.kind == FALLING) {
            FOR_EACH_VECTOR (x, count, BYTE_LANES)
                store_bytes(target + x,
                            first + low - min_bytes(max_bytes(load_bytes(source + x), low), high));
        } else {
            FOR_EACH_VECTOR (x, count, BYTE_LANES)
                store_bytes(target + x, look_up_bytes(&table, load_bytes(source + x)));
        }
    }
}

static struct vector_table blend_down(const struct fv_blend_tables_job *job, int32_t column,
                                      struct fv_between_tiles y)
{
    const uint8_t *upper = fv_tile_table(job, column, y.first);
    const uint8_t *lower = fv_tile_table(job, column, y.second);
    uint16_t weights[BYTE_LANES];
    for (int32_t i = 0; i < BYTE_LANES; i++)
        weights[i] = y.weight;
    uint8_t table[FV_LEVELS];
    for (int32_t i = 0; i < FV_LEVELS; i += BYTE_LANES)
        store_bytes(table + i, blend_bytes(load_bytes(upper + i), load_bytes(lower + i), weights));
    return prepare_table(table);
}

/* From one tile's centre to the next. A span's last vector runs over into the next span, which
 * then overwrites it, so all three rows need a vector to spare. */
static void blend_row(const struct fv_blend_tables_job *job, struct fv_between_tiles y,
                      const uint16_t *weights, const uint8_t *before, uint8_t *after)
{
    struct vector_table tables[2];
    const struct vector_table *left = &tables[0];
    for (int32_t next = 0, begin = 0; begin < job->source.width; next++) {
        const int32_t end =
            fv_min(next * job->tile_width + (job->tile_width + 1) / 2, job->source.width);
        tables[next % 2] = blend_down(job, fv_min(next, job->columns - 1), y);
        const struct vector_table *right = &tables[next % 2];
        for (ptrdiff_t x = begin; x < end; x += BYTE_LANES) {
            const byte_vector values = load_bytes(before + x);
            store_bytes(after + x, blend_bytes(look_up_bytes(left, values),
                                               look_up_bytes(right, values), weights + x));
        }
        left = right;
        begin = end;
    }
}

/* fv_value_of_level(), with 257 / 65536 standing for 1 / 255. */
FV_INLINE word_vector limited_values(const uint8_t *levels)
{
    return 16 + multiply_high(load_widened(levels) * 219 + 128, repeat_word(257));
}

FV_INLINE void vector_blend_tables(const struct fv_blend_tables_job *job, int32_t begin,
                                   int32_t end)
{
    const int32_t width = job->source.width, length = whole_lines(width + BYTE_LANES);
    if (width < BYTE_LANES) {
        fv_blend_tables_c(job, begin, end);
        return;
    }
    uint16_t *weights = fv_scratch(length * (sizeof *weights + 2));
    uint8_t *before = (uint8_t *)(weights + length), *after = before + length;
    for (int32_t x = 0; x < length; x++)
        weights[x] = fv_find_tiles(x, job->tile_width, job->columns).weight;

    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        if (luma_row(source, width, job->luma, before) == source)
            memcpy(before, source, width);
        blend_row(job, fv_find_tiles(y, job->tile_height, job->rows), weights, before, after);
        if (job->luma != FV_EACH_BYTE) {
            FOR_EACH_VECTOR (x, width, BYTE_LANES)
                change_pixels(source + 3 * x, target + 3 * x, load_bytes(before + x),
                              load_bytes(after + x));
        } else if (job->limited) {
            FOR_EACH_VECTOR (x, width, BYTE_LANES)
                store_bytes(target + x, narrow_words(limited_values(after + x),
                                                     limited_values(after + x + WORD_LANES)));
        } else {
            memcpy(target, after, width);
        }
    }
}

#endif
