/* Each function here does a pair of rows, up to the last whole square of two by two pixels. */
#ifndef FOVEA_KERNELS_VECTOR_CONVERT_H
#define FOVEA_KERNELS_VECTOR_CONVERT_H

#include "kernels/c/geometry.h"
#include "kernels/table/vector_color.h"
#include "kernels/table/vector_swap.h"

/* An image's two rows and their chroma. Below an odd height, both rows are the last. */
struct row_pair {
    fv_format format;
    uint8_t *rows[2], *u, *v;
};

FV_INLINE struct row_pair row_pair_of(const struct fv_surface *surface, int32_t y)
{
    const fv_plane *plane = &surface->planes[0];
    struct row_pair pair = {
        .format = surface->info.format,
        .rows = {fv_row(plane, 2 * y), fv_row(plane, fv_min(2 * y + 1, plane->height - 1))},
    };
    pair.u = fv_has_chroma(pair.format) ? fv_chroma_at(surface, 0, 0, y) : pair.rows[0];
    pair.v = fv_has_chroma(pair.format) ? fv_chroma_at(surface, 1, 0, y) : pair.rows[0];
    return pair;
}

/* The chroma of BYTE_LANES pixels from column `x` on. */
FV_INLINE void load_chroma(const struct row_pair *pair, ptrdiff_t x, word_vector *u, word_vector *v)
{
    if (pair->format == FV_NV12) {
        *u = even_bytes(load_bytes(pair->u + x));
        *v = odd_bytes(load_bytes(pair->u + x));
    } else {
        *u = load_widened(pair->u + (x >> 1));
        *v = load_widened(pair->v + (x >> 1));
    }
}

FV_INLINE void store_chroma(const struct row_pair *pair, ptrdiff_t x, word_vector u, word_vector v)
{
    if (pair->format == FV_NV12) {
        store_bytes(pair->u + x, (byte_vector)(u | v << 8));
        return;
    }
    const byte_vector both = narrow_words(u, v);
    memcpy(pair->u + (x >> 1), &both, WORD_LANES);
    memcpy(pair->v + (x >> 1), (const uint8_t *)&both + WORD_LANES, WORD_LANES);
}

FV_INLINE void store_rgb(fv_format format, uint8_t *pixels, const byte_vector *rgb)
{
    if (format == FV_RGB)
        store_channels(pixels, rgb[0], rgb[1], rgb[2]);
    else
        store_channels(pixels, rgb[2], rgb[1], rgb[0]);
}

static void convert_yuv_to_yuv(struct row_pair source, struct row_pair target, int32_t width)
{
    for (int32_t row = 0; row < 2; row++)
        memcpy(target.rows[row], source.rows[row], width);
    FOR_EACH_VECTOR (x, width, BYTE_LANES) {
        word_vector u, v;
        load_chroma(&source, x, &u, &v);
        store_chroma(&target, x, u, v);
    }
}

static void convert_yuv_to_gray(struct row_pair source, struct row_pair target, int32_t width,
                                struct fv_yuv_gains gains)
{
    for (int32_t row = 0; row < 2; row++) {
        FOR_EACH_VECTOR (x, width, BYTE_LANES)
            store_bytes(target.rows[row] + x,
                        luma_to_gray(&gains, load_bytes(source.rows[row] + x)));
    }
}

static void convert_yuv_to_rgb(struct row_pair source, struct row_pair target, int32_t width,
                               struct fv_yuv_gains gains)
{
    FOR_EACH_VECTOR (x, width, BYTE_LANES) {
        word_vector u, v;
        struct widened terms[3];
        load_chroma(&source, x, &u, &v);
        weigh_chroma(&gains, u, v, terms);
        for (int32_t row = 0; row < 2; row++) {
            byte_vector rgb[3];
            yuv_to_rgb(&gains, load_bytes(source.rows[row] + x), terms, terms, rgb);
            store_rgb(target.format, target.rows[row] + 3 * x, rgb);
        }
    }
}

static void convert_to_yuv(struct row_pair source, struct row_pair target, int32_t width)
{
    const int32_t channels = source.format == FV_GRAY8 ? 1 : 3;
    FOR_EACH_VECTOR (x, width, BYTE_LANES) {
        byte_vector top[3], bottom[3], mean[3];
        load_rgb(source.format, source.rows[0] + channels * x, top);
        store_bytes(target.rows[0] + x, rgb_to(FV_COMPONENT_Y, top));
        load_rgb(source.format, source.rows[1] + channels * x, bottom);
        store_bytes(target.rows[1] + x, rgb_to(FV_COMPONENT_Y, bottom));
        for (int32_t c = 0; c < 3; c++)
            mean[c] = (byte_vector)mean_of_four(top[c], bottom[c]);
        store_chroma(&target, x, (word_vector)words_to(FV_COMPONENT_U, mean[0], mean[1], mean[2]),
                     (word_vector)words_to(FV_COMPONENT_V, mean[0], mean[1], mean[2]));
    }
}

static void convert_rgb_to_gray(struct row_pair source, struct row_pair target, int32_t width)
{
    for (int32_t row = 0; row < 2; row++) {
        FOR_EACH_VECTOR (x, width, BYTE_LANES) {
            byte_vector rgb[3];
            load_rgb(source.format, source.rows[row] + 3 * x, rgb);
            store_bytes(target.rows[row] + x, rgb_to(FV_COMPONENT_GRAY, rgb));
        }
    }
}

static void convert_gray_to_rgb(struct row_pair source, struct row_pair target, int32_t width)
{
    for (int32_t row = 0; row < 2; row++) {
        FOR_EACH_VECTOR (x, width, BYTE_LANES) {
            const byte_vector gray = load_bytes(source.rows[row] + x);
            store_channels(target.rows[row] + 3 * x, gray, gray, gray);
        }
    }
}

static void vector_convert(const void *data, int32_t begin, int32_t end)
{
    const struct fv_convert_job *job = data;
    const int32_t width = job->source.info.width & ~1;
    if (width < BYTE_LANES) {
        fv_convert_c(job, begin, end);
        return;
    }
    if (job->source.planes[0].channels == 3 && job->target.planes[0].channels == 3) {
        swap_rows(job->source.planes[0], job->target.planes[0], 2 * begin,
                  fv_min(2 * end, job->source.info.height), false);
        return;
    }
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&job->source.info);
    for (int32_t y = begin; y < end; y++) {
        const struct row_pair source = row_pair_of(&job->source, y);
        const struct row_pair target = row_pair_of(&job->target, y);
        const bool from_yuv = fv_has_chroma(source.format), to_yuv = fv_has_chroma(target.format);
        if (from_yuv && to_yuv)
            convert_yuv_to_yuv(source, target, width);
        else if (from_yuv && target.format == FV_GRAY8)
            convert_yuv_to_gray(source, target, width, gains);
        else if (from_yuv)
            convert_yuv_to_rgb(source, target, width, gains);
        else if (to_yuv)
            convert_to_yuv(source, target, width);
        else if (target.format == FV_GRAY8)
            convert_rgb_to_gray(source, target, width);
        else
            convert_gray_to_rgb(source, target, width);
        if (width < job->source.info.width)
            fv_convert_square(job, width / 2, y);
    }
}

#endif
