#include "base/base.h"

#include <sched.h>
#include <string.h>

enum {
    MAX_THREADS = 1024,
};

const char *fv_version(void)
{
    return FOVEA_VERSION;
}

void fv_free(void *memory)
{
    g_free(memory);
}

/* GLib before 2.78 counts cores that taskset or a container has ruled out. */
static guint usable_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return g_get_num_processors();
    return CPU_COUNT(&cores);
}

int32_t fv_thread_count(void)
{
    static gsize count;
    if (g_once_init_enter(&count)) {
        const char *asked = g_getenv("FOVEA_THREADS");
        guint64 threads = usable_cores();
        if (asked && *asked &&
            !g_ascii_string_to_unsigned(asked, 10, 1, MAX_THREADS, &threads, NULL))
            fv_log(FV_LOG_WARNING, "ignoring FOVEA_THREADS=%s: it must be from 1 to %d", asked,
                   MAX_THREADS);
        g_once_init_leave(&count, threads);
    }
    return (int32_t)count;
}

fv_status fv_copy_sized(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return FV_OK;
    const size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof their_size)
        return fv_fail(FV_INVALID, "a struct's struct_size is not set; FV_OPTIONS() sets it");
    memcpy(ours, theirs, MIN(our_size, their_size));
    return FV_OK;
}

int64_t fv_deadline(double timeout)
{
    const double century = 100 * 365 * 24 * 3600.0;
    if (!(timeout >= 0 && timeout < century))
        return G_MAXINT64;
    return g_get_monotonic_time() + (int64_t)(timeout * G_USEC_PER_SEC);
}

bool fv_wait_until(GCond *changed, GMutex *lock, int64_t deadline)
{
    if (deadline == G_MAXINT64) {
        g_cond_wait(changed, lock);
        return true;
    }
    if (g_get_monotonic_time() >= deadline)
        return false;
    g_cond_wait_until(changed, lock, deadline);
    return true;
}

GHashTable *fv_text_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}
