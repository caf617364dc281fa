#include "kernels/run.h"

#include "base/base.h"

#include <stdatomic.h>

enum {
    BAND_COST =
        250000, /* below this many nanoseconds, waking a thread costs too much of the gain */
    MIN_BAND_ROWS = 16,
};

/* The caller takes bands too, so it never waits for a helper that has yet to wake. */
struct shared_job {
    fv_kernel kernel;
    const void *job;
    int32_t rows, bands;
    atomic_int next_band;
    GMutex lock;
    GCond finished;
    int32_t bands_done;
};

static atomic_int occupied_cores;

void fv_core_occupy(void)
{
    occupied_cores++;
}

void fv_core_vacate(void)
{
    occupied_cores--;
}

static void take_bands(struct shared_job *shared)
{
    fv_core_occupy();
    for (int64_t band; (band = shared->next_band++) < shared->bands;) {
        shared->kernel(shared->job, (int32_t)(shared->rows * band / shared->bands),
                       (int32_t)(shared->rows * (band + 1) / shared->bands));
        g_mutex_lock(&shared->lock);
        if (++shared->bands_done == shared->bands)
            g_cond_signal(&shared->finished);
        g_mutex_unlock(&shared->lock);
    }
    fv_core_vacate();
}

static void clear_shared_job(void *data)
{
    struct shared_job *shared = data;
    g_mutex_clear(&shared->lock);
    g_cond_clear(&shared->finished);
}

static void help(void *shared, void *unused G_GNUC_UNUSED)
{
    take_bands(shared);
    g_atomic_rc_box_release_full(shared, clear_shared_job);
}

static GThreadPool *helpers(void)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(help, NULL, fv_thread_count() - 1, TRUE, NULL));
    return pool;
}

void fv_run_bands(fv_kernel kernel, const void *job, int32_t rows, int64_t cost)
{
    const int32_t worthwhile = (int32_t)MIN(cost / BAND_COST, rows / MIN_BAND_ROWS);
    const int32_t bands = fv_min(worthwhile, fv_thread_count() - occupied_cores);
    if (bands < 2) {
        kernel(job, 0, rows);
        return;
    }
    struct shared_job *shared = g_atomic_rc_box_new(struct shared_job);
    *shared = (struct shared_job){.kernel = kernel, .job = job, .rows = rows, .bands = bands};
    for (int32_t i = 1; i < bands; i++)
        g_thread_pool_push(helpers(), g_atomic_rc_box_acquire(shared), NULL);
    take_bands(shared);

    g_mutex_lock(&shared->lock);
    while (shared->bands_done < bands)
        g_cond_wait(&shared->finished, &shared->lock);
    g_mutex_unlock(&shared->lock);
    g_atomic_rc_box_release_full(shared, clear_shared_job);
}
