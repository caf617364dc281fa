#include "job/fingerprint.h"

#include "base/properties.h"
#include "graph/output_path.h"
#include "graph/python_step.h"
#include "model/store.h"
#include "python/interpreter.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

static bool sends_out(const fv_step *step)
{
    bool sends = step->plugin->flags & FV_SINK;
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property_type type = step->plugin->properties.items[i].type;
        sends |= type == FV_TYPE_OUTPUT_PATH || type == FV_TYPE_LAUNCH;
    }
    return sends;
}

static const char *obstacle_in_source(const fv_step *step)
{
    if (!(step->plugin->flags & FV_REPEATABLE))
        return "it may not give the same frames twice; start the stream with 'decode'";
    g_autoptr(GPtrArray) paths = fv_step_paths(step, FV_TYPE_INPUT_PATH);
    for (guint i = 0; i < paths->len; i++) {
        if (fv_is_url(paths->pdata[i]) || fv_path_is_special(paths->pdata[i]))
            return "a URL, a camera or a pipe does not give the same frames twice; give files";
    }
    return NULL;
}

static const char *obstacle_in(const fv_step *step, bool allow_stdout)
{
    if (step->input_count == 0)
        return obstacle_in_source(step);
    if (!allow_stdout && (step->plugin->flags & FV_APPLICATION))
        return "results that were handed over cannot be taken back; use 'write_json' with a file";
    if (sends_out(step) && !(step->plugin->flags & (FV_REPEATABLE | FV_RESUMABLE)))
        return "it might send some results twice; leave it out, or write files and send those";
    if (sends_out(step) && fv_step_appends(step))
        return "a second try would add its results again; leave out 'append'";
    g_autoptr(GPtrArray) paths = fv_step_paths(step, FV_TYPE_OUTPUT_PATH);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (strcmp(path, "-") == 0 ? !allow_stdout : fv_path_is_special(path))
            return "what went to standard output or a pipe cannot be taken back; give it a file";
        if (strstr(path, "{utc}"))
            return "{utc} would give a frame a second file; use {frame} or {stem}";
    }
    return NULL;
}

fv_status fv_graph_check_repeatable(const fv_graph *graph, const char *action, bool allow_stdout)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        const char *obstacle = obstacle_in(step, allow_stdout);
        if (obstacle)
            return fv_fail(FV_INVALID, "%s:%d:%d: error: step '%s' of stream '%s' cannot be %s: %s",
                           step->place.file, step->place.line, step->place.column, step->name,
                           graph->name, action, obstacle);
    }
    return FV_OK;
}

bool fv_step_keeps_results(const fv_step *step)
{
    if (!(step->plugin->flags & FV_RESUMABLE))
        return false;
    g_autoptr(GPtrArray) paths = fv_step_paths(step, FV_TYPE_OUTPUT_PATH);
    for (guint i = 0; i < paths->len; i++) {
        if (fv_output_is_stream(paths->pdata[i]))
            return false;
    }
    return true;
}

bool fv_graph_can_resend(const fv_graph *graph)
{
    bool keeps = false;
    for (size_t i = 1; i < graph->step_count; i++) {
        if (fv_step_appends(graph->steps[i]))
            return false;
        keeps |= fv_step_keeps_results(graph->steps[i]);
    }
    return keeps && !obstacle_in_source(graph->steps[0]) && fv_graph_can_replay(graph);
}

const fv_step *fv_graph_find_memory(const fv_graph *graph, bool on_pictures)
{
    for (size_t i = 1; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        if (step->follows_video ? !on_pictures
                                : !(step->plugin->flags & (FV_STATELESS | FV_RESUMABLE)))
            return step;
    }
    return NULL;
}

bool fv_graph_can_replay(const fv_graph *graph)
{
    bool has_writer = false;
    for (size_t i = 1; i < graph->step_count; i++) {
        const uint32_t flags = graph->steps[i]->plugin->flags;
        if ((flags & FV_RESUMABLE) && !(flags & FV_SINK))
            return false;
        has_writer |= (flags & FV_RESUMABLE) != 0;
    }
    return has_writer;
}

static void stamp_code(json_t *stamps, GHashTable *seen, void *function,
                       const fv_python_definition *python)
{
    g_autofree char *source = python && python->file ? fv_stamp_file(python->file) : NULL;
    if (source)
        json_array_append_new(stamps, json_string(source));
    Dl_info library;
    if (!dladdr(function, &library) || !g_hash_table_add(seen, library.dli_fbase))
        return;
    g_autofree char *stamp = fv_stamp_file(library.dli_fname);
    json_array_append_new(stamps, json_string(stamp));
}

