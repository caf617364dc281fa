#include "graph/outputs.h"

#include "base/properties.h"
#include "graph/output_path.h"
#include "model/store.h"

#include <string.h>
#include <sys/stat.h>

GPtrArray *fv_step_paths(const fv_step *step, fv_property_type type)
{
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; step->state && i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        const char *path =
            property->type == type ? FV_FIELD(const char *, step->state, property) : NULL;
        if (path && strcmp(path, "/dev/null") != 0)
            g_ptr_array_add(paths, (char *)path);
    }
    return paths;
}

bool fv_step_writes_files(const fv_step *step)
{
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property_type type = step->plugin->properties.items[i].type;
        if (step->input_count > 0 && (type == FV_TYPE_OUTPUT_PATH || type == FV_TYPE_LAUNCH))
            return true;
    }
    return false;
}

bool fv_path_is_special(const char *path)
{
    struct stat file;
    if (g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
        g_str_has_prefix(path, "/proc/"))
        return true;
    return stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
}

bool fv_output_is_stream(const char *path)
{
    return strcmp(path, "-") == 0 || fv_path_is_special(path);
}

bool fv_pipeline_uses_stdout(const fv_pipeline *pipeline)
{
    return pipeline->stdout_writer != NULL;
}

static void check_fields(fv_report *report, const fv_value *value)
{
    /* Also as other tools spell them: {Frame}, {frame:06d} and %04d. */
    g_autoptr(GRegex) field_like =
        g_regex_new("\\{[A-Za-z_]+(:[^{}/]*)?\\}|%0\\d+d|%d(?=\\.)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) known = fv_words(fv_path_fields);
    for (g_regex_match(field_like, value->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *field = g_match_info_fetch(match, 0);
        if (!g_strv_contains(fv_path_fields, field))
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

/* By its `when`, or by a list of its own. */
static bool picks_events(const fv_step *step)
{
    bool picks = step->when != NULL;
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        picks |= property->type == FV_TYPE_TEXTS && property->needs == FV_EVENTS;
    }
    return picks;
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
    /* With a slash too few, it has been taken for a path in the pipeline's folder. */
    if (fv_is_url(pattern) ||
        (!fv_value_is_blank(value) &&
         g_regex_match_simple("^[a-z][a-z\\d+]+:/", value->text, G_REGEX_RAW, 0))) {
        fv_report_error(report, place,
                        "'%s' is a URL, and '%s' writes files; give a path, or send results with "
                        "'mqtt' or 'kafka' and video with 'rtsp_out'",
                        pattern, step->plugin->name);
        return;
    }
    if (!fv_value_is_blank(value))
        check_fields(report, value);
    if (strstr(pattern, "{event}") && !picks_events(step))
        fv_report_error(report, place,
                        "{event} is the event that 'when' matches, and this step has no 'when'; "
                        "add one, or leave the field out");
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
        g_autofree char *second = weights ? fv_store_weights_file(step->cards[i], weights) : NULL;
        fv_file_guard_protect(files, weights);
        fv_file_guard_protect(files, second);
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
