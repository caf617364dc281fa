/* The fused pass. From each source row that it needs, it picks just the taps, and converts those.
 */
#ifndef FOVEA_KERNELS_VECTOR_TO_TENSOR_H
#define FOVEA_KERNELS_VECTOR_TO_TENSOR_H

#include "kernels/table/geometry.h"
#include "kernels/table/vector_blend.h"
#include "kernels/table/vector_color.h"
#include "kernels/table/vector_pick.h"

struct tensor_work {
    struct pick_plan pixel_plan, chroma_plan;
    /* Left and right taps in turn: of two rows of the first plane, and of U and V for each. */
    uint8_t *pixel_taps[2], *chroma_taps[4];
    int16_t *weights;
    struct row_cache cache; /* a row has each of the tensor's channels, `pitch` apart */
    uint8_t *levels;        /* of one row of the tensor, likewise */
    int32_t pitch;
};

/* Plans for the first channel, or all three, of the taps in a plane subsampled by `shift`. */
static struct pick_plan plan_taps(const struct fv_to_tensor_job *job, const int32_t *columns,
                                  const fv_plane *plane, int32_t shift, int32_t *wanted,
                                  struct pick_step *steps)
{
    const int32_t channels = plane->channels, picked = channels == 3 ? 3 : 1;
    int32_t count = 0;
    for (int32_t i = 0; i < 2 * job->target.width; i++) {
        for (int32_t c = 0; c < picked; c++)
            wanted[count++] = (columns[i] >> shift) * channels + c;
    }
    return plan_picks(wanted, count, plane->width * channels - (channels == 2), steps);
}

static struct tensor_work prepare_tensor_work(const struct fv_to_tensor_job *job)
{
    const size_t width = job->target.width, pitch = whole_lines(job->width + BYTE_LANES);
    enum {
        COLUMNS,
        WANTED,
        STEPS,
        PIXEL_TAPS,
        CHROMA_TAPS,
        WEIGHTS,
        CACHE,
        LEVELS,
        ARRAYS
    };
    const size_t sizes[] = {
        [COLUMNS] = 2 * width * sizeof(int32_t),
        [WANTED] = 6 * width * sizeof(int32_t),
        [STEPS] = 2 * width * MOST_STEPS_TOGETHER * sizeof(struct pick_step),
        [PIXEL_TAPS] = 2 * 6 * pitch,
        [CHROMA_TAPS] = 4 * 2 * pitch,
        [WEIGHTS] = width * sizeof(int16_t),
        [CACHE] = 6 * pitch * sizeof(uint16_t),
        [LEVELS] = 3 * pitch,
    };
    void *arrays[ARRAYS];
    divide_scratch(ARRAYS, sizes, arrays);
    uint8_t *pixels = arrays[PIXEL_TAPS], *chroma = arrays[CHROMA_TAPS];
    struct tensor_work work = {
        .pixel_taps = {pixels, pixels + 6 * pitch},
        .chroma_taps = {chroma, chroma + 2 * pitch, chroma + 4 * pitch, chroma + 6 * pitch},
        .weights = arrays[WEIGHTS],
        .cache = {{arrays[CACHE], (uint16_t *)arrays[CACHE] + 3 * pitch}, {-1, -1}},
        .levels = arrays[LEVELS],
        .pitch = (int32_t)pitch,
    };

    int32_t *columns = arrays[COLUMNS];
    const struct fv_axis across = {job->crop.width, job->target.width, 0};
    for (int32_t x = 0; x < job->target.width; x++) {
        const struct fv_taps taps = fv_taps_of(across, job->crop.width, x);
        columns[2 * x] = job->crop.x + taps.first;
        columns[2 * x + 1] = job->crop.x + taps.second;
        work.weights[x] = centered_weight(taps.weight);
    }
    const fv_plane *planes = job->source.planes;
    struct pick_step *steps = arrays[STEPS];
    work.pixel_plan = plan_taps(job, columns, &planes[0], 0, arrays[WANTED], steps);
    if (fv_has_chroma(job->source.info.format))
        work.chroma_plan = plan_taps(job, columns, &planes[1], 1, arrays[WANTED],
                                     steps + work.pixel_plan.step_count);
    return work;
}

/* One source row's taps, and where its blend goes. */
struct tap_row {
    const uint8_t *pixels, *u, *v;
    uint16_t *blended[3]; /* red, green and blue, or just grey */
};

