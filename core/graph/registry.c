#include "graph/registry.h"

#include "base/folders.h"
#include "python/interpreter.h"

#include <dlfcn.h>
#include <string.h>

/* Core's own steps, gathered by the linker as any plugin library's are. */
extern const fv_module fv_module_exports;

static fv_status copy_properties(fv_arena *arena, fv_property_list *table, size_t state_size,
                                 const char *const *reserved)
{
    fv_property *rows = FV_ARENA_NEW(arena, fv_property, table->count);
    for (size_t i = 0; i < table->count; i++) {
        fv_property *row = &rows[i];
        memcpy(row, (const char *)table->items + i * table->item_size,
               MIN(table->item_size, sizeof *row));
        if (!row->name || row->type < FV_TYPE_BOOL || row->type > FV_TYPE_POLYGONS)
            return fv_fail(FV_INVALID, "property %zu is of a kind that this Fovea lacks", i + 1);
        if (row->offset >= state_size)
            return fv_fail(FV_INVALID, "property '%s' is outside its state; set .state_size",
                           row->name);
        if (row->type == FV_TYPE_CHOICE && !row->choices)
            return fv_fail(FV_INVALID, "property '%s' has no .choices", row->name);
        if (g_strv_contains(reserved, row->name))
            return fv_fail(FV_INVALID, "the name '%s' is reserved; rename that property",
                           row->name);
    }
    *table = (fv_property_list){rows, table->count, sizeof(fv_property)};
    return FV_OK;
}

static bool is_cores_own(const fv_plugin *plugin)
{
    Dl_info its, ours;
    return dladdr((void *)plugin->process, &its) && dladdr((void *)is_cores_own, &ours) &&
           its.dli_fbase == ours.dli_fbase;
}

static fv_status add_plugin(fv_registry *registry, fv_arena *arena, const fv_plugin *exported)
{
    fv_plugin *plugin = FV_ARENA_NEW(arena, fv_plugin, 1);
    FV_TRY(fv_copy_sized(plugin, sizeof *plugin, exported));
    if (!plugin->name || !plugin->process)
        return fv_fail(FV_INVALID, "a plugin needs a .name and a .process");
    if ((plugin->flags & FV_APPLICATION) && !is_cores_own(plugin))
        return fv_fail(FV_INVALID, "'%s' has FV_APPLICATION, which only 'input' and 'output' may",
                       plugin->name);
    if (copy_properties(arena, &plugin->properties, plugin->state_size,
                        FV_CHOICES(FV_RESERVED_KEYS)) != FV_OK)
        return fv_fail(FV_INVALID, "in '%s', %s", plugin->name, fv_error_message());
    if (!fv_registry_find(registry, plugin->name))
        g_ptr_array_add(registry->plugins, plugin);
    return FV_OK;
}

static fv_status add_decoder(fv_registry *registry, fv_arena *arena, const fv_decoder *exported)
{
    fv_decoder *decoder = FV_ARENA_NEW(arena, fv_decoder, 1);
    FV_TRY(fv_copy_sized(decoder, sizeof *decoder, exported));
    if (!decoder->name || !decoder->decode)
        return fv_fail(FV_INVALID, "a decoder needs a .name and a .decode");
    if (copy_properties(arena, &decoder->properties, decoder->state_size,
                        FV_CHOICES("decoder", "labels")) != FV_OK)
        return fv_fail(FV_INVALID, "in '%s', %s", decoder->name, fv_error_message());
    for (guint i = 0; i < registry->decoders->len; i++) {
        if (strcmp(((fv_decoder *)registry->decoders->pdata[i])->name, decoder->name) == 0)
            return FV_OK;
    }
    g_ptr_array_add(registry->decoders, decoder);
    return FV_OK;
}

static fv_status add_engine(fv_registry *registry, fv_arena *arena, const fv_engine *exported)
{
    fv_engine *engine = FV_ARENA_NEW(arena, fv_engine, 1);
    FV_TRY(fv_copy_sized(engine, sizeof *engine, exported));
    if (!engine->name || !(engine->unavailable || (engine->load && engine->run)))
        return fv_fail(FV_INVALID, "an engine needs a .name, a .load and a .run");
    for (guint i = 0; i < registry->engines->len; i++) {
        if (strcmp(((fv_engine *)registry->engines->pdata[i])->name, engine->name) == 0)
            return FV_OK;
    }
    g_ptr_array_add(registry->engines, engine);
    return FV_OK;
}

