#include "graph/outputs.h"

#include "base/properties.h"
#include "graph/node.h"
#include "model/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const fields[] = {"{frame}", "{stem}", "{utc}", "{event}", NULL};

/* The same for every path to one regular file; NULL if there is none. */
static char *identify(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    return g_strdup_printf("%jx:%jx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
}

void fv_pipeline_protect(fv_pipeline *pipeline, const char *path)
{
    char *identity = path ? identify(path) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    if (identity)
        g_hash_table_add(pipeline->inputs, identity);
}

static bool is_input(fv_pipeline *pipeline, const char *path)
{
    g_autofree char *identity = identify(path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    return identity && g_hash_table_contains(pipeline->inputs, identity);
}

void fv_node_protect_input(fv_node *node, const char *path)
{
    if (node->pipeline)
        fv_pipeline_protect(node->pipeline, path);
}

bool fv_pipeline_uses_stdout(const fv_pipeline *pipeline)
{
    return pipeline->uses_stdout;
}

bool fv_output_path_varies(const char *pattern)
{
    for (const char *const *field = fields; *field; field++) {
        if (strstr(pattern, *field))
            return true;
    }
    return false;
}

static char *stem_of_source(const fv_frame *frame)
{
    const char *source = frame->source;
    if (!source || fv_is_address(source))
        return g_strdup(frame->stream);
    char *name = g_path_get_basename(source), *dot = strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    return name;
}

static char *field_value(const fv_node *node, const char *field, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (strcmp(field, "{frame}") == 0)
        return g_strdup_printf("%06" G_GINT64_FORMAT, frame->index);
    if (strcmp(field, "{stem}") == 0)
        return stem_of_source(frame);
    if (strcmp(field, "{event}") == 0) {
        const fv_event *event = fv_node_find_event(node, packet);
        return g_strdup(!event ? "none" : event->name ? event->name : event->type);
    }
    const int64_t milliseconds =
        frame->utc > 0 ? (int64_t)(frame->utc * 1000) : g_get_real_time() / 1000;
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autofree char *seconds = g_date_time_format(moment, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s.%03dZ", seconds, (int)(milliseconds % 1000));
}

/* What is filled in stays one part of the path, and is not searched for fields again. */
static char *fill_in(const fv_node *node, const char *pattern, const fv_packet *packet)
{
    GString *path = g_string_new(NULL);
    while (*pattern) {
        const char *const *field = fields;
        while (*field && !g_str_has_prefix(pattern, *field))
            field++;
        if (!*field) {
            g_string_append_c(path, *pattern++);
            continue;
        }
        g_autofree char *value = g_strdelimit(field_value(node, *field, packet), "/", '_');
        g_string_append(path, strspn(value, ".") == strlen(value) ? "_" : value);
        pattern += strlen(*field);
    }
    return g_string_free(path, FALSE);
}

fv_status fv_node_output_path(fv_node *node, const char *pattern, const fv_packet *packet,
                              char **path)
{
    *path = NULL;
    if (!packet && fv_output_path_varies(pattern))
        return fv_fail(FV_INVALID, "'%s' can only be filled in for a packet", pattern);
    g_autofree char *filled = fill_in(node, pattern, packet);
    g_autofree char *folder = g_path_get_dirname(filled);
    if (strcmp(filled, "-") != 0 && node->pipeline && is_input(node->pipeline, filled))
        return fv_fail(FV_FAILED, "'%s' is an input, and is not replaced; write somewhere else",
                       filled);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_FAILED, "cannot make the folder '%s': %s", folder, g_strerror(errno));
    *path = g_steal_pointer(&filled);
    return FV_OK;
}

struct writer {
    const fv_graph *graph;
    const fv_step *step;
};

static void check_fields(fv_report *report, const fv_value *value)
{
    g_autoptr(GRegex) braces = g_regex_new("\\{[a-z_]+\\}", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) known = fv_words(fields);
    for (g_regex_match(braces, value->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *field = g_match_info_fetch(match, 0);
        if (!g_strv_contains(fields, field))
            fv_report_error(report, value->place, "a path has no field %s; %s", field,
                            strcmp(field, "{stream}") == 0
                                ? "write ${stream}"
                                : fv_report_suggest(report, field, known));
    }
}

/* The same for two patterns that would write the same files. */
static char *destination_of(const fv_graph *graph, const char *pattern)
{
    g_autofree char *identity = identify(pattern);
    if (identity)
        return g_steal_pointer(&identity);
    g_autofree char *absolute = g_canonicalize_filename(pattern, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    g_autofree char *real_folder = realpath(folder, NULL);
    /* Streams read different sources, so {stem} tells their files apart. */
    return g_strconcat(real_folder ? real_folder : folder, "/", name, "/",
                       strstr(pattern, "{stem}") ? graph->name : "", NULL);
}

static void check_output(fv_report *report, fv_pipeline *pipeline, GHashTable *writers,
                         struct writer writer, const fv_property *property)
{
    const char *pattern = FV_FIELD(const char *, writer.step->state, property);
    const fv_value *value = fv_value_get(writer.step->settings, property->name);
    const fv_place place = fv_step_place(writer.step, property->name);
    pipeline->uses_stdout |= g_strcmp0(pattern, "-") == 0;
    if (!pattern || strcmp(pattern, "-") == 0 || strcmp(pattern, "/dev/null") == 0)
        return;
    if (!fv_value_is_blank(value))
        check_fields(report, value);
    if (is_input(pipeline, pattern))
        fv_report_error(report, place, "'%s' is also an input; write somewhere else", pattern);
    if (g_str_has_suffix(pattern, "/") || g_file_test(pattern, G_FILE_TEST_IS_DIR))
        fv_report_error(report, place, "'%s' is a folder; add a file name", pattern);

    g_autofree char *destination = destination_of(writer.graph, pattern);
    const struct writer *other = g_hash_table_lookup(writers, destination);
    if (!other)
        g_hash_table_insert(writers, g_steal_pointer(&destination),
                            g_memdup2(&writer, sizeof writer));
    else if (other->graph != writer.graph)
        fv_report_error(report, place,
                        "'%s' is also written by stream '%s'; put ${stream} in the path", pattern,
                        other->graph->name);
    else
        fv_report_error(report, place, "'%s' is also written on line %d; give each its own path",
                        pattern, other->step->place.line);
}

static void protect_inputs(fv_pipeline *pipeline, const fv_step *step)
{
    for (size_t i = 0; step->state && i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (property->type == FV_TYPE_INPUT_PATH)
            fv_pipeline_protect(pipeline, FV_FIELD(const char *, step->state, property));
        if (step->cards[i]) {
            g_autofree char *weights = fv_store_find(step->cards[i]);
            fv_pipeline_protect(pipeline, weights);
            fv_pipeline_protect(pipeline, step->cards[i]->path);
        }
    }
}

void fv_pipeline_check_outputs(fv_report *report, fv_pipeline *pipeline)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct writer));
    for (guint i = 0; i < pipeline->graphs->len; i++) {
        const fv_graph *graph = pipeline->graphs->pdata[i];
        for (size_t j = 0; j < graph->step_count; j++) {
            protect_inputs(pipeline, graph->steps[j]);
            const struct writer writer = {graph, graph->steps[j]};
            g_array_append_val(steps, writer);
        }
    }
    g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < steps->len; i++) {
        const struct writer writer = g_array_index(steps, struct writer, i);
        for (size_t j = 0; writer.step->state && j < writer.step->plugin->properties.count; j++) {
            const fv_property *property = &writer.step->plugin->properties.items[j];
            if (property->type == FV_TYPE_OUTPUT_PATH)
                check_output(report, pipeline, writers, writer, property);
        }
    }
}