FV_INLINE void blend_taps(const struct fv_to_tensor_job *job, struct tap_row row,
                          const int16_t *weights, bool yuv, bool gray)
{
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&job->source.info);
    const fv_format format = job->source.info.format;
    const int32_t width = job->target.width, pair_bytes = 2 * job->source.planes[0].channels;
    for (ptrdiff_t x = 0; x < width; x += WORD_LANES) {
        byte_vector colors[3];
        if (yuv && gray) {
            colors[0] = luma_to_gray(&gains, load_bytes(row.pixels + 2 * x));
        } else if (yuv) {
            const byte_vector u = load_bytes(row.u + 2 * x), v = load_bytes(row.v + 2 * x);
            struct widened left[3], right[3];
            weigh_chroma(&gains, even_bytes(u), even_bytes(v), left);
            weigh_chroma(&gains, odd_bytes(u), odd_bytes(v), right);
            yuv_to_rgb(&gains, load_bytes(row.pixels + 2 * x), left, right, colors);
        } else {
            load_rgb(format, row.pixels + pair_bytes * x, colors);
            if (gray && format != FV_GRAY8)
                colors[0] = rgb_to(FV_COMPONENT_GRAY, colors);
        }
        for (int32_t c = 0; c < (gray ? 1 : 3); c++)
            store_words(row.blended[c] + x, blend_across(colors[c], weights + x));
    }
}

static void blend_tap_row(const struct fv_to_tensor_job *job, struct tap_row row,
                          const int16_t *weights)
{
    const bool yuv = fv_has_chroma(job->source.info.format), gray = job->color == FV_GRAY8;
    if (yuv && gray)
        blend_taps(job, row, weights, true, true);
    else if (yuv)
        blend_taps(job, row, weights, true, false);
    else if (gray)
        blend_taps(job, row, weights, false, true);
    else
        blend_taps(job, row, weights, false, false);
}

/* Fills the cache with `count` of the crop's rows. */
FV_INLINE void blend_source_rows(const struct fv_to_tensor_job *job, const struct tensor_work *work,
                                 const int32_t *rows, int32_t count)
{
    const struct fv_surface *source = &job->source;
    const int32_t top = job->crop.y + rows[0], bottom = top + count - 1;
    uint8_t *pixels[] = {fv_row(&source->planes[0], top), fv_row(&source->planes[0], bottom)};
    pick(&work->pixel_plan, count, pixels, work->pixel_taps);

    const bool shared = top / 2 == bottom / 2;
    if (fv_has_chroma(source->info.format) && job->color != FV_GRAY8) {
        uint8_t *chroma[] = {
            fv_chroma_at(source, 0, 0, top / 2), fv_chroma_at(source, 1, 0, top / 2),
            fv_chroma_at(source, 0, 0, bottom / 2), fv_chroma_at(source, 1, 0, bottom / 2)};
        if (shared)
            pick(&work->chroma_plan, 2, chroma, work->chroma_taps);
        else
            pick(&work->chroma_plan, 4, chroma, work->chroma_taps);
    }

    const int32_t red = fv_red_channel(job->color), pitch = work->pitch;
    for (int32_t k = 0; k < count; k++) {
        uint8_t *const *chroma = work->chroma_taps + (shared ? 0 : 2 * k);
        uint16_t *blended = cached_row(&work->cache, rows[k]);
        const struct tap_row row = {
            work->pixel_taps[k],
            chroma[0],
            chroma[1],
            {blended + red * pitch, blended + pitch, blended + (2 - red) * pitch}};
        blend_tap_row(job, row, work->weights);
    }
}

/* Leaves the levels of the target's row `y` in `work`, with the padding on either side. */
static void sample_levels(const struct fv_to_tensor_job *job, struct tensor_work *work, int32_t y)
{
    const fv_rect target = job->target;
    struct fv_taps rows =
        fv_taps_of((struct fv_axis){job->crop.height, target.height, 0}, job->crop.height, y);
    int32_t missing[2];
    const int32_t count = claim_rows(&work->cache, &rows, missing);
    if (count == 2)
        blend_source_rows(job, work, missing, 2);
    else if (count == 1)
        blend_source_rows(job, work, missing, 1);

    for (int32_t c = 0; c < fv_tensor_channels(job); c++) {
        const uint16_t *top = cached_row(&work->cache, rows.first) + c * work->pitch;
        const uint16_t *bottom = cached_row(&work->cache, rows.second) + c * work->pitch;
        uint8_t *levels = work->levels + c * work->pitch + target.x;
        for (int32_t x = 0; x < target.width; x += BYTE_LANES)
            store_bytes(levels + x, blend_down(top + x, bottom + x, rows.weight));
        store_bytes(levels + target.width, repeat_byte(job->pad[c]));
    }
}

