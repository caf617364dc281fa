#include "graph/pipeline.h"

#include "base/properties.h"
#include "base/url.h"
#include "graph/build.h"
#include "graph/outputs.h"
#include "graph/patch.h"
#include "graph/settings.h"
#include "graph/untrusted.h"

#include <string.h>

enum {
    MAX_STREAMS = 1024,
    MAX_PARAMS = 1024, /* each use of one searches them all */
};

struct loader {
    fv_report *report;
    fv_load_options options;
    const fv_step_edit *edits;
    size_t edit_count;
    const fv_patch *patch;
    fv_pipeline *pipeline;
    const fv_registry *registry;
    size_t input_count;
    const char **input_names;
    bool used_input;
    bool too_many_streams;
    bool restarts;       /* of the stream at hand */
    bool untrusted_name; /* an untrusted client chose what the stream is called */
    struct fv_device_choice file_device, stream_device;
};

static void check_keys(fv_report *report, const fv_value *map, const char *owner,
                       const char *const *keys)
{
    g_autoptr(GPtrArray) known = fv_words(keys);
    fv_value_check_keys(report, map, known, owner, "key");
}

/* The value if it is a map of params; else NULL, with an error unless it is blank. */
static const fv_value *read_params(fv_report *report, const fv_value *value, const char *name)
{
    if (fv_value_is_blank(value) ||
        !fv_value_expect(report, value, FV_VALUE_MAP, name, "a map of 'name: value'"))
        return NULL;
    if (value->count <= MAX_PARAMS)
        return value;
    fv_report_error(report, value->place, "%s has more than %d params; use a list, or 'each'", name,
                    MAX_PARAMS);
    return NULL;
}

static void add_graph(struct loader *loader, fv_scope *scope, fv_place place, const fv_value *steps)
{
    fv_report *report = loader->report;
    GPtrArray *graphs = loader->pipeline->graphs;
    if (loader->options.stream && strcmp(loader->options.stream, scope->stream) != 0)
        return;
    if (graphs->len == MAX_STREAMS) {
        fv_report_error(report, place, "there are more than %d streams; split the file",
                        MAX_STREAMS);
        loader->too_many_streams = true;
        return;
    }
    for (guint i = 0; i < graphs->len; i++) {
        const fv_graph *other = graphs->pdata[i];
        if (strcmp(other->name, scope->stream) == 0)
            fv_report_error(report, place, "the stream on line %d is also named '%s'; rename one",
                            other->place.line, other->name);
    }
    fv_graph *graph = FV_ARENA_NEW(report->arena, fv_graph, 1);
    *graph = (fv_graph){.name = scope->stream, .place = place, .restarts = loader->restarts};
    g_ptr_array_add(graphs, graph);

    const size_t errors_before = report->error_count;
    scope->validated = false;
    steps = fv_scope_open(scope, steps);
    if (!fv_value_expect(report, steps, FV_VALUE_LIST, "a stream",
                         "a list of steps, each starting with '- '"))
        return;
    scope->validated = true;
    const struct fv_client client = {loader->untrusted_name, loader->options.allowed_hosts,
                                     loader->patch && loader->patch->owns_outputs};
    if (!fv_untrusted_validate(scope, loader->registry, steps, client))
        return;
    g_autoptr(GPtrArray) written = fv_steps_read(
        scope, loader->registry, fv_patch_extend(scope, steps), loader->stream_device);
    g_autoptr(GPtrArray) own = g_ptr_array_copy(written, NULL, NULL);
    g_ptr_array_set_size(own, (gint)MIN(written->len, steps->count));
    fv_graph_wire(report, graph, own);
    fv_patch_graph(scope, graph, written);
    fv_graph_check_dataflow(report, loader->registry, graph);
    fv_device_settle(report, written);
    if (graph->step_count == 0 && report->error_count == errors_before)
        fv_report_error(report, place, "this stream has no steps; start it with 'decode'");
}

static fv_value *map_of(fv_arena *arena, const fv_value *origin, const char *key,
                        const fv_value *item)
{
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, origin, 1);
    map->keys[0] = fv_value_new_text(arena, origin, key);
    map->items[0] = item;
    return map;
}

/* Inputs from the command line take the place of an application's sends: gives the steps, with a
 * first one that is `input` replaced by a `decode` of the param `input`. */