static fv_status add_module(fv_registry *registry, fv_arena *arena, const fv_module *module)
{
    if (module->abi_version != FV_ABI_VERSION)
        return fv_fail(FV_INVALID,
                       "it was built for plugin ABI %u, and this Fovea has %d; rebuild it, or "
                       "upgrade Fovea",
                       module->abi_version, FV_ABI_VERSION);
    for (const fv_export *entry = module->begin; entry < module->end; entry++) {
        if (entry->kind == FV_EXPORT_PLUGIN)
            FV_TRY(add_plugin(registry, arena, entry->descriptor));
        if (entry->kind == FV_EXPORT_DECODER)
            FV_TRY(add_decoder(registry, arena, entry->descriptor));
        if (entry->kind == FV_EXPORT_ENGINE)
            FV_TRY(add_engine(registry, arena, entry->descriptor));
    }
    return FV_OK;
}

/* What the application has registered: each an fv_export, whose descriptor is a whole copy. */
static GMutex registered_lock;
static GArray *registered;

static void add_registered(fv_registry *registry, fv_arena *arena)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registered_lock);
    if (!registered)
        return;
    const fv_export *exports = (const fv_export *)(void *)registered->data;
    add_module(registry, arena, &(fv_module){FV_ABI_VERSION, exports, exports + registered->len});
}

static fv_status add_python_file(fv_registry *registry, fv_report *report, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fv_fail(FV_INVALID, "there is no file '%s'; correct the path", path);
    fv_module module;
    FV_TRY(fv_python_load(path, &module));
    g_ptr_array_add(report->files, g_strdup(path));
    return add_module(registry, report->arena, &module);
}

