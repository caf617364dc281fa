#include "measure/benchmark.h"

#include <stdlib.h>

#define LEAST_GAIN 1.03
#define WARM_UP_SHARE 4 /* a warm-up has one in so many of the frames */

enum {
    ROUNDS = 6,
};

struct timer {
    GMutex lock;
    double began, ended;
    int64_t frames, failures;
};

static void on_step(const fv_step_report *report, void *user)
{
    struct timer *timer = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timer->lock);
    timer->began = timer->began > 0 ? MIN(timer->began, report->began) : report->began;
    timer->ended = MAX(timer->ended, report->ended);
    timer->frames += report->index == 0;
    timer->failures += report->last && fv_packet_frame(report->packet)->error;
}

fv_status time_run(const struct variant *variant, const struct dry_run_options *workload,
                   struct timed_run *timed, dry_run_t **kept)
{
    struct timer timer = {0};
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(variant, workload, &run));
    FV_TRY(dry_run_run(run, variant_label(variant), on_step, &timer));
    *timed = (struct timed_run){timer.frames, dry_run_statistics(run).frames, timer.failures,
                                MAX(timer.ended - timer.began, 1e-6)};
    if (kept)
        *kept = g_steal_pointer(&run);
    return FV_OK;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

fv_status benchmark_run(const struct variant *baseline, const struct variant *candidate,
                        const struct dry_run_options *workload, struct benchmark *result)
{
    const struct variant *const variants[] = {baseline, candidate};
    struct dry_run_options warm_up = *workload;
    warm_up.most_frames = workload->most_frames / WARM_UP_SHARE + 1;
    struct timed_run times[2];
    g_autoptr(dry_run_t) warm_baseline = NULL, warm_candidate = NULL;
    FV_TRY(time_run(baseline, &warm_up, &times[0], &warm_baseline));
    FV_TRY(time_run(candidate, &warm_up, &times[1], &warm_candidate));

    double rates[2][ROUNDS], ratios[ROUNDS];
    int round = 0;
    for (; round < ROUNDS && (round == 0 || ratios[round - 1] > 1); round++) {
        for (int turn = 0; turn < 2; turn++) {
            const int who = (round + turn) % 2;
            FV_TRY(time_run(variants[who], workload, &times[who], NULL));
            rates[who][round] = (double)times[who].frames / times[who].seconds;
        }
        /* A frame that fails is soon done with. */
        if (times[1].failed > times[0].failed)
            return fv_fail(FV_FAILED, "it makes frames fail");
        ratios[round] = rates[1][round] / rates[0][round];
    }
    const bool unbeaten = ratios[round - 1] > 1;
    *result = (struct benchmark){.rates = {median(rates[0], round), median(rates[1], round)},
                                 .ratio = median(ratios, round)};
    result->faster = unbeaten && result->ratio >= LEAST_GAIN;
    return FV_OK;
}
