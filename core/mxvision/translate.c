/* A file's streams, each as one native stream or as one for each of its sources. */
#include "mxvision/mxvision.h"
#include "mxvision/translation.h"

#include <string.h>

enum {
    MAX_STREAMS = 256,
    MAX_SOURCES = 256,
};

bool fv_mxvision_recognise(const fv_value *root)
{
    for (size_t i = 0; root && root->kind == FV_VALUE_MAP && i < root->count; i++) {
        const fv_value *stream = root->items[i];
        const char *name = root->keys[i]->text;
        if (stream->kind != FV_VALUE_MAP || !strcmp(name, "params") || !strcmp(name, "streams"))
            continue;
        for (size_t j = 0; j < stream->count; j++) {
            if (fv_value_get(stream->items[j], "factory") ||
                strcmp(stream->keys[j]->text, "stream_config") == 0)
                return true;
        }
    }
    return false;
}

static void translate_element(struct mx_translation *self, struct mx_element *element)
{
    size_t reached = 0;
    for (size_t port = 0; port < element->input_count; port++) {
        const struct mx_gate *gate = element->inputs[port].from->gate;
        if (!mx_arriving(element, port))
            continue;
        reached++;
        if (gate && (!element->gate || gate->depth > element->gate->depth))
            element->gate = gate;
    }
    if (element->input_count && !reached)
        return;
    const struct mx_datum *datum =
        reached < element->input_count && element->factory->translate != mx_merge
            ? mx_refuse(element, NULL,
                        "joins the frames of sources that Fovea runs apart; give each its own")
            : element->factory->translate(self, element);
    /* A source that was refused gets a placeholder, since later elements count on a first step. */
    if (self->steps->len == 0)
        mx_add_step(self, element->name, "input", NULL);
    for (size_t port = 0; datum && port < element->output_count; port++)
        element->outputs[port] = datum;
    mx_note_products(self, element);
}

/* The part of the stream that `source` reaches; with NULL, all of it. */
static void translate_part(struct mx_translation *self, const fv_value *name,
                           const struct mx_element *source, const char *native, fv_value *streams)
{
    self->notes = json_pack("{s{}}", "keys");
    json_object_set_new_nocheck(self->all_notes, native, self->notes);
    g_ptr_array_set_size(self->steps, 0);
    g_ptr_array_set_size(self->results, 0);
    self->channel = 0;
    for (guint i = 0; i < self->elements->len; i++) {
        struct mx_element *element = self->elements->pdata[i];
        element->gate = NULL;
        if (!element->outputs)
            element->outputs =
                FV_ARENA_NEW(self->arena, const struct mx_datum *, element->output_count);
        for (size_t port = 0; port < element->output_count; port++)
            element->outputs[port] = NULL;
        if (element->input_count || !source || element == source)
            translate_element(self, element);
    }
    mx_add_output(self, name);
    json_object_set_new(self->notes, "channel", json_integer(self->channel));
    mx_put(self->arena, streams, native, mx_steps_to_value(self, name));
}

/* Several sources are the parts of one frame if they meet in a model or a crop. Otherwise each has
 * frames of its own, and a native stream has one source. */
static bool sources_meet(const GPtrArray *elements)
{
    bool meet = false;
    for (guint i = 0; i < elements->len; i++) {
        const struct mx_element *element = elements->pdata[i];
        const mx_translate_fn translate = element->factory->translate;
        if (translate == mx_rtspsrc || (translate == mx_merge && element->input_count > 1))
            return false;
        meet |= element->input_count > 1 && (translate == mx_infer || translate == mx_crop);
    }
    return meet;
}

static void translate_stream(struct mx_translation *self, const fv_value *name, fv_value *streams)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < self->elements->len; i++) {
        struct mx_element *element = self->elements->pdata[i];
        if (element->input_count == 0)
            g_ptr_array_add(sources, element);
    }
    if (sources->len == 0 || sources->len > MAX_SOURCES) {
        fv_report_error(self->report, name->place, "'%s' has %u sources; give it from 1 to %d",
                        name->text, sources->len, MAX_SOURCES);
        return;
    }
    if (sources->len == 1 || sources_meet(self->elements)) {
        self->source_count = sources->len;
        translate_part(self, name, NULL, name->text, streams);
        return;
    }
    self->source_count = 1;
    for (guint i = 0; i < sources->len; i++) {
        const struct mx_element *source = sources->pdata[i];
        g_autofree char *part = g_strconcat(name->text, ":", source->name->text, NULL);
        translate_part(self, source->name, source, part, streams);
    }
}

static GPtrArray *list_model_paths(const fv_value *root)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < root->count; i++) {
        for (size_t j = 0; j < root->items[i]->count; j++) {
            const fv_value *path =
                fv_value_get(fv_value_get(root->items[i]->items[j], "props"), "modelPath");
            if (path && path->text && g_hash_table_add(seen, (char *)path->text))
                g_ptr_array_add(paths, (char *)path->text);
        }
    }
    return paths;
}

static void check_used(const struct mx_translation *self, const char *option,
                       const char *const *entries)
{
    for (; entries && *entries; entries++) {
        if (!g_hash_table_contains(self->said, *entries))
            fv_report_error(self->report, (fv_place){.file = option},
                            "no model takes '%s'; write NAME=PATH, once for each .om file or "
                            "element that it is for",
                            *entries);
    }
}

const fv_value *fv_mxvision_translate(fv_report *report, const fv_value *root,
                                      const fv_load_options *options, const char **notes)
{
    if (root->count > MAX_STREAMS) {
        fv_report_error(report, root->place, "there are more than %d streams; split the file",
                        MAX_STREAMS);
        return NULL;
    }
    fv_arena *arena = report->arena;
    g_autoptr(GPtrArray) model_paths = list_model_paths(root);
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    json_auto_t *all_notes = json_object();
    struct mx_translation self = {report, arena,     options,        model_paths,
                                  said,   all_notes, .steps = steps, .results = results};
    fv_value *streams = mx_new(arena, FV_VALUE_MAP, root);
    for (size_t i = 0; i < root->count; i++) {
        g_autoptr(GPtrArray) elements = self.elements = mx_elements_read(report, root->items[i]);
        if (elements)
            translate_stream(&self, root->keys[i], streams);
    }
    if (report->error_count)
        return NULL;
    check_used(&self, "--model", options->models);
    check_used(&self, "--aipp", options->aipp_files);
    if (notes)
        *notes = fv_arena_take(arena, json_dumps(all_notes, JSON_COMPACT));
    fv_value *native = mx_new(arena, FV_VALUE_MAP, root);
    mx_put_number(arena, native, "version", 1);
    mx_put(arena, native, "streams", streams);
    return native;
}
