/* The one loader of shared libraries. */
#include "base/folders.h"

#include <dlfcn.h>

/* ONNX Runtime reports to Microsoft as it loads, unless this is set. setenv() is not safe beside
 * other threads, so it is done as libfovea loads, and not by the engine; the Python package has
 * done it before that. */
__attribute__((constructor)) static void disable_telemetry(void)
{
    if (g_strcmp0(g_getenv("ORT_DISABLE_TELEMETRY"), "1") != 0)
        g_setenv("ORT_DISABLE_TELEMETRY", "1", TRUE);
}

char *fv_module_path(const char *name)
{
    g_autofree char *folder = fv_module_folder();
    return g_build_filename(folder, name, NULL);
}

fv_status fv_load_symbol(const char *library, const char *symbol, void **address)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    *address = handle ? dlsym(handle, symbol) : NULL;
    if (*address)
        return FV_OK;
    const fv_status status = fv_fail(handle ? FV_INVALID : FV_FAILED, "%s", dlerror());
    if (handle)
        dlclose(handle);
    return status;
}
