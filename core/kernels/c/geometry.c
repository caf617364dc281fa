#include "kernels/c/geometry.h"
#include "kernels/table/table.h"
#include <string.h>

void fv_fill_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_fill_job *job = data;
    for (int32_t y = begin; y < end; y++)
        memset(fv_row(&job->target, y), job->level, job->target.width * job->target.channels);
}

void fv_narrow_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_narrow_job *job = data;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t i = 0; i < job->target.width * job->target.channels; i++) {
            uint16_t sample;
            memcpy(&sample, source + i * sizeof sample, sizeof sample);
            target[i] = (uint8_t)fv_min((sample + (1 << (job->shift - 1))) >> job->shift, 255);
        }
    }
}

void fv_orient_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_orient_job *job = data;
    const int32_t channels = job->target.channels;
    for (int32_t y = begin; y < end; y++) {
        const int32_t row = job->orientation & FV_FLIP_Y ? job->target.height - 1 - y : y;
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t x = 0; x < job->target.width; x++) {
            const int32_t column = job->orientation & FV_FLIP_X ? job->target.width - 1 - x : x;
            const uint8_t *pixel = job->orientation & FV_TRANSPOSE
                                       ? fv_row(&job->source, column) + row * channels
                                       : fv_row(&job->source, row) + column * channels;
            for (int32_t c = 0; c < channels; c++)
                *target++ = pixel[c];
        }
    }
}

void fv_convert_square(const struct fv_convert_job *job, int32_t x, int32_t y)
{
    const struct fv_surface *source = &job->source, *target = &job->target;
    const bool from_yuv = fv_has_chroma(source->info.format);
    const bool to_yuv = fv_has_chroma(target->info.format);
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&source->info);
    struct fv_rgb sum = {0};

    /* At an odd edge the last pixel counts twice. */
    for (int32_t corner = 0; corner < 4; corner++) {
        const int32_t column = fv_min(2 * x + corner % 2, source->info.width - 1);
        const int32_t row = fv_min(2 * y + corner / 2, source->info.height - 1);
        uint8_t *pixel = fv_row(&target->planes[0], row) + column * target->planes[0].channels;
        if (!to_yuv) {
            fv_pixel_as(target->info.format, source, &gains, column, row, pixel);
        } else if (from_yuv) {
            *pixel = fv_row(&source->planes[0], row)[column];
        } else {
            const struct fv_rgb color = fv_rgb_at(source, &gains, column, row);
            *pixel = fv_rgb_to(FV_COMPONENT_Y, color);
            sum.red += color.red;
            sum.green += color.green;
            sum.blue += color.blue;
        }
    }
    if (!to_yuv)
        return;
    const struct fv_rgb mean = {(sum.red + 2) / 4, (sum.green + 2) / 4, (sum.blue + 2) / 4};
    for (int32_t which = 0; which < 2; which++)
        *fv_chroma_at(target, which, x, y) =
            from_yuv ? *fv_chroma_at(source, which, x, y) : fv_rgb_to(FV_COMPONENT_U + which, mean);
}

void fv_convert_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_convert_job *job = data;
    for (int32_t y = begin; y < end; y++) {
        for (int32_t x = 0; x < (job->source.info.width + 1) / 2; x++)
            fv_convert_square(job, x, y);
    }
}

static int32_t drop_bits(int32_t value, int32_t bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

static void weigh_down(const struct fv_resample_job *job, int32_t y, int32_t *mixed)
{
    const int32_t length = job->source.width * job->source.channels;
    struct fv_span span = fv_span_of(job->down, job->window, job->source.height, y);
    memset(mixed, 0, length * sizeof *mixed);
    for (int32_t k = 0; k < span.count; k++) {
        const uint8_t *source = fv_row(&job->source, span.first + k);
        const int32_t weight = fv_next_weight(&span);
        for (int32_t i = 0; i < length; i++)
            mixed[i] += source[i] * weight;
    }
    for (int32_t i = 0; i < length; i++)
        mixed[i] = drop_bits(mixed[i], FV_SPAN_BITS - fv_carry_bits(job->window));
}

static void weigh_across(const struct fv_resample_job *job, const int32_t *mixed, uint8_t *target)
{
    const int32_t channels = job->source.channels, bits = FV_SPAN_BITS + fv_carry_bits(job->window);
    for (int32_t x = 0; x < job->target.width; x++) {
        struct fv_span span = fv_span_of(job->across, job->window, job->source.width, x);
        int32_t sums[3] = {0};
        for (int32_t k = 0; k < span.count; k++) {
            const int32_t weight = fv_next_weight(&span);
            for (int32_t c = 0; c < channels; c++)
                sums[c] += mixed[(span.first + k) * channels + c] * weight;
        }
        for (int32_t c = 0; c < channels; c++)
            *target++ = (uint8_t)fv_clamp(drop_bits(sums[c], bits), 0, 255);
    }
}

void fv_resample_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resample_job *job = data;
    int32_t *mixed = fv_scratch(job->source.width * job->source.channels * sizeof *mixed);
    for (int32_t y = begin; y < end; y++) {
        weigh_down(job, y, mixed);
        weigh_across(job, mixed, fv_row(&job->target, y));
    }
}

