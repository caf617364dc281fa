#include "sink/module.h"

#include <glib.h>

fv_status module_load(fv_node *node, struct module module, const void **table)
{
    g_autofree char *name = g_strdup_printf("outputs/%s.so", module.name);
    g_autofree char *path = fv_module_path(name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fv_node_reject(node, NULL,
                              "'%s' is unavailable: Fovea was built without %s; install it with "
                              "its headers, and build again",
                              module.name, module.library);
    if (fv_load_symbol(path, "fv_output_table", (void **)table) != FV_OK)
        return fv_node_reject(node, NULL, "'%s' is unavailable: %s; install %s", module.name,
                              fv_error_message(), module.library);
    return FV_OK;
}