json_t *fv_graph_stamp_code(const fv_graph *graph)
{
    json_t *stamps = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        stamp_code(stamps, seen, (void *)step->plugin->process,
                   fv_python_definition_of(step->plugin));
        for (size_t j = 0; j < step->plugin->properties.count; j++) {
            const fv_decoder *decoder = step->cards[j] ? step->cards[j]->decoder : NULL;
            if (decoder)
                stamp_code(stamps, seen, (void *)decoder->decode,
                           fv_python_definition_of_decoder(decoder));
        }
    }
    return stamps;
}

char *fv_stamp_file(const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return g_strdup_printf("%jd@%jd.%09ld", (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                           file.st_mtim.tv_nsec);
}

/* Consumes `value`. */
static void put(json_t *fingerprint, const fv_step *step, const char *key, const char *aspect,
                char *value)
{
    g_autofree char *joined = g_strconcat(step->name, ".", key, aspect, NULL);
    g_autofree char *name = g_utf8_make_valid(joined, -1);
    g_autofree char *text = g_utf8_make_valid(value, -1);
    json_object_set_new(fingerprint, name, json_string(text));
    g_free(value);
}

static fv_status digest(GHashTable *digests, const char *path, char **text)
{
    if (!g_hash_table_contains(digests, path)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
        if (!file)
            return fv_fail(FV_FAILED, "%s", error->message);
        g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
        g_hash_table_insert(digests, g_strdup(path),
                            g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes));
    }
    *text = g_strndup(g_hash_table_lookup(digests, path), 16);
    return FV_OK;
}

/* By content, since a machine that takes over a job downloads its own copies. */
static fv_status put_model(json_t *fingerprint, const fv_step *step, const char *key,
                           const fv_card *card, GHashTable *digests)
{
    g_autofree char *weights = NULL;
    char *text = NULL;
    FV_TRY(fv_store_fetch(card, NULL, &weights));
    FV_TRY(digest(digests, weights, &text));
    put(fingerprint, step, key, " (weights)", text);
    g_autofree char *second = fv_store_weights_file(card, weights);
    if (second) {
        FV_TRY(digest(digests, second, &text));
        put(fingerprint, step, key, " (weights file)", text);
    }
    if (card->path) {
        FV_TRY(digest(digests, card->path, &text));
        put(fingerprint, step, key, " (card)", text);
    }
    g_autoptr(GChecksum) labels = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < card->labels.count; i++)
        g_checksum_update(labels, (const guchar *)card->labels.items[i],
                          (gssize)strlen(card->labels.items[i]) + 1);
    put(fingerprint, step, key, " (labels)", g_strndup(g_checksum_get_string(labels), 16));
    return FV_OK;
}

static fv_status put_step(json_t *fingerprint, const fv_step *step, GHashTable *digests)
{
    json_auto_t *described = fv_step_describe(step);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(described, "properties"), key, value)
    {
        /* These change only the speed, and a smaller machine may need others. */
        if (!g_strv_contains(FV_CHOICES("workers", "threads", "batch"), key))
            put(fingerprint, step, key, "", g_strdup(json_string_value(value)));
    }
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (step->cards[i])
            FV_TRY(put_model(fingerprint, step, property->name, step->cards[i], digests));
        const bool read = property->type == FV_TYPE_INPUT_PATH;
        const char *path = read || property->type == FV_TYPE_OUTPUT_PATH
                               ? FV_FIELD(const char *, step->state, property)
                               : NULL;
        if (path)
            put(fingerprint, step, property->name, "", fv_redact(path));
        if (path && read && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            put(fingerprint, step, property->name, " (size@time)", fv_stamp_file(path));
    }
    return FV_OK;
}

static json_t *outline(const fv_graph *graph)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        g_string_append_printf(text, "%s%s", i ? ", " : "", step->plugin->name);
        if (step->input_count == 1 && step->inputs[0]->index == i - 1)
            continue;
        for (size_t j = 0; j < step->input_count; j++)
            g_string_append_printf(text, "%s%zu", j ? "+" : " from ", step->inputs[j]->index + 1);
    }
    return json_string(text->str);
}

fv_status fv_graph_fingerprint(const fv_graph *graph, GHashTable *digests, json_t **fingerprint)
{
    g_autofree char *name = g_utf8_make_valid(graph->name, -1);
    json_auto_t *made = json_pack("{ss so}", "stream", name, "steps", outline(graph));
    for (size_t i = 0; i < graph->step_count; i++)
        FV_TRY(put_step(made, graph->steps[i], digests));
    *fingerprint = json_incref(made);
    return FV_OK;
}
