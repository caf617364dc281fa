#ifndef FOVEA_KERNELS_VECTOR_ORIENT_H
#define FOVEA_KERNELS_VECTOR_ORIENT_H

#include "kernels/c/geometry.h"
#include "kernels/table/vector_swap.h"

FV_INLINE fv_plane upside_down(const fv_plane *plane)
{
    return (fv_plane){fv_row(plane, plane->height - 1), -plane->stride, plane->width, plane->height,
                      plane->channels};
}

static void mirror_row(const uint8_t *source, uint8_t *target, int32_t width, int32_t channels)
{
    const int32_t length = width * channels;
    FOR_EACH_VECTOR (i, length, BYTE_LANES)
        store_bytes(target + i, reverse(load_bytes(source + length - BYTE_LANES - i), channels));
}

/* Fills the tile of the target at (x, y): a vector's pixels wide, and a block's pixels high. */
FV_INLINE void transpose_tile(const fv_plane *source, const fv_plane *target, int32_t x, int32_t y,
                              int32_t channels)
{
    const int32_t size = channels == 2 ? 2 : 1, count = BLOCK_BYTES / size;
    const ptrdiff_t source_stride = source->stride, target_stride = target->stride;
    const uint8_t *from = fv_row(source, x) + y * channels;
    uint8_t *to = fv_row(target, y) + x * channels;
    byte_vector squares[3][BLOCK_BYTES];
    if (channels < 3) {
        for (int32_t i = 0; i < count; i++)
            squares[0][i] = load_blocks(from + i * source_stride, count * source_stride);
        transpose_blocks(squares[0], size);
        for (int32_t i = 0; i < count; i++)
            store_bytes(to + i * target_stride, squares[0][i]);
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        byte_vector parts[3];
        load_channels_apart(from + i * source_stride, count * source_stride, parts);
        for (int32_t c = 0; c < 3; c++)
            squares[c][i] = parts[c];
    }
    for (int32_t c = 0; c < 3; c++)
        transpose_blocks(squares[c], 1);
    for (int32_t i = 0; i < count; i++)
        store_channels(to + i * target_stride, squares[0][i], squares[1][i], squares[2][i]);
}

FV_INLINE void transpose_rows(fv_plane source, fv_plane target, int32_t begin, int32_t end,
                              int32_t channels)
{
    const int32_t size = channels == 2 ? 2 : 1, tile_rows = BLOCK_BYTES / size;
    /* Enough tiles below each other to use up the source's cache lines while they are at hand. */
    const int32_t group_rows = 64;
    for (int32_t top = begin; top < end; top += group_rows) {
        FOR_EACH_VECTOR (x, target.width, BYTE_LANES / size) {
            for (int32_t y = top; y < fv_min(top + group_rows, end); y += tile_rows)
                transpose_tile(&source, &target, x, fv_min(y, end - tile_rows), channels);
        }
    }
}

/* After transposing, either flip only reverses the order of someone's rows. */
static void transpose_and_flip(const struct fv_orient_job *job, int32_t begin, int32_t end)
{
    const bool flip_x = job->orientation & FV_FLIP_X, flip_y = job->orientation & FV_FLIP_Y;
    const fv_plane source = flip_x ? upside_down(&job->source) : job->source;
    const fv_plane target = flip_y ? upside_down(&job->target) : job->target;
    const int32_t first = flip_y ? target.height - end : begin, last = first + end - begin;
    if (target.channels == 1)
        transpose_rows(source, target, first, last, 1);
    else if (target.channels == 2)
        transpose_rows(source, target, first, last, 2);
    else
        transpose_rows(source, target, first, last, 3);
}

static void flip_rows(const struct fv_orient_job *job, int32_t begin, int32_t end)
{
    const fv_plane source = job->orientation & FV_FLIP_Y ? upside_down(&job->source) : job->source;
    if (job->orientation & FV_FLIP_X && source.channels == 3) {
        swap_rows(source, job->target, begin, end, true);
        return;
    }
    for (int32_t y = begin; y < end; y++) {
        uint8_t *target = fv_row(&job->target, y);
        if (job->orientation & FV_FLIP_X)
            mirror_row(fv_row(&source, y), target, source.width, source.channels);
        else
            memcpy(target, fv_row(&source, y), source.width * source.channels);
    }
}

static void vector_orient(const void *data, int32_t begin, int32_t end)
{
    const struct fv_orient_job *job = data;
    const bool transposed = job->orientation & FV_TRANSPOSE;
    if (job->target.width < BYTE_LANES || (transposed && end - begin < BLOCK_BYTES))
        fv_orient_c(job, begin, end);
    else if (transposed)
        transpose_and_flip(job, begin, end);
    else
        flip_rows(job, begin, end);
}

#endif
