#include "graph/outputs.h"

#include "base/properties.h"
#include "graph/node.h"
#include "model/store.h"

#include <errno.h>
#include <string.h>

static const char *const fields[] = {"{frame}", "{stem}", "{utc}", "{event}", NULL};

void fv_node_protect_input(fv_node *node, const char *path)
{
    if (node->pipeline)
        fv_file_guard_protect(node->pipeline->files, path);
}

bool fv_pipeline_uses_stdout(const fv_pipeline *pipeline)
{
    return pipeline->stdout_writer != NULL;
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

static char *field_value(fv_node *node, const char *field, const fv_packet *packet)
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
    /* Frames that come in a burst each still get a file. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    const int64_t now = frame->utc > 0 ? (int64_t)(frame->utc * 1000) : g_get_real_time() / 1000;
    const int64_t milliseconds = node->last_utc = MAX(now, node->last_utc + 1);
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autofree char *seconds = g_date_time_format(moment, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s.%03dZ", seconds, (int)(milliseconds % 1000));
}

/* Fills in the `wanted` fields. Each stays one part of the path, and is not searched again. */
static char *fill_in(fv_node *node, const char *pattern, const char *const *wanted,
                     const fv_packet *packet)
{
    GString *path = g_string_new(NULL);
    while (*pattern) {
        const char *const *field = wanted;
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

/* Whether two writers meet on a {stem} shows only once the sources' names are known. */
static fv_status claim_stem(fv_node *node, const char *pattern, const fv_packet *packet)
{
    g_autofree char *path = fill_in(node, pattern, FV_CHOICES("{stem}"), packet);
    const fv_step *owner = fv_file_guard_claim(node->pipeline->files, path, node->step);
    if (owner != node->step)
        return fv_fail(FV_FAILED, "'%s' is also written by stream '%s'; put ${stream} in the path",
                       path, owner->stream);
    return FV_OK;
}

static char *redirected(const fv_node *node, const char *path)
{
    if (!node->ledger.part_folder || strcmp(path, "/dev/null") == 0)
        return g_strdup(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_strconcat(node->ledger.part_folder, absolute, NULL);
}

fv_status fv_node_output_path(fv_node *node, const char *pattern, const fv_packet *packet,
                              char **path)
{
    *path = NULL;
    if (!packet && fv_output_path_varies(pattern))
        return fv_fail(FV_INVALID, "'%s' can only be filled in for a packet", pattern);
    if (!node->pipeline)
        return fv_fail(FV_INVALID, "paths are filled in only once the step has started");
    if (strstr(pattern, "{stem}"))
        FV_TRY(claim_stem(node, pattern, packet));
    g_autofree char *filled = fill_in(node, pattern, fields, packet);
    if (strcmp(filled, "-") != 0 && fv_file_guard_forbids(node->pipeline->files, filled))
        return fv_fail(FV_FAILED, "'%s' is an input, and is not replaced; write somewhere else",
                       filled);
    g_autofree char *placed = redirected(node, filled);
    g_autofree char *folder = g_path_get_dirname(placed);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_FAILED, "cannot make the folder '%s': %s", folder, g_strerror(errno));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->ledger.folders)
        g_hash_table_add(node->ledger.folders, g_steal_pointer(&folder));
    *path = g_steal_pointer(&placed);
    return FV_OK;
}

static void check_fields(fv_report *report, const fv_value *value)
{
    /* Also as other tools spell them: {Frame}, {frame:06d} and %04d. */
    g_autoptr(GRegex) field_like =
        g_regex_new("\\{[A-Za-z_]+(:[^{}/]*)?\\}|%0\\d+d|%d(?=\\.)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) known = fv_words(fields);
    for (g_regex_match(field_like, value->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *field = g_match_info_fetch(match, 0);
        if (!g_strv_contains(fields, field))
            fv_report_error(report, value->place, "a path has no field %s; %s", field,
                            strcmp(field, "{stream}") == 0
                                ? "write ${stream}"
                                : fv_report_suggest(report, field, known));
    }
}

static void check_stdout(fv_report *report, fv_pipeline *pipeline, const fv_step *step,
                         fv_place place)
{
    const fv_step *first = pipeline->stdout_writer;
    if (!first)
        pipeline->stdout_writer = step;
    else if (!(first->plugin->flags & step->plugin->flags & FV_WRITES_LINES))
        fv_report_error(report, place,
                        "'%s' on line %d also writes to standard output; give one of them a file",
                        first->name, first->place.line);
}

static void check_output(fv_report *report, fv_pipeline *pipeline, const fv_step *step,
                         const fv_property *property)
{
    const char *pattern = FV_FIELD(const char *, step->state, property);
    const fv_value *value = fv_value_get(step->settings, property->name);
    const fv_place place = fv_step_place(step, property->name);
    if (!pattern || strcmp(pattern, "/dev/null") == 0)
        return;
    if (strcmp(pattern, "-") == 0) {
        check_stdout(report, pipeline, step, place);
        return;
    }
    if (!fv_value_is_blank(value))
        check_fields(report, value);
    if (g_str_has_suffix(pattern, "/") || g_file_test(pattern, G_FILE_TEST_IS_DIR))
        fv_report_error(report, place, "'%s' is a folder; add a file name", pattern);
    else if (fv_file_guard_forbids(pipeline->files, pattern))
        fv_report_error(report, place, "'%s' is also an input; write somewhere else", pattern);

    const fv_step *owner = fv_file_guard_claim(pipeline->files, pattern, step);
    if (owner->stream == step->stream && owner != step)
        fv_report_error(report, place, "'%s' is also written on line %d; give each its own path",
                        pattern, owner->place.line);
    else if (owner != step && !strstr(pattern, "{stem}"))
        fv_report_error(report, place,
                        "'%s' is also written by stream '%s'; put ${stream} in the path, or give "
                        "pictures as one folder or quoted glob",
                        pattern, owner->stream);
}

static void protect_inputs(fv_file_guard *files, const fv_step *step)
{
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        g_autofree char *weights = step->cards[i] ? fv_store_find(step->cards[i]) : NULL;
        fv_file_guard_protect(files, weights);
        if (property->type == FV_TYPE_INPUT_PATH)
            fv_file_guard_protect(files, FV_FIELD(const char *, step->state, property));
    }
}

void fv_pipeline_check_outputs(fv_report *report, fv_pipeline *pipeline)
{
    for (guint i = 0; i < report->files->len; i++)
        fv_file_guard_protect(pipeline->files, report->files->pdata[i]);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint i = 0; i < pipeline->graphs->len; i++) {
        const fv_graph *graph = pipeline->graphs->pdata[i];
        for (size_t j = 0; j < graph->step_count; j++) {
            if (!graph->steps[j]->state)
                continue;
            protect_inputs(pipeline->files, graph->steps[j]);
            g_ptr_array_add(steps, graph->steps[j]);
        }
    }
    for (guint i = 0; i < steps->len; i++) {
        const fv_step *step = steps->pdata[i];
        for (size_t j = 0; j < step->plugin->properties.count; j++) {
            if (step->plugin->properties.items[j].type == FV_TYPE_OUTPUT_PATH)
                check_output(report, pipeline, step, &step->plugin->properties.items[j]);
        }
    }
}
