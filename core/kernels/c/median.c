/* A histogram of the window slides along each row, and the median moves on from the last one. */
#include "kernels/table/window.h"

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
