/* What this installation offers. It is here since it asks GStreamer too. */
#include "base/folders.h"
#include "data/gpu.h"
#include "graph/registry.h"
#include "kernels/table/table.h"
#include "model/engines.h"
#include "model/gpu_check.h"
#include "model/inspect.h"
#include "model/store.h"
#include "stream/assembly.h"

#include <fovea/catalog.h>

#include <gst/gst.h>
#include <libavutil/avutil.h>
#include <libavutil/hwcontext.h>
#include <string.h>
#include <unistd.h>

struct fv_catalog {
    fv_report *report;
    fv_registry *registry;
    GPtrArray *models, *diagnoses, *gpu_tests; /* filled when first asked for */
};

fv_catalog *fv_catalog_new(void)
{
    fv_catalog *catalog = g_new0(fv_catalog, 1);
    catalog->report = fv_report_new();
    catalog->registry = fv_registry_new(catalog->report, NULL);
    if (fv_report_conclude(catalog->report) != FV_OK)
        fv_log(FV_LOG_WARNING, "%s", fv_error_message());
    return catalog;
}

fv_status fv_catalog_of_library(const char *path, fv_catalog **catalog)
{
    *catalog = g_new0(fv_catalog, 1);
    fv_report *report = (*catalog)->report = fv_report_new();
    (*catalog)->registry = fv_registry_of_library(report, path);
    const fv_status status = fv_report_conclude(report);
    if (status != FV_OK)
        g_clear_pointer(catalog, fv_catalog_free);
    return status;
}

void fv_catalog_free(fv_catalog *catalog)
{
    if (!catalog)
        return;
    g_clear_pointer(&catalog->models, g_ptr_array_unref);
    g_clear_pointer(&catalog->diagnoses, g_ptr_array_unref);
    g_clear_pointer(&catalog->gpu_tests, g_ptr_array_unref);
    fv_registry_free(catalog->registry);
    fv_report_free(catalog->report);
    g_free(catalog);
}

static const char *keep(fv_catalog *catalog, const char *text)
{
    return text ? fv_arena_take(catalog->report->arena, g_strdup(text)) : NULL;
}

const fv_plugin *fv_catalog_plugin(fv_catalog *catalog, size_t index)
{
    return fv_item_at(catalog->registry->plugins, index);
}

const fv_decoder *fv_catalog_decoder(fv_catalog *catalog, size_t index)
{
    return fv_item_at(catalog->registry->decoders, index);
}

const fv_engine *fv_catalog_engine(fv_catalog *catalog, size_t index)
{
    return fv_item_at(catalog->registry->engines, index);
}

fv_status fv_catalog_find_plugin(fv_catalog *catalog, const char *name, const fv_plugin **plugin)
{
    if ((*plugin = fv_registry_find(catalog->registry, name)))
        return FV_OK;
    g_autoptr(GPtrArray) names = fv_registry_names(catalog->registry);
    return fv_fail(FV_INVALID, "there is no plugin '%s'; %s", name,
                   fv_report_suggest(catalog->report, name, names));
}

static fv_status read_card(const fv_catalog *catalog, fv_report *report, const char *model,
                           const fv_card **card)
{
    const fv_value *name =
        fv_value_new_text(report->arena, &(fv_value){.place.file = model}, model);
    *card = fv_card_resolve(report, name, NULL, catalog->registry->decoders,
                            catalog->registry->engines);
    return fv_report_conclude(report);
}

static fv_model_info *describe_model(fv_catalog *catalog, const char *path)
{
    fv_model_info *info = FV_ARENA_NEW(catalog->report->arena, fv_model_info, 1);
    g_autofree char *file = g_path_get_basename(path);
    file[strlen(file) - strlen(FV_CARD_SUFFIX)] = '\0';
    *info = (fv_model_info){.name = keep(catalog, file), .card = keep(catalog, path)};

    g_autoptr(fv_report) report = fv_report_new();
    const fv_card *card;
    const bool usable =
        read_card(catalog, report, path, &card) == FV_OK && fv_store_check(card) == FV_OK;
    g_autofree char *weights = usable ? fv_store_find(card) : NULL;
    info->state = !usable ? FV_MODEL_UNAVAILABLE : weights ? FV_MODEL_READY : FV_MODEL_DOWNLOADABLE;
    info->detail = keep(catalog, usable ? weights : fv_error_message());
    info->about = card ? keep(catalog, card->about) : NULL;
    info->license = card ? keep(catalog, card->license) : NULL;
    return info;
}

const fv_model_info *fv_catalog_model(fv_catalog *catalog, size_t index)
{
    if (!catalog->models) {
        catalog->models = g_ptr_array_new();
        g_autoptr(GPtrArray) paths = fv_card_paths(NULL);
        g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < paths->len; i++) {
            if (g_hash_table_add(names, g_path_get_basename(paths->pdata[i])))
                g_ptr_array_add(catalog->models, describe_model(catalog, paths->pdata[i]));
        }
    }
    return fv_item_at(catalog->models, index);
}