static fv_status add_library(fv_registry *registry, fv_report *report, const char *path)
{
    if (g_str_has_suffix(path, ".py"))
        return add_python_file(registry, report, path);
    /* Given a bare name, dlopen would search the system's folders instead. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *module;
    const fv_status status = fv_load_symbol(absolute, "fv_module_exports", &module);
    const char *cause = status == FV_FAILED ? fv_error_message() : NULL;
    if (cause && strstr(cause, "undefined symbol: fv_"))
        return fv_fail(FV_INVALID,
                       "it was built for a newer Fovea than %s (%s); upgrade Fovea, or build and "
                       "link it against this one",
                       fv_version(), cause);
    if (cause && strstr(cause, "libfovea.so."))
        return fv_fail(FV_INVALID, "it was linked to another Fovea (%s); rebuild it", cause);
    if (cause)
        return fv_fail(FV_INVALID, "%s; build it, or correct the path", cause);
    if (status != FV_OK)
        return fv_fail(FV_INVALID, "it is not a Fovea plugin; its source needs FV_PLUGIN()");
    g_ptr_array_add(report->files, g_strdup(path));
    return add_module(registry, report->arena, module);
}

static void add_listed(fv_registry *registry, fv_report *report, const fv_value *listed)
{
    const bool several = listed->kind == FV_VALUE_LIST;
    for (size_t i = 0; i < (several ? listed->count : 1); i++) {
        const fv_value *item = several ? listed->items[i] : listed;
        if (fv_value_expect(report, item, FV_VALUE_TEXT, "a plugin library", "a path") &&
            add_library(registry, report, fv_value_path(report->arena, item)) != FV_OK)
            fv_report_error(report, item->place, "cannot load '%s': %s", item->text,
                            fv_error_message());
    }
}

/* Fovea's own plugins declare the image if they change it. Any other may do so unannounced. */
static void vouch_for_plugins(fv_registry *registry, guint first)
{
    for (guint i = first; i < registry->plugins->len; i++) {
        fv_plugin *plugin = registry->plugins->pdata[i];
        if (!((plugin->needs | plugin->makes) & FV_IMAGE))
            plugin->flags |= FV_KEEPS_IMAGE;
    }
}

static void add_found(fv_registry *registry, fv_report *report)
{
    g_autoptr(GPtrArray) places = fv_folders_in("FOVEA_PLUGIN_PATH");
    g_ptr_array_add(places, fv_module_folder());
    for (guint i = 0; i < places->len; i++) {
        const guint first = registry->plugins->len;
        g_autoptr(GPtrArray) paths = fv_files_in(places->pdata[i], ".so");
        if (!g_file_test(places->pdata[i], G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, g_strdup(places->pdata[i]));
        for (guint j = 0; j < paths->len; j++) {
            const fv_place place = {.file =
                                        fv_arena_take(report->arena, g_strdup(paths->pdata[j]))};
            if (add_library(registry, report, place.file) != FV_OK)
                fv_report_warning(report, place, "cannot load it: %s", fv_error_message());
        }
        if (i == places->len - 1)
            vouch_for_plugins(registry, first);
    }
}

static int plugins_by_name(const void *a, const void *b)
{
    return strcmp((*(fv_plugin *const *)a)->name, (*(fv_plugin *const *)b)->name);
}

static int decoders_by_name(const void *a, const void *b)
{
    return strcmp((*(fv_decoder *const *)a)->name, (*(fv_decoder *const *)b)->name);
}

static int engines_by_name(const void *a, const void *b)
{
    return strcmp((*(fv_engine *const *)a)->name, (*(fv_engine *const *)b)->name);
}

static fv_registry *empty_registry(void)
{
    fv_registry *registry = g_new(fv_registry, 1);
    *registry = (fv_registry){
        .plugins = g_ptr_array_new(), .decoders = g_ptr_array_new(), .engines = g_ptr_array_new()};
    return registry;
}

static fv_registry *sorted(fv_registry *registry)
{
    g_ptr_array_sort(registry->plugins, plugins_by_name);
    g_ptr_array_sort(registry->decoders, decoders_by_name);
    g_ptr_array_sort(registry->engines, engines_by_name);
    return registry;
}

fv_registry *fv_registry_of_library(fv_report *report, const char *path)
{
    fv_registry *registry = empty_registry();
    if (add_library(registry, report, path) != FV_OK)
        fv_report_error(report, (fv_place){.file = path}, "cannot load it: %s", fv_error_message());
    return sorted(registry);
}

fv_registry *fv_registry_new(fv_report *report, const fv_value *listed)
{
    fv_registry *registry = empty_registry();
    add_module(registry, report->arena, &fv_module_exports);
    vouch_for_plugins(registry, 0);
    if (!fv_value_is_blank(listed))
        add_listed(registry, report, listed);
    add_registered(registry, report->arena);
    add_found(registry, report);
    return sorted(registry);
}

static const char *name_of(const fv_export *export)
{
    return export->kind == FV_EXPORT_PLUGIN ? ((const fv_plugin *)export->descriptor)->name
                                            : ((const fv_decoder *)export->descriptor)->name;
}

static fv_status register_export(uint32_t kind, const void *descriptor, size_t size)
{
    g_autofree void *copy = g_malloc(size);
    FV_TRY(fv_copy_sized(copy, size, descriptor));
    const fv_export export = {kind, copy};
    g_autoptr(fv_report) report = fv_report_new();
    g_autoptr(fv_registry) scratch = empty_registry();
    FV_TRY(add_module(scratch, report->arena, &fv_module_exports));
    if (kind == FV_EXPORT_PLUGIN && fv_registry_find(scratch, name_of(&export)))
        return fv_fail(FV_INVALID, "the step '%s' is core's own; choose another name",
                       name_of(&export));
    FV_TRY(add_module(scratch, report->arena, &(fv_module){FV_ABI_VERSION, &export, &export + 1}));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registered_lock);
    if (!registered)
        registered = g_array_new(FALSE, FALSE, sizeof(fv_export));
    for (guint i = registered->len; i-- > 0;) {
        const fv_export *old = &g_array_index(registered, fv_export, i);
        if (old->kind == kind && strcmp(name_of(old), name_of(&export)) == 0) {
            g_free((void *)old->descriptor);
            g_array_remove_index(registered, i);
        }
    }
    g_array_append_val(registered, ((fv_export){kind, g_steal_pointer(&copy)}));
    return FV_OK;
}

fv_status fv_register_plugin(const fv_plugin *plugin)
{
    return register_export(FV_EXPORT_PLUGIN, plugin, sizeof *plugin);
}

fv_status fv_register_decoder(const fv_decoder *decoder)
{
    return register_export(FV_EXPORT_DECODER, decoder, sizeof *decoder);
}

void fv_registry_free(fv_registry *registry)
{
    g_ptr_array_unref(registry->plugins);
    g_ptr_array_unref(registry->decoders);
    g_ptr_array_unref(registry->engines);
    g_free(registry);
}

const fv_plugin *fv_registry_find(const fv_registry *registry, const char *name)
{
    for (guint i = 0; name && i < registry->plugins->len; i++) {
        const fv_plugin *plugin = registry->plugins->pdata[i];
        if (strcmp(plugin->name, name) == 0)
            return plugin;
    }
    return NULL;
}

GPtrArray *fv_registry_names(const fv_registry *registry)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < registry->plugins->len; i++)
        g_ptr_array_add(names, (char *)((const fv_plugin *)registry->plugins->pdata[i])->name);
    return names;
}