FV_INLINE void store_elements(const struct fv_to_tensor_job *job, const struct tensor_work *work,
                              int32_t y, int32_t element_size)
{
    const int32_t channels = fv_tensor_channels(job), width = job->width, pitch = work->pitch;
    const uint8_t *levels = work->levels;
    void *tensor = job->tensor;
    if (job->layout == FV_NHWC && channels == 3) {
        const size_t start = fv_tensor_index(job, 0, 0, y);
        for (size_t x = 0; x < (size_t)width; x++) {
            for (int32_t c = 0; c < 3; c++)
                fv_store_element(tensor, element_size, start + 3 * x + c,
                                 job->elements[c][levels[c * pitch + x]]);
        }
        return;
    }
    for (int32_t c = 0; c < channels; c++, levels += pitch) {
        const size_t start = fv_tensor_index(job, c, 0, y);
#pragma GCC unroll 8
        for (int32_t x = 0; x < width; x++)
            fv_store_element(tensor, element_size, start + x, job->elements[c][levels[x]]);
    }
}

/* A vector divides faster than its lanes can be looked up, and gives the table's own bits. */
static void compute_floats(const struct fv_to_tensor_job *job, const struct tensor_work *work,
                           int32_t y)
{
    const int32_t width = job->width;
    for (int32_t c = 0; c < fv_tensor_channels(job); c++) {
        const uint8_t *levels = work->levels + c * work->pitch;
        float *elements = (float *)job->tensor + fv_tensor_index(job, c, 0, y);
        const float mean = job->mean[c], std = job->std[c];
        FOR_EACH_VECTOR (x, width, INTS_PER_VECTOR) {
            float_vector values =
                __builtin_convertvector(load_as_ints(levels + x), float_vector) - mean;
            if (std != 1)
                values /= std;
            memcpy(elements + x, &values, sizeof values);
        }
    }
}

static void store_tensor_row(const struct fv_to_tensor_job *job, const struct tensor_work *work,
                             int32_t y)
{
    const bool planar = job->layout == FV_NCHW || job->color == FV_GRAY8;
    if (job->element_size == 4 && planar && job->width >= INTS_PER_VECTOR)
        compute_floats(job, work, y);
    else if (job->element_size == 4)
        store_elements(job, work, y, 4);
    else if (job->element_size == 2)
        store_elements(job, work, y, 2);
    else
        store_elements(job, work, y, 1);
}

static void copy_tensor_row(const struct fv_to_tensor_job *job, int32_t from, int32_t to)
{
    const int32_t channels = fv_tensor_channels(job), parts = job->layout == FV_NHWC ? 1 : channels;
    const size_t size = job->element_size;
    uint8_t *tensor = job->tensor;
    for (int32_t c = 0; c < parts; c++)
        memcpy(tensor + fv_tensor_index(job, c, 0, to) * size,
               tensor + fv_tensor_index(job, c, 0, from) * size,
               job->width * channels / parts * size);
}

static void vector_to_tensor(const void *data, int32_t begin, int32_t end)
{
    const struct fv_to_tensor_job *job = data;
    const int32_t top = job->target.y, bottom = top + job->target.height;
    struct tensor_work work = prepare_tensor_work(job);
    for (int32_t c = 0; c < 3; c++)
        memset(work.levels + c * work.pitch, job->pad[c], job->width);

    /* Rows of padding first, while that is all that `work.levels` holds. */
    int32_t padded = -1;
    for (int32_t y = begin; y < end; y++) {
        if (y >= top && y < bottom)
            continue;
        if (padded >= 0) {
            copy_tensor_row(job, padded, y);
        } else {
            store_tensor_row(job, &work, y);
            padded = y;
        }
    }
    for (int32_t y = fv_max(begin, top); y < fv_min(end, bottom); y++) {
        sample_levels(job, &work, y - top);
        store_tensor_row(job, &work, y);
    }
}

#endif