static const fv_value *override_input(fv_report *report, const fv_value *steps)
{
    if (steps->kind != FV_VALUE_LIST || steps->count == 0)
        return steps;
    fv_arena *arena = report->arena;
    const fv_value *first = steps->items[0], *settings = fv_value_get(first, "input");
    if (fv_value_get(settings, "enabled") ||
        (!settings && (first->kind != FV_VALUE_TEXT || strcmp(first->text, "input") != 0)))
        return steps;
    if (fv_value_get(settings, "tensors"))
        fv_report_error(report, first->place,
                        "this stream takes tensors, which no file can stand in for; send them "
                        "from an application");
    const fv_value *name = fv_value_get(settings, "name");
    const fv_value *decode = fv_value_overlay(
        arena, map_of(arena, first, "uri", fv_value_new_text(arena, first, "${input}")),
        map_of(arena, first, "name", name ? name : fv_value_new_text(arena, first, "input")));
    fv_value *result = fv_value_new(arena, FV_VALUE_LIST, steps, steps->count);
    for (size_t i = 0; i < steps->count; i++)
        result->items[i] = i ? steps->items[i] : map_of(arena, first, "decode", decode);
    return result;
}

/* The reverse, for steps that read the param `input`: sends take the place of their `decode`. */
static const fv_value *take_sends(const fv_scope *scope, const fv_value *steps)
{
    fv_arena *arena = scope->report->arena;
    const fv_value *first = steps->kind == FV_VALUE_LIST ? steps->items[0] : steps;
    const fv_value *settings = fv_value_get(first, "decode");
    g_autoptr(GHashTable) used = fv_scope_params_used(*scope, settings);
    if (first == steps || fv_value_get(settings, "enabled") ||
        !g_hash_table_contains(used, fv_value_get(scope->layers[FV_LAYER_INPUT], "input"))) {
        fv_report_error(scope->report, first->place,
                        "pictures in memory can only stand in for a first step that is 'input', "
                        "or a 'decode' of ${input}; give paths");
        return steps;
    }
    const fv_value *name = fv_value_get(settings, "name");
    fv_value *result = fv_value_new(arena, FV_VALUE_LIST, steps, steps->count);
    memcpy(result->items, steps->items, steps->count * sizeof(fv_value *));
    result->items[0] = map_of(
        arena, first, "input",
        map_of(arena, first, "name", name ? name : fv_value_new_text(arena, first, "decode")));
    return result;
}

static const fv_value *input_layer(const struct loader *loader, size_t index)
{
    fv_arena *arena = loader->report->arena;
    const fv_value origin = {.place.file = "input"};
    return map_of(arena, &origin, "input",
                  fv_value_new_text(arena, &origin, loader->options.inputs[index]));
}

/* A misspelt key would leave the stream on the default in silence. */
static void check_entry(const fv_scope *scope, GHashTable *used)
{
    const fv_value *entry = scope->layers[FV_LAYER_ENTRY];
    const fv_value *defaults = scope->layers[FV_LAYER_DEFAULTS];
    for (size_t i = 0; entry && i < entry->count; i++) {
        const char *name = entry->keys[i]->text;
        if (!g_hash_table_contains(used, entry->items[i]) && !fv_value_get(defaults, name))
            fv_report_error(scope->report, entry->keys[i]->place,
                            "no step reads ${%s}; correct the name, or remove it", name);
    }
}

/* Adds a stream; or, if it reads the param `input` and there are several, a copy for each. */
static void add_copies(struct loader *loader, fv_scope scope, const fv_value *name,
                       const fv_value *steps, bool only_stream)
{
    if (loader->too_many_streams || (loader->report->error_count && fv_scope_is_spent(&scope)))
        return;
    scope.stream = name->text;
    if (loader->input_count)
        steps = override_input(loader->report, steps);
    const char *wanted = loader->options.stream;
    if (wanted && only_stream && strcmp(wanted, name->text) != 0) {
        loader->untrusted_name = loader->options.untrusted_stream;
        if (loader->untrusted_name && !fv_untrusted_check_name(loader->report, wanted))
            return;
        scope.stream = fv_arena_take(loader->report->arena, g_strdup(wanted));
    }
    g_autoptr(GHashTable) used = fv_scope_params_used(scope, steps);
    check_entry(&scope, used);
    const bool reads_input =
        g_hash_table_contains(used, fv_value_get(scope.layers[FV_LAYER_INPUT], "input"));
    loader->used_input |= reads_input;
    if (reads_input && loader->options.sent_input)
        steps = take_sends(&scope, steps);
    if (!reads_input || loader->input_count == 1) {
        add_graph(loader, &scope, name->place, steps);
        return;
    }
    for (size_t i = 0; i < loader->input_count; i++) {
        scope.layers[FV_LAYER_INPUT] = input_layer(loader, i);
        scope.stream =
            only_stream ? loader->input_names[i]
                        : fv_arena_take(loader->report->arena,
                                        g_strconcat(name->text, "-", loader->input_names[i], NULL));
        add_graph(loader, &scope, name->place, steps);
    }
}

