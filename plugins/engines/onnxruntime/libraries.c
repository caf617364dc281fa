#include "engines/onnxruntime/libraries.h"

#include <glib.h>
#include <glob.h>
#include <string.h>

#define IN_WHEEL "/onnxruntime/capi/"

struct library {
    const char *pattern, *symbol;
};

/* Each after those that it needs. cuDNN finds its own parts. */
static const struct library for_cuda[] = {
    {"*/lib/libcudart.so.*", "cudaGetDeviceCount"},
    {"*/lib/libcublasLt.so.*", "cublasLtCreate"},
    {"*/lib/libcublas.so.*", "cublasCreate_v2"},
    {"*/lib/libcurand.so.*", "curandCreateGenerator"},
    {"*/lib/libnvrtc.so.*", "nvrtcVersion"},
    {"*/lib/libcufft.so.*", "cufftGetVersion"},
    {"*/lib/libcudnn.so.*", "cudnnGetVersion"},
};

static const struct library for_tensorrt[] = {
    {"tensorrt_libs/libnvinfer.so.10", "getInferLibVersion"},
    {"tensorrt_libs/libnvinfer_plugin.so.10", "initLibNvInferPlugins"},
    {"tensorrt_libs/libnvonnxparser.so.10", "getNvOnnxParserVersion"},
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* The last in the order of their names, which puts CUDA 13's after 12's; or NULL. */
static char *find(const char *folder, const char *pattern)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_string_append_printf(whole, "/%s", pattern);
    glob_t found = {0};
    char *path = NULL;
    const size_t count = glob(whole->str, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        if (path && strcmp(strrchr(found.gl_pathv[i], '/'), strrchr(path, '/')) < 0)
            continue;
        g_free(path);
        path = g_strdup(found.gl_pathv[i]);
    }
    globfree(&found);
    return path;
}

char *ort_library_path(void)
{
    if (variable("FOVEA_ONNXRUNTIME"))
        return g_strdup(variable("FOVEA_ONNXRUNTIME"));
    g_autofree char *bundled = fv_module_path("gpu-runtime");
    const char *folders[] = {variable("FOVEA_GPU_RUNTIME"), bundled};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            folders[i] ? find(folders[i], "onnxruntime/capi/libonnxruntime.so*") : NULL;
        void *symbol;
        if (path && fv_load_symbol("libcuda.so.1", "cuInit", &symbol) == FV_OK)
            return g_steal_pointer(&path);
    }
    return fv_module_path("onnxruntime/libonnxruntime.so.1");
}

static void load(const char *folder, const struct library *libraries, size_t count)
{
    for (size_t i = 0; folder && i < count; i++) {
        g_autofree char *path = find(folder, libraries[i].pattern);
        void *symbol;
        if (path && fv_load_symbol(path, libraries[i].symbol, &symbol) != FV_OK)
            fv_log(FV_LOG_DEBUG, "%s", fv_error_message());
    }
}

void ort_preload(const char *library, fv_provider provider)
{
    /* By the path's text, since the wheel's folder may be a link. */
    const char *wheel = g_strrstr(library, IN_WHEEL);
    g_autofree char *root = wheel ? g_strndup(library, wheel - library) : NULL;
    g_autofree char *beside = root ? g_build_filename(root, "nvidia", NULL) : NULL;
    const char *chosen = variable("FOVEA_NVIDIA_LIBRARIES");
    g_autofree char *packages = chosen ? g_path_get_dirname(chosen) : NULL;
    load(chosen ? chosen : beside, for_cuda, G_N_ELEMENTS(for_cuda));
    if (provider == FV_PROVIDER_TENSORRT)
        load(chosen ? packages : root, for_tensorrt, G_N_ELEMENTS(for_tensorrt));
}