static void nearest_row(const struct fv_resize_job *job, int32_t y)
{
    const int32_t channels = job->source.channels;
    const uint8_t *source = fv_row(&job->source, fv_nearest_of(job->down, job->source.height, y));
    uint8_t *target = fv_row(&job->target, y);
    for (int32_t x = 0; x < job->target.width; x++) {
        const int32_t column = fv_nearest_of(job->across, job->source.width, x);
        for (int32_t c = 0; c < channels; c++)
            *target++ = source[column * channels + c];
    }
}

static void bilinear_row(const struct fv_resize_job *job, int32_t y)
{
    const int32_t channels = job->source.channels;
    const struct fv_taps rows = fv_taps_of(job->down, job->source.height, y);
    const uint8_t *top = fv_row(&job->source, rows.first);
    const uint8_t *bottom = fv_row(&job->source, rows.second);
    uint8_t *target = fv_row(&job->target, y);
    for (int32_t x = 0; x < job->target.width; x++) {
        const struct fv_taps columns = fv_taps_of(job->across, job->source.width, x);
        for (int32_t c = 0; c < channels; c++) {
            const int32_t left = columns.first * channels + c;
            const int32_t right = columns.second * channels + c;
            *target++ = fv_blend_down(fv_blend_across(top[left], top[right], columns.weight),
                                      fv_blend_across(bottom[left], bottom[right], columns.weight),
                                      rows.weight);
        }
    }
}

void fv_resize_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resize_job *job = data;
    for (int32_t y = begin; y < end; y++)
        (job->nearest ? nearest_row : bilinear_row)(job, y);
}

static int32_t sample(const struct fv_warp_job *job, int32_t x, int32_t y, int32_t channel)
{
    const fv_plane *source = &job->source;
    if (x < 0 || y < 0 || x >= source->width || y >= source->height)
        return job->pad;
    return fv_row(source, y)[x * source->channels + channel];
}

void fv_warp_pixels(const struct fv_warp_job *job, int32_t y, int32_t begin, int32_t end)
{
    const float *m = job->to_source.m;
    uint8_t *target = fv_row(&job->target, y) + begin * job->target.channels;
    for (int32_t x = begin; x < end; x++) {
        const float scale = 1.0f / fv_linear_form(m + 6, x, y);
        const int32_t across = fv_fix_position(fv_linear_form(m, x, y) * scale, job->source.width);
        const int32_t down =
            fv_fix_position(fv_linear_form(m + 3, x, y) * scale, job->source.height);
        const int32_t left = across >> FV_TAP_BITS, top = down >> FV_TAP_BITS;
        for (int32_t c = 0; c < job->target.channels; c++)
            *target++ =
                fv_blend_square(sample(job, left, top, c), sample(job, left + 1, top, c),
                                sample(job, left, top + 1, c), sample(job, left + 1, top + 1, c),
                                across & (FV_TAP_ONE - 1), down & (FV_TAP_ONE - 1));
    }
}

void fv_warp_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_warp_job *job = data;
    for (int32_t y = begin; y < end; y++)
        fv_warp_pixels(job, y, 0, job->target.width);
}

static void sample_levels(const struct fv_to_tensor_job *job, const struct fv_yuv_gains *gains,
                          struct fv_taps columns, struct fv_taps rows, uint8_t *levels)
{
    const int32_t left = job->crop.x + columns.first, right = job->crop.x + columns.second;
    const int32_t top = job->crop.y + rows.first, bottom = job->crop.y + rows.second;
    uint8_t taps[4][3] = {{0}};
    fv_pixel_as(job->color, &job->source, gains, left, top, taps[0]);
    fv_pixel_as(job->color, &job->source, gains, right, top, taps[1]);
    fv_pixel_as(job->color, &job->source, gains, left, bottom, taps[2]);
    fv_pixel_as(job->color, &job->source, gains, right, bottom, taps[3]);
    for (int32_t c = 0; c < fv_tensor_channels(job); c++)
        levels[c] =
            fv_blend_down(fv_blend_across(taps[0][c], taps[1][c], columns.weight),
                          fv_blend_across(taps[2][c], taps[3][c], columns.weight), rows.weight);
}

void fv_to_tensor_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_to_tensor_job *job = data;
    const fv_rect crop = job->crop, target = job->target;
    const struct fv_axis across = {crop.width, target.width, 0};
    const struct fv_axis down = {crop.height, target.height, 0};
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&job->source.info);
    const int32_t channels = fv_tensor_channels(job);

    for (int32_t y = begin; y < end; y++) {
        const bool row_inside = y >= target.y && y < target.y + target.height;
        const struct fv_taps rows = fv_taps_of(down, crop.height, row_inside ? y - target.y : 0);
        for (int32_t x = 0; x < job->width; x++) {
            uint8_t levels[3] = {job->pad[0], job->pad[1], job->pad[2]};
            if (row_inside && x >= target.x && x < target.x + target.width)
                sample_levels(job, &gains, fv_taps_of(across, crop.width, x - target.x), rows,
                              levels);
            // NOLINTBEGIN(clang-analyzer-core.uninitialized.ArraySubscript): 3 channels at most
            for (int32_t c = 0; c < channels; c++)
                fv_store_element(job->tensor, job->element_size, fv_tensor_index(job, c, x, y),
                                 job->elements[c][levels[c]]);
            // NOLINTEND(clang-analyzer-core.uninitialized.ArraySubscript)
        }
    }
}

void fv_install_geometry_c(struct fv_kernels *kernels)
{
#define INSTALL(kernel) kernels->kernel = fv_##kernel##_c;
    FV_GEOMETRY_KERNELS(INSTALL)
}