static void read_stream(struct loader *loader, fv_scope scope, const fv_value *name,
                        const fv_value *stream, bool only_stream)
{
    fv_report *report = loader->report;
    loader->stream_device = loader->file_device;
    loader->restarts = true;
    if (stream->kind != FV_VALUE_MAP) {
        add_copies(loader, scope, name, stream, only_stream);
        return;
    }
    const fv_value *steps = fv_value_get(stream, "steps");
    if (!steps) {
        fv_report_error(report, stream->place,
                        "this stream has no list of steps; start each step with '- ', under "
                        "'steps' if the stream has other keys");
        return;
    }
    check_keys(report, stream, "a stream",
               FV_CHOICES("steps", "each", "device", "enabled", "restart"));
    if (!fv_scope_enabled(&scope, stream))
        return;
    fv_device_read(report, fv_scope_text(&scope, stream, "device"), &loader->stream_device);
    const fv_value *restart = fv_scope_text(&scope, stream, "restart");
    if (restart && !fv_parse_bool(restart->text, &loader->restarts))
        fv_report_error(report, restart->place,
                        "'restart' cannot be '%s'; it must be true or false", restart->text);
    const fv_value *each = fv_scope_open(&scope, fv_value_get(stream, "each"));
    if (!each) {
        add_copies(loader, scope, name, steps, only_stream);
        return;
    }
    if (!fv_value_expect(report, each, FV_VALUE_MAP, "'each'", "a map, as in {door: {input: ...}}"))
        return;
    for (size_t i = 0; i < each->count; i++) {
        scope.layers[FV_LAYER_ENTRY] =
            read_params(report, fv_scope_open(&scope, each->items[i]), "an entry of 'each'");
        add_copies(loader, scope, each->keys[i], steps, false);
    }
}

/* A stream's name for an input: a file's stem, or the host of a URL. */
static char *name_input(const char *input)
{
    if (fv_is_url(input))
        fv_remember_url(input);
    else if (fv_is_mistyped_url(input, NULL))
        return g_strdup("stream");
    g_autofree char *redacted = fv_redact(input);
    g_autofree char *host = NULL;
    if (fv_is_url(input))
        g_uri_split(redacted, G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, &host, NULL, NULL, NULL, NULL,
                    NULL);
    char *name =
        fv_is_url(input) ? g_strdup(host && *host ? host : "stream") : g_path_get_basename(input);
    char *dot = host ? NULL : strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    return g_strdelimit(name, strspn(name, ".") == strlen(name) ? "." : "/{}*?%", '_');
}

static void name_inputs(struct loader *loader)
{
    fv_arena *arena = loader->report->arena;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    loader->input_names = FV_ARENA_NEW(arena, const char *, loader->input_count);
    for (size_t i = 0; i < loader->input_count; i++) {
        g_autofree char *base = name_input(loader->options.inputs[i]);
        char *name = g_strdup(base);
        for (int number = 2; g_hash_table_contains(taken, name); number++) {
            g_free(name);
            name = g_strdup_printf("%s-%d", base, number);
        }
        loader->input_names[i] = fv_arena_take(arena, name);
        g_hash_table_add(taken, name);
    }
}

static void check_version(fv_report *report, const fv_value *root)
{
    const fv_value *version = fv_value_get(root, "version");
    if (version && (version->kind != FV_VALUE_TEXT || g_ascii_strtod(version->text, NULL) != 1))
        fv_report_error(report, version->place,
                        "this Fovea reads only 'version: 1'; correct it, or upgrade Fovea");
}

static void read_streams(struct loader *loader, fv_scope scope, const fv_value *root)
{
    fv_report *report = loader->report;
    const fv_place whole_file = {.file = root->place.file};
    const fv_value *streams = fv_value_get(root, "streams");
    if (streams && fv_value_expect(report, streams, FV_VALUE_MAP, "'streams'",
                                   "a map from each stream's name to its steps")) {
        for (size_t i = 0; i < streams->count; i++)
            read_stream(loader, scope, streams->keys[i], streams->items[i], streams->count == 1);
    }
    if (report->error_count)
        return;
    if (loader->pipeline->graphs->len == 0 && loader->options.stream)
        fv_report_error(report, whole_file, "it has no stream '%s'; name one of its streams",
                        loader->options.stream);
    else if (loader->pipeline->graphs->len == 0)
        fv_report_error(report, streams ? streams->place : root->place,
                        "there is no stream to run; add or enable one under 'streams'");
    else if (loader->input_count && !loader->used_input)
        fv_report_error(report, whole_file,
                        "no stream reads ${input}, so '%s' would be ignored; leave it out, or "
                        "write decode: {uri: \"${input}\"}",
                        loader->options.inputs[0]);
}

