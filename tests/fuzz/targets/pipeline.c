/* A pipeline file of either dialect, and the files beside it. A part named "options" has the
 * command line, an option a line, as in "set size=3". */
#include "fuzz.h"

#include "graph/graph.h"

#include <jansson.h>
#include <string.h>

#define PATH "main.pipeline"

/* What follows the option on each line that has it; NULL if none has. */
static const char *const *option(fv_arena *arena, GStrv lines, const char *name)
{
    const char **values = FV_ARENA_NEW(arena, const char *, g_strv_length(lines) + 1);
    for (const char **value = values; *lines; lines++) {
        if (g_str_has_prefix(*lines, name))
            *value++ = *lines + strlen(name);
    }
    return *values ? values : NULL;
}

static fv_load_options read_options(fv_arena *arena, GStrv lines)
{
    const char *const *device = option(arena, lines, "device ");
    const char *const *stream = option(arena, lines, "stream ");
    return (fv_load_options){
        .struct_size = sizeof(fv_load_options),
        .settings = option(arena, lines, "set "),
        .inputs = option(arena, lines, "input "),
        .device = device ? *device : NULL,
        .stream = stream ? *stream : NULL,
        .untrusted_settings = option(arena, lines, "param "),
        .untrusted_stream = option(arena, lines, "untrusted-stream") != NULL,
        .allowed_hosts = option(arena, lines, "allow-camera "),
        .check_only = option(arena, lines, "check") != NULL,
        .no_models = option(arena, lines, "no-models") != NULL,
        .models = option(arena, lines, "model "),
        .aipp_files = option(arena, lines, "aipp "),
    };
}

static bool accepted(fv_status status)
{
    FUZZ_REQUIRE(status == FV_OK || (status == FV_INVALID && *fv_error_message()));
    return status == FV_OK;
}

/* NULL if it is refused. */
static fv_pipeline *load(const char *path, const fv_load_options *options)
{
    fv_pipeline *pipeline = NULL;
    if (!accepted(fv_pipeline_load_file(path, options, &pipeline)))
        return NULL;
    const size_t count = fv_pipeline_stream_count(pipeline);
    FUZZ_REQUIRE(count > 0);
    fv_free(fv_pipeline_to_dot(pipeline));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = fv_pipeline_stream_to_json(pipeline, i);
        json_auto_t *stream = json_loads(text, 0, NULL);
        FUZZ_REQUIRE(json_array_size(json_object_get(stream, "steps")) > 0);
    }
    accepted(fv_pipeline_check_conflicts(pipeline, 0, pipeline, count - 1));
    return pipeline;
}

static bool are_alike(const fv_pipeline *one, const fv_pipeline *other)
{
    const size_t count = fv_pipeline_stream_count(one);
    bool alike = count == fv_pipeline_stream_count(other);
    for (size_t i = 0; alike && i < count; i++) {
        g_autofree char *a = fv_pipeline_stream_to_json(one, i);
        g_autofree char *b = fv_pipeline_stream_to_json(other, i);
        alike = strcmp(a, b) == 0;
        if (!alike)
            g_printerr("%s\n%s\n", a, b);
    }
    return alike;
}

/* What `fovea import` prints must load, with the same steps and properties. */
static void import(const fv_pipeline *original, fv_load_options options)
{
    g_autofree char *text = NULL;
    if (!accepted(fv_pipeline_import(PATH, &options, &text)))
        return;
    fuzz_write("imported.pipeline", text, strlen(text));
    /* A secret has become a variable, which whoever runs the file sets. */
    for (const char *at = text; (at = strstr(at, "${env:")); at++) {
        g_autofree char *name = g_strndup(at + 6, strcspn(at + 6, "}="));
        if (*name)
            g_setenv(name, "stand-in-secret", FALSE);
    }
    options.models = options.aipp_files = NULL;
    options.check_only = true;
    g_autoptr(fv_pipeline) imported = load("imported.pipeline", &options);
    FUZZ_REQUIRE(imported && are_alike(original, imported));
}

static void load_parts(const GArray *parts, bool importing)
{
    g_autoptr(fv_report) report = fv_report_new();
    g_auto(GStrv) lines = fuzz_lines(parts, "options");
    const fv_load_options options = read_options(report->arena, lines);
    g_autoptr(fv_pipeline) pipeline = load(PATH, &options);
    if (pipeline && importing)
        import(pipeline, options);
}

void fuzz_pipeline(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    fuzz_write_parts(parts, PATH);
    load_parts(parts, false);
}

void fuzz_mxvision(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    fuzz_write_parts(parts, PATH);
    load_parts(parts, true);
}

/* An AIPP file, then the parts "post.cfg" and "labels.names", and in "library" the name of the
 * postprocessor that reads those two. The pipeline round them is always the same. */
void fuzz_side_files(const uint8_t *bytes, size_t size)
{
    static const char format[] =
        "main:\n"
        "  a: {factory: appsrc, next: b}\n"
        "  b: {factory: mxpi_imagedecoder, next: c}\n"
        "  c: {factory: mxpi_modelinfer, next: d, props: {modelPath: model.om,\n"
        "      postProcessLibPath: lib%s.so, postProcessConfigPath: post.cfg,\n"
        "      labelPath: labels.names}}\n"
        "  d: {factory: appsink}\n";
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    g_auto(GStrv) library = fuzz_lines(parts, "library");
    g_autofree char *text = g_strdup_printf(format, *library ? *library : "yolov3postprocess");
    fuzz_write("model.onnx", "", 0);
    fuzz_write("post.cfg", "", 0);
    fuzz_write("labels.names", "", 0);
    fuzz_write_parts(parts, "model.aippconfig");
    fuzz_write(PATH, text, strlen(text));
    load_parts(parts, true);
}
