#include "model/gpu_check.h"

#include "base/folders.h"
#include "kernels/self_test.h"

#include <glib/gstdio.h>
#include <string.h>

#define PASSED "passed"
#define MIN_FREE_MEMORY ((int64_t)512 << 20)

/* What can change from one minute to the next, and so is never remembered. */
static fv_status open_if_free(int32_t device, fv_queue **queue)
{
    int64_t unused;
    FV_TRY(fv_queue_new(device, queue));
    FV_TRY(fv_queue_free_memory(*queue, &unused));
    if (unused < MIN_FREE_MEMORY)
        return fv_fail(FV_FAILED,
                       "only %d MB of its memory are free; end a program that nvidia-smi shows",
                       (int)(unused >> 20));
    return FV_OK;
}

static fv_status find_record(int32_t device, const fv_engine *engine, char **path)
{
    struct fv_gpu_properties gpu;
    g_autofree char *runtime = NULL, *driver = NULL, *cache = fv_engine_cache();
    FV_TRY(fv_gpu_describe(device, &gpu));
    if (engine)
        FV_TRY(engine->probe(&(fv_engine_options){.device = FV_CPU}, &runtime));
    /* CUDA tells only which CUDA a driver is for. */
    g_file_get_contents("/sys/module/nvidia/version", &driver, NULL, NULL);
    g_autofree char *facts =
        g_strdup_printf("%d %s %d.%d %" G_GINT64_FORMAT " %d %s %d %s %s", device, gpu.name,
                        gpu.major, gpu.minor, gpu.memory, gpu.driver_version, driver ? driver : "",
                        gpu.runtime_version, fv_version(), runtime ? runtime : "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    *path =
        g_strdup_printf("%s/gpu-checks/%s-%.16s", cache, engine ? engine->name : "kernels", digest);
    return FV_OK;
}

static fv_status test_kernels(fv_queue *queue, char **detail)
{
    g_autoptr(GString) timings = g_string_new(NULL);
    const fv_status status = fv_kernels_self_test(queue, timings);
    if (status != FV_OK)
        return fv_fail(status, "%s; try another driver, and 'fovea doctor --gpu' to check it again",
                       fv_error_message());
    *detail = g_strdup_printf("on cuda:%d each gives the CPU's bytes; in ms: %s",
                              fv_queue_device(queue), timings->str);
    return FV_OK;
}

static fv_status test_engine(int32_t device, const fv_engine *engine, char **detail)
{
    g_autofree char *gpu = NULL, *cache = fv_engine_cache();
    FV_TRY(fv_gpu_name(device, &gpu));
    const fv_engine_options options = {
        .device = device, .threads = 1, .cache = cache, .gpu = gpu, .provider = FV_PROVIDER_CUDA};
    return engine->probe(&options, detail) == FV_OK ? FV_OK : FV_FAILED;
}

static fv_status check(int32_t device, const fv_engine *engine, bool recall, char **detail)
{
    g_autoptr(fv_queue) queue = NULL;
    g_autofree char *path = NULL, *record = NULL;
    FV_TRY(open_if_free(device, &queue));
    FV_TRY(find_record(device, engine, &path));
    if (recall && g_file_get_contents(path, &record, NULL, NULL) && *record)
        return strcmp(record, PASSED) == 0 ? FV_OK : fv_fail(FV_FAILED, "%s", record);

    const fv_status status =
        engine ? test_engine(device, engine, detail) : test_kernels(queue, detail);
    g_autofree char *folder = g_path_get_dirname(path);
    if (status != FV_OK && status != FV_BAD_DATA)
        g_unlink(path);
    else if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents(path, status == FV_OK ? PASSED : fv_error_message(), -1, NULL);
    return status == FV_OK ? FV_OK : FV_FAILED;
}

fv_status fv_gpu_check(int32_t device, const fv_engine *engine)
{
    static GMutex lock;
    static GHashTable *outcomes; /* of this process */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!outcomes)
        outcomes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strdup_printf("%d %s", device, engine ? engine->name : "");
    char *outcome = g_hash_table_lookup(outcomes, key);
    if (!outcome) {
        g_autofree char *detail = NULL;
        outcome =
            g_strdup(check(device, engine, true, &detail) == FV_OK ? PASSED : fv_error_message());
        g_hash_table_insert(outcomes, g_steal_pointer(&key), outcome);
    }
    return strcmp(outcome, PASSED) == 0 ? FV_OK : fv_fail(FV_FAILED, "%s", outcome);
}

fv_status fv_gpu_check_again(int32_t device, const fv_engine *engine, char **detail)
{
    return check(device, engine, false, detail);
}