static void choose_file_device(struct loader *loader, const fv_value *written)
{
    fv_report *report = loader->report;
    const char *forced = loader->options.device;
    const fv_value origin = {.place.file = "--device"};
    loader->file_device.check_only = loader->options.check_only;
    fv_device_read(report, written, &loader->file_device);
    fv_device_read(report, forced ? fv_value_new_text(report->arena, &origin, forced) : NULL,
                   &loader->file_device);
    loader->file_device.forced = forced != NULL;
}

static void read_root(struct loader *loader, const fv_value *root)
{
    fv_report *report = loader->report;
    const fv_load_options *options = &loader->options;
    if (!fv_value_expect(report, root, FV_VALUE_MAP, "the file", "a map with 'streams' in it"))
        return;
    loader->input_count = options->inputs ? g_strv_length((char **)options->inputs) : 0;
    if (loader->input_count > MAX_STREAMS) {
        fv_report_error(report, (fv_place){.file = root->place.file},
                        "%zu inputs are past the limit of %d streams; name their folder, or put "
                        "the pattern in quotes",
                        loader->input_count, MAX_STREAMS);
        return;
    }
    name_inputs(loader);
    check_keys(report, root, "a pipeline file",
               FV_CHOICES("version", "params", "plugins", "device", "streams"));
    check_version(report, root);

    g_autoptr(fv_overrides) overrides = fv_overrides_new(report);
    fv_overrides_set_edits(overrides, loader->edits, loader->edit_count);
    fv_scope scope = {.report = report,
                      .overrides = overrides,
                      .patch = loader->patch,
                      .allow_unset = options->check_only};
    const fv_value *defaults = read_params(report, fv_value_get(root, "params"), "'params'");
    scope.layers[FV_LAYER_DEFAULTS] = defaults;
    scope.layers[FV_LAYER_SETTINGS] =
        fv_settings_read(report, options->settings, defaults, overrides);
    scope.layers[FV_LAYER_UNTRUSTED] =
        fv_settings_read_untrusted(&scope, options->untrusted_settings);
    scope.layers[FV_LAYER_INPUT] = loader->input_count ? input_layer(loader, 0) : NULL;
    choose_file_device(loader, fv_scope_text(&scope, root, "device"));

    g_autoptr(fv_registry) registry =
        fv_registry_new(report, fv_scope_expand(&scope, fv_value_get(root, "plugins")));
    loader->registry = registry;
    read_streams(loader, scope, root);
    loader->registry = NULL;
    /* A setting may be meant for a stream that was left out. */
    if (!options->stream)
        fv_overrides_check_used(overrides);
}

fv_status fv_pipeline_build(fv_report *report, const fv_value *root, const fv_load_options *options,
                            const fv_step_edit *edits, size_t edit_count, const fv_patch *patch,
                            fv_pipeline **result)
{
    struct loader loader = {.report = report,
                            .options = *options,
                            .edits = edits,
                            .edit_count = edit_count,
                            .patch = patch};
    g_autoptr(fv_pipeline) pipeline = loader.pipeline = g_atomic_rc_box_new0(fv_pipeline);
    pipeline->arena = fv_arena_ref(report->arena);
    pipeline->graphs = g_ptr_array_new();
    pipeline->files = fv_file_guard_new();
    pipeline->runnable = !loader.options.check_only;
    if (root)
        read_root(&loader, root);
    fv_pipeline_check_outputs(report, pipeline);

    FV_TRY(fv_report_conclude(report));
    *result = g_steal_pointer(&pipeline);
    return FV_OK;
}

fv_pipeline *fv_pipeline_ref(const fv_pipeline *pipeline)
{
    return g_atomic_rc_box_acquire((fv_pipeline *)pipeline);
}

static void clear_pipeline(void *data)
{
    fv_pipeline *pipeline = data;
    fv_file_guard_free(pipeline->files);
    g_ptr_array_unref(pipeline->graphs);
    fv_arena_unref(pipeline->arena);
}

void fv_pipeline_unref(fv_pipeline *pipeline)
{
    if (pipeline)
        g_atomic_rc_box_release_full(pipeline, clear_pipeline);
}

size_t fv_pipeline_stream_count(const fv_pipeline *pipeline)
{
    return pipeline->graphs->len;
}

const char *fv_pipeline_stream_name(const fv_pipeline *pipeline, size_t index)
{
    return index < pipeline->graphs->len ? ((fv_graph *)pipeline->graphs->pdata[index])->name
                                         : NULL;
}

const fv_plugin *fv_pipeline_step(const fv_pipeline *pipeline, size_t stream, size_t step,
                                  const char **name)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    if (!graph || step >= graph->step_count)
        return NULL;
    if (name)
        *name = graph->steps[step]->name;
    return graph->steps[step]->plugin;
}
