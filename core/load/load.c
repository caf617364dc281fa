/* Finds and reads a pipeline file, and picks its dialect: Fovea's own, or mxVision's. */
#include "base/document.h"
#include "base/folders.h"
#include "graph/pipeline.h"
#include "mxvision/mxvision.h"

#include <fovea-private/mxvision.h>

#include <string.h>

/* A plain name that is no file here stands for a bundled pipeline. NULL after an error. */
static const char *find_file(fv_report *report, const char *path)
{
    if (strpbrk(path, "/.") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)))
        return path;
    g_autofree char *folder = fv_data_path("pipelines");
    g_autoptr(GPtrArray) files = fv_files_in(folder, ".pipeline");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        char *name = g_path_get_basename(files->pdata[i]);
        *strrchr(name, '.') = '\0';
        g_ptr_array_add(names, name);
        if (strcmp(name, path) == 0)
            return fv_arena_take(report->arena, g_strdup(files->pdata[i]));
    }
    fv_report_error(report, (fv_place){.file = path},
                    "there is no file or bundled pipeline of this name; %s",
                    fv_report_suggest(report, path, names));
    return NULL;
}

static const fv_value *read_file(fv_report *report, const char *path)
{
    if (g_regex_match_simple("\\.(mp4|mov|mkv|avi|webm|jpe?g|png)$", path,
                             G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        fv_report_error(report, (fv_place){.file = path},
                        "this is an input, and no pipeline file; give it as in 'fovea run "
                        "pedestrian INPUT' or 'fovea serve pedestrian --input INPUT'");
        return NULL;
    }
    path = find_file(report, path);
    return path ? fv_document_load(report, path, (fv_place){.file = path}) : NULL;
}

static fv_status read_options(fv_report *report, const fv_load_options *given,
                              fv_load_options *options)
{
    FV_TRY(fv_copy_sized(options, sizeof *options, given));
    report->no_models = options->no_models;
    options->check_only |= options->no_models;
    return FV_OK;
}

static fv_status load(fv_report *report, const fv_value *root, const fv_load_options *given,
                      const fv_step_edit *edits, size_t edit_count, const fv_patch *patch,
                      fv_pipeline **pipeline)
{
    *pipeline = NULL;
    fv_load_options options;
    FV_TRY(read_options(report, given, &options));
    const char *notes = NULL;
    if (fv_mxvision_recognise(root))
        root = fv_mxvision_translate(report, root, &options, &notes);
    else if (root && (options.models || options.aipp_files))
        fv_report_error(report, (fv_place){.file = root->place.file},
                        "this is no mxVision file; choose its model with --set infer.model=...");
    FV_TRY(fv_pipeline_build(report, root, &options, edits, edit_count, patch, pipeline));
    (*pipeline)->dialect_notes = notes;
    return FV_OK;
}

const char *fv_pipeline_dialect_notes(const fv_pipeline *pipeline)
{
    return pipeline->dialect_notes;
}

fv_status fv_pipeline_load_edited(const char *path, const fv_load_options *options,
                                  const fv_step_edit *edits, size_t edit_count,
                                  fv_pipeline **pipeline)
{
    g_autoptr(fv_report) report = fv_report_new();
    return load(report, read_file(report, path), options, edits, edit_count, NULL, pipeline);
}

fv_status fv_pipeline_load_patched(const char *path, const fv_load_options *options,
                                   const fv_patch *patch, fv_pipeline **pipeline)
{
    g_autoptr(fv_report) report = fv_report_new();
    return load(report, read_file(report, path), options, NULL, 0, patch, pipeline);
}

fv_status fv_pipeline_load_file(const char *path, const fv_load_options *options,
                                fv_pipeline **pipeline)
{
    return fv_pipeline_load_edited(path, options, NULL, 0, pipeline);
}

fv_status fv_pipeline_load_text(const char *text, const fv_load_options *options,
                                fv_pipeline **pipeline)
{
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value origin = {.place.file = "pipeline"};
    return load(report, fv_document_parse(report, text, strlen(text), &origin), options, NULL, 0,
                NULL, pipeline);
}

fv_status fv_pipeline_import(const char *path, const fv_load_options *options, char **text)
{
    *text = NULL;
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *root = fv_document_load(report, path, (fv_place){.file = path});
    fv_load_options own;
    FV_TRY(read_options(report, options, &own));
    own.check_only = true;
    if (fv_mxvision_recognise(root))
        root = fv_mxvision_translate(report, root, &own, NULL);
    else if (root)
        fv_report_error(report, (fv_place){.file = root->place.file},
                        "this is no mxVision file; use it as it is");
    g_autoptr(fv_pipeline) pipeline = NULL;
    FV_TRY(fv_pipeline_build(report, root, &own, NULL, 0, NULL, &pipeline));
    *text = fv_mxvision_print(root, report->no_models);
    return FV_OK;
}