fv_status fv_catalog_fetch_model(fv_catalog *catalog, const char *model, char **path)
{
    g_autoptr(fv_report) report = fv_report_new();
    const fv_card *card;
    *path = NULL;
    FV_TRY(read_card(catalog, report, model, &card));
    return fv_store_fetch(card, NULL, path);
}

static struct fv_guessers guessers_of(const fv_catalog *catalog)
{
    const fv_registry *registry = catalog->registry;
    return (struct fv_guessers){registry->plugins, registry->decoders, registry->engines};
}

fv_status fv_catalog_inspect(fv_catalog *catalog, const char *path, fv_inspection **inspection)
{
    return fv_inspection_of_file(guessers_of(catalog), path, inspection);
}

fv_status fv_catalog_inspect_model(fv_catalog *catalog, const char *settings, fv_model_facts *facts,
                                   fv_inspection **inspection)
{
    return fv_inspection_of_settings(guessers_of(catalog), settings, facts, inspection);
}

fv_status fv_model_inspect(const char *path, char **tensors, char **card)
{
    fv_catalog *catalog = fv_catalog_new();
    const fv_status status = fv_inspect_with(guessers_of(catalog), path, tensors, card);
    fv_catalog_free(catalog);
    return status;
}

/* Consumes `detail`. */
static fv_diagnosis *new_diagnosis(fv_catalog *catalog, const char *name, bool working,
                                   bool required, char *detail)
{
    fv_arena *arena = catalog->report->arena;
    fv_diagnosis *diagnosis = FV_ARENA_NEW(arena, fv_diagnosis, 1);
    *diagnosis = (fv_diagnosis){name, working, required, fv_arena_take(arena, detail)};
    return diagnosis;
}

static void add_diagnosis(fv_catalog *catalog, const char *name, bool working, bool required,
                          char *detail)
{
    g_ptr_array_add(catalog->diagnoses, new_diagnosis(catalog, name, working, required, detail));
}

static void probe_engine(fv_catalog *catalog, const fv_engine *engine, const char *title,
                         const fv_engine_options *options)
{
    char *detail = NULL;
    const bool working =
        !engine->unavailable && (!engine->probe || engine->probe(options, &detail) == FV_OK);
    if (!detail)
        detail = g_strdup(engine->unavailable ? engine->unavailable
                          : working           ? "an engine"
                                              : fv_error_message());
    const bool required = options->device == FV_CPU && strcmp(engine->name, FV_DEFAULT_ENGINE) == 0;
    add_diagnosis(catalog, title, working, required, detail);
}

static void examine_engines(fv_catalog *catalog)
{
    const fv_engine *engine;
    for (size_t i = 0; (engine = fv_catalog_engine(catalog, i)); i++)
        probe_engine(catalog, engine, engine->title ? engine->title : engine->name,
                     &(fv_engine_options){.device = FV_CPU});
}

static void examine_libraries(fv_catalog *catalog)
{
    const bool working = fv_gstreamer_start() == FV_OK;
    add_diagnosis(catalog, "GStreamer", working, true,
                  working ? gst_version_string() : g_strdup(fv_error_message()));
    g_autoptr(GstElementFactory) appsrc = working ? gst_element_factory_find("appsrc") : NULL;
    add_diagnosis(catalog, "gst step", appsrc != NULL, false,
                  g_strdup(appsrc ? "GStreamer's base plugins are installed"
                                  : "install GStreamer's base plugins"));
    add_diagnosis(catalog, "FFmpeg", true, true, g_strdup(av_version_info()));
}

static void examine_installation(fv_catalog *catalog)
{
    g_autofree char *modules = fv_module_folder();
    bool working = fv_registry_find(catalog->registry, "decode") != NULL;
    add_diagnosis(catalog, "Plugins", working, true,
                  working ? g_strdup_printf("%u loaded", catalog->registry->plugins->len)
                          : g_strdup_printf("the built-in ones did not load from %s", modules));

    g_autofree char *cache = fv_weights_cache();
    working = g_mkdir_with_parents(cache, 0777) == 0 && access(cache, W_OK) == 0;
    add_diagnosis(
        catalog, "Model cache", working, false,
        g_strconcat(cache, working ? "" : " cannot be written; set XDG_CACHE_HOME", NULL));
    add_diagnosis(catalog, "CPU", true, true,
                  g_strdup_printf("%d threads, %s kernels", fv_thread_count(), fv_kernels()->name));
}

