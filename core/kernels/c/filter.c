#include "kernels/table/table.h"
#include "kernels/table/window.h"
#include <string.h>

/* Sums slide down each column and then along the row, so the window's size costs nothing. */

static void mean_of_columns(const struct fv_mean_job *job, const uint16_t *columns, uint8_t *target)
{
    const int32_t channels = job->source.channels, count = job->source.width * channels;
    const int32_t size = 2 * job->radius + 1, reach = job->radius * channels;
    for (int32_t c = 0; c < channels; c++) {
        uint32_t sum = 0;
        for (int32_t i = c - reach; i < c + reach; i += channels)
            sum += columns[i];
        for (int32_t i = c; i < count; i += channels) {
            sum += columns[i + reach];
            target[i] = fv_rounded_mean(sum, size * size);
            sum -= columns[i - reach];
        }
    }
}

void fv_mean_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_mean_job *job = data;
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, reach = radius * source->channels;
    const int32_t count = source->width * source->channels;
    uint16_t *columns = (uint16_t *)fv_scratch((count + 2 * reach) * sizeof *columns) + reach;
    memset(columns, 0, count * sizeof *columns);

    for (int32_t y = begin - 2 * radius; y < end; y++) {
        const uint8_t *entering = fv_mirrored_row(source, y + radius);
        for (int32_t i = 0; i < count; i++)
            columns[i] += entering[i];
        if (y < begin)
            continue;
        fv_mirror_margins(columns, source, radius);
        mean_of_columns(job, columns, fv_row(&job->target, y));
        const uint8_t *leaving = fv_mirrored_row(source, y - radius);
        for (int32_t i = 0; i < count; i++)
            columns[i] -= leaving[i];
    }
}

void fv_gaussian_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_gaussian_job *job = data;
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, reach = radius * source->channels;
    const int32_t count = source->width * source->channels;
    uint16_t *columns = (uint16_t *)fv_scratch((count + 2 * reach) * sizeof *columns) + reach;
    const uint8_t *window[2 * FV_MAX_RADIUS + 1], **rows = window + FV_MAX_RADIUS;

    for (int32_t y = begin; y < end; y++) {
        fv_mirrored_rows(source, y, radius, rows);
        for (int32_t i = 0; i < count; i++)
            columns[i] = fv_weigh_column(rows, i, job->weights, radius);
        fv_mirror_margins(columns, source, radius);
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t i = 0; i < count; i++)
            target[i] = fv_weigh_row(columns + i, source->channels, job->weights, radius);
    }
}

/* A histogram of the window slides along each row, and the median moves on from the last one. */

struct window {
    int32_t counts[FV_LEVELS];
    int32_t median, below; /* how many values are lower than `median` */
};

static void count_column(struct window *window, const struct fv_median_job *job, int32_t x,
                         int32_t y, int32_t channel, int32_t change)
{
    const int32_t index = fv_clamp(x, 0, job->source.width - 1) * job->source.channels + channel;
    for (int32_t step = -job->radius; step <= job->radius; step++) {
        const uint8_t value = fv_clamped_row(&job->source, y + step)[index];
        window->counts[value] += change;
        window->below += value < window->median ? change : 0;
    }
}

static uint8_t find_median(struct window *window, int32_t rank)
{
    while (window->below > rank)
        window->below -= window->counts[--window->median];
    while (window->below + window->counts[window->median] <= rank)
        window->below += window->counts[window->median++];
    return (uint8_t)window->median;
}

void fv_median_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_median_job *job = data;
    const int32_t radius = job->radius, size = 2 * radius + 1, channels = job->source.channels;
    for (int32_t y = begin; y < end; y++) {
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t c = 0; c < channels; c++) {
            struct window window = {0};
            for (int32_t x = -radius; x < radius; x++)
                count_column(&window, job, x, y, c, +1);
            for (int32_t x = 0; x < job->source.width; x++) {
                count_column(&window, job, x + radius, y, c, +1);
                target[x * channels + c] = find_median(&window, size * size / 2);
                count_column(&window, job, x - radius, y, c, -1);
            }
        }
    }
}

void fv_install_filter_c(struct fv_kernels *kernels)
{
#define INSTALL(kernel) kernels->kernel = fv_##kernel##_c;
    FV_FILTER_KERNELS(INSTALL)
}
