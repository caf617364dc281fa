#include "measure/contest.h"

#include <stdlib.h>

#define LEAST_GAIN 1.03
#define WARM_UP_SHARE 4 /* a warm-up has one in so many of the frames */

enum {
    ROUNDS = 6,
};

struct stopwatch {
    GMutex lock;
    double began, ended;
    int64_t frames, failures;
};

static void on_step(const fv_step_report *report, void *user)
{
    struct stopwatch *watch = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    watch->began = watch->began > 0 ? MIN(watch->began, report->began) : report->began;
    watch->ended = MAX(watch->ended, report->ended);
    watch->frames += report->index == 0;
    watch->failures += report->last && fv_packet_frame(report->packet)->error;
}

fv_status run_lap(const struct variant *variant, const struct trial_options *course,
                  struct lap *lap, trial_t **kept)
{
    struct stopwatch watch = {0};
    g_autoptr(trial_t) trial = NULL;
    FV_TRY(trial_new(variant, course, &trial));
    FV_TRY(trial_run(trial, variant_label(variant), on_step, &watch));
    *lap = (struct lap){watch.frames, trial_statistics(trial).frames, watch.failures,
                        MAX(watch.ended - watch.began, 1e-6)};
    if (kept)
        *kept = g_steal_pointer(&trial);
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

fv_status hold_contest(const struct variant *holder, const struct variant *challenger,
                       const struct trial_options *course, struct verdict *verdict)
{
    const struct variant *const variants[] = {holder, challenger};
    struct trial_options warm_up = *course;
    warm_up.most_frames = course->most_frames / WARM_UP_SHARE + 1;
    struct lap laps[2];
    g_autoptr(trial_t) warm_holder = NULL, warm_challenger = NULL;
    FV_TRY(run_lap(holder, &warm_up, &laps[0], &warm_holder));
    FV_TRY(run_lap(challenger, &warm_up, &laps[1], &warm_challenger));

    double rates[2][ROUNDS], ratios[ROUNDS];
    int round = 0;
    for (; round < ROUNDS && (round == 0 || ratios[round - 1] > 1); round++) {
        for (int turn = 0; turn < 2; turn++) {
            const int who = (round + turn) % 2;
            FV_TRY(run_lap(variants[who], course, &laps[who], NULL));
            rates[who][round] = (double)laps[who].frames / laps[who].seconds;
        }
        /* A frame that fails is soon done with. */
        if (laps[1].failed > laps[0].failed)
            return fv_fail(FV_FAILED, "it makes frames fail");
        ratios[round] = rates[1][round] / rates[0][round];
    }
    const bool unbeaten = ratios[round - 1] > 1;
    *verdict = (struct verdict){.rates = {median(rates[0], round), median(rates[1], round)},
                                .ratio = median(ratios, round)};
    verdict->faster = unbeaten && verdict->ratio >= LEAST_GAIN;
    return FV_OK;
}
