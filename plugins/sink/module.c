#include "sink/module.h"

#include <dlfcn.h>
#include <glib.h>

fv_status module_load(fv_node *node, struct module module, const void **table)
{
    Dl_info self = {0};
    dladdr((void *)module_load, &self);
    g_autofree char *folder = g_path_get_dirname(self.dli_fname);
    g_autofree char *path = g_strdup_printf("%s/outputs/%s.so", folder, module.name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fv_node_reject(node, NULL,
                              "'%s' is unavailable: Fovea was built without %s; install it with "
                              "its headers, and build again",
                              module.name, module.library);
    void *loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded || !(*table = dlsym(loaded, "fv_output_table")))
        return fv_node_reject(node, NULL, "'%s' is unavailable: %s; install %s", module.name,
                              dlerror(), module.library);
    return FV_OK;
}