static char *describe_gpu(int32_t device, const char *fault)
{
    struct fv_gpu_properties gpu;
    if (fv_gpu_describe(device, &gpu) != FV_OK)
        return g_strdup(fv_error_message());
    return g_strdup_printf("cuda:%d is %s%s: sm_%d%d, %.0f GB, driver for CUDA %d.%d%s%s", device,
                           gpu.name, gpu.emulated ? " (emulated)" : "", gpu.major, gpu.minor,
                           (double)gpu.memory / 1e9, gpu.driver_version / 1000,
                           gpu.driver_version % 1000 / 10, fault ? "; but " : "",
                           fault ? fault : "");
}

/* Gives the first that works, or FV_CPU. */
static int32_t examine_cards(fv_catalog *catalog)
{
    const int32_t count = fv_gpu_count();
    int32_t first = FV_CPU;
    if (count == 0)
        add_diagnosis(catalog, "CUDA", false, false, g_strdup(fv_error_message()));
    for (int32_t device = 0; device < count; device++) {
        g_autofree char *fault =
            fv_gpu_check(device, NULL) == FV_OK ? NULL : g_strdup(fv_error_message());
        add_diagnosis(catalog, "CUDA", !fault, false, describe_gpu(device, fault));
        first = first == FV_CPU && !fault ? device : first;
    }
    return first;
}

static void examine_gpus(fv_catalog *catalog)
{
    const int32_t device = examine_cards(catalog);
    g_autofree char *gpu = NULL;
    if (device != FV_CPU && fv_gpu_name(device, &gpu) != FV_OK)
        return;
    /* With a driver, the libraries can be tried even if no card answers. */
    if (fv_gpu_count() == 0 && !fv_gpu_has_driver())
        return;
    void *symbol;
    const bool decoder = fv_load_symbol("libnvcuvid.so.1", "cuvidCreateDecoder", &symbol) == FV_OK;
    const bool in_ffmpeg = av_hwdevice_find_type_by_name("cuda") != AV_HWDEVICE_TYPE_NONE;
    add_diagnosis(catalog, "NVDEC", decoder && in_ffmpeg, false,
                  g_strdup(!decoder     ? "the driver's libnvcuvid.so.1 is missing; the CPU decodes"
                           : !in_ffmpeg ? "this FFmpeg has no CUDA support; the CPU decodes"
                                        : "FFmpeg and the driver's libnvcuvid.so.1"));
    const fv_engine *engine;
    for (size_t i = 0; (engine = fv_catalog_engine(catalog, i)); i++) {
        if (!engine->uses_gpu || !engine->probe)
            continue;
        probe_engine(catalog, engine, "CUDA models",
                     &(fv_engine_options){
                         .device = MAX(device, 0), .gpu = gpu, .provider = FV_PROVIDER_CUDA});
        probe_engine(catalog, engine, "TensorRT",
                     &(fv_engine_options){
                         .device = MAX(device, 0), .gpu = gpu, .provider = FV_PROVIDER_TENSORRT});
    }
}

const fv_diagnosis *fv_catalog_diagnosis(fv_catalog *catalog, size_t index)
{
    if (!catalog->diagnoses) {
        catalog->diagnoses = g_ptr_array_new();
        examine_engines(catalog);
        examine_libraries(catalog);
        examine_installation(catalog);
        examine_gpus(catalog);
    }
    return fv_item_at(catalog->diagnoses, index);
}

static bool test_gpu(fv_catalog *catalog, const char *name, int32_t device, const fv_engine *engine)
{
    g_autofree char *detail = NULL;
    const bool working = fv_gpu_check_again(device, engine, &detail) == FV_OK;
    char *text = working ? g_strdup(detail ? detail : "it runs")
                         : g_strdup_printf("on cuda:%d, %s", device, fv_error_message());
    g_ptr_array_add(catalog->gpu_tests, new_diagnosis(catalog, name, working, true, text));
    return working;
}

const fv_diagnosis *fv_catalog_gpu_test(fv_catalog *catalog, size_t index)
{
    if (catalog->gpu_tests)
        return fv_item_at(catalog->gpu_tests, index);
    GPtrArray *tests = catalog->gpu_tests = g_ptr_array_new();
    const int32_t count = fv_gpu_count();
    if (count == 0)
        g_ptr_array_add(tests,
                        new_diagnosis(catalog, "CUDA", false, true, g_strdup(fv_error_message())));
    for (int32_t device = 0; device < count; device++) {
        g_ptr_array_add(tests,
                        new_diagnosis(catalog, "CUDA", true, true, describe_gpu(device, NULL)));
        const bool usable = test_gpu(catalog, "Kernels", device, NULL);
        const fv_engine *engine;
        for (size_t i = 0; usable && (engine = fv_catalog_engine(catalog, i)); i++) {
            if (engine->uses_gpu && engine->probe)
                test_gpu(catalog, "CUDA models", device, engine);
        }
    }
    return fv_item_at(tests, index);
}
