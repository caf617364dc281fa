#include "side_by_side.h"

#include <glib.h>
#include <pthread.h>

struct run {
    const struct work *work;
    const void *task;
    double seconds, rate;
    GMutex alone;
    pthread_barrier_t all;
};

static void *run_worker(void *data)
{
    struct run *run = data;
    g_mutex_lock(&run->alone);
    void *worker = run->work->start(run->task);
    g_mutex_unlock(&run->alone);
    pthread_barrier_wait(&run->all);

    g_autoptr(GTimer) timer = g_timer_new();
    int64_t frames = 0;
    do
        frames += run->work->step(worker);
    while (g_timer_elapsed(timer, NULL) < run->seconds);
    const double rate = (double)frames / g_timer_elapsed(timer, NULL);

    pthread_barrier_wait(&run->all);
    g_mutex_lock(&run->alone);
    run->rate += rate;
    run->work->stop(worker);
    g_mutex_unlock(&run->alone);
    return NULL;
}

double side_by_side(const struct work *work, const void *task, int32_t threads, double seconds)
{
    struct run run = {.work = work, .task = task, .seconds = seconds};
    g_mutex_init(&run.alone);
    pthread_barrier_init(&run.all, NULL, (unsigned)threads);
    g_autofree GThread **started = g_new(GThread *, threads);
    for (int32_t i = 0; i < threads; i++)
        started[i] = g_thread_new("worker", run_worker, &run);
    for (int32_t i = 0; i < threads; i++)
        g_thread_join(started[i]);
    pthread_barrier_destroy(&run.all);
    g_mutex_clear(&run.alone);
    return run.rate;
}
