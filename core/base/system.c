#include "base/base.h"

#include <string.h>

const char *fv_version(void)
{
    return FOVEA_VERSION;
}

void fv_free(void *memory)
{
    g_free(memory);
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
