#include "data/gpu.h"

#include <glib.h>
#include <string.h>

static const struct fv_gpu_module *loaded;
static int32_t device_count;
static bool absent;

bool fv_gpu_has_driver(void)
{
    void *symbol;
    return fv_load_symbol("libcuda.so.1", "cuInit", &symbol) == FV_OK;
}

/* Gives NULL, or why there is no GPU. */
static void *load(void *unused G_GNUC_UNUSED)
{
    g_autofree char *bundled = fv_module_path("devices/cuda.so");
    const char *chosen = g_getenv("FOVEA_CUDA_MODULE");
    const char *path = chosen && *chosen ? chosen : bundled;
    if (path == bundled && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        absent = !fv_gpu_has_driver();
        return absent ? "no NVIDIA driver is installed, and this Fovea was built without CUDA"
                      : "this Fovea was built without CUDA; build it again on this machine, or "
                        "install the package fovea-cuda";
    }

    const struct fv_gpu_module *module;
    if (fv_load_symbol(path, "fv_gpu_module", (void **)&module) != FV_OK)
        return g_strdup_printf("the CUDA module does not load: %s", fv_error_message());
    if (strcmp(module->version, fv_version()) != 0)
        return g_strdup_printf("%s belongs to Fovea %s; build it again", path, module->version);
    const char *error = module->count(&device_count);
    if (error || device_count == 0) {
        absent = !error || module->absent();
        return g_strdup(error ? error : "CUDA sees no GPU");
    }
    loaded = module;
    return NULL;
}

fv_status fv_gpu_find(int32_t device, const struct fv_gpu_module **module)
{
    static GOnce once = G_ONCE_INIT;
    const char *error = g_once(&once, load, NULL);
    *module = loaded;
    if (error)
        return fv_fail(FV_FAILED, "%s", error);
    if (device < 0 || device >= device_count)
        return fv_fail(FV_FAILED, "there is no GPU %d; CUDA sees %d, numbered from 0", device,
                       device_count);
    return FV_OK;
}

int32_t fv_gpu_count(void)
{
    const struct fv_gpu_module *module;
    return fv_gpu_find(0, &module) == FV_OK ? device_count : 0;
}

bool fv_gpu_absent(void)
{
    return fv_gpu_count() == 0 && absent;
}

fv_status fv_gpu_describe(int32_t device, struct fv_gpu_properties *properties)
{
    const struct fv_gpu_module *module;
    FV_TRY(fv_gpu_find(device, &module));
    const char *error = module->describe(device, properties);
    return error ? fv_fail(FV_FAILED, "%s", error) : FV_OK;
}

fv_status fv_gpu_name(int32_t device, char **name)
{
    struct fv_gpu_properties gpu;
    FV_TRY(fv_gpu_describe(device, &gpu));
    *name = g_strdup_printf("%s %d.%d", gpu.name, gpu.major, gpu.minor);
    return FV_OK;
}
