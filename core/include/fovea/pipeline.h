/* Pipeline files: reading one and checking all of it, without starting anything. */
#ifndef FOVEA_PIPELINE_H
#define FOVEA_PIPELINE_H

#include <fovea/base.h>

FV_BEGIN_DECLS

/* Checked streams, ready for a manager. Only capture.h changes it; any thread may use it. */
typedef struct fv_pipeline fv_pipeline;

typedef struct fv_load_options {
    size_t struct_size;
    const char *const *settings; /* "param=value" or "step.property=value", ending in NULL */
    const char *const *inputs;   /* values for the param `input`, a stream each, ending in NULL */
    const char *device;          /* "auto", "cpu" or "cuda:N", instead of the file's choice */
    bool check_only; /* params with no value are let pass, and the result cannot be run */

    /* If the file has one stream, its new name; if it has several, the only one to keep. */
    const char *stream;

    /* For what comes from an untrusted client. Such "param=value" settings may fill only numbers,
     * durations, booleans, choices, points and labels, and a source's URL if its host is allowed.
     * They cannot undo `settings`. Such a name must be a plain word. It may also stand in text, and
     * in the path of an output that replaces no file. */
    const char *const *untrusted_settings; /* ending in NULL */
    bool untrusted_stream;
    const char *const *allowed_hosts; /* "host", "host:port" or "10.0.0.0/24", ending in NULL */

    /* As `check_only`, and weights, cards and label files need not be there. The side files of an
     * mxVision file are not opened. */
    bool no_models;

    /* For an mxVision file: what stands for its .om files, and the AIPP files that went into them.
     * Each is "PATH" if it has one model, else "NAME=PATH" with the name of the .om file or of the
     * element. Both end in NULL. */
    const char *const *models;
    const char *const *aipp_files;

    /* The application sends the pictures: `input` takes the place of each `decode` that starts a
     * stream and reads the param `input`. `inputs` must have one value, which is never opened. */
    bool sent_input;
} fv_load_options;

/* `path` may also be the name of a bundled pipeline, such as "pedestrian".
 * `options` may be NULL. On FV_INVALID, fv_error_message() has every problem, one a line, as
 * "file:line:column: error: what is wrong; what would work". */
FV_API FV_MUST_CHECK fv_status fv_pipeline_load_file(const char *path,
                                                     const fv_load_options *options,
                                                     fv_pipeline **pipeline);

/* The same for text, whose relative paths start from the working folder. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_load_text(const char *text,
                                                     const fv_load_options *options,
                                                     fv_pipeline **pipeline);

/* The text of the native file that does the same as an mxVision file, which is checked as by
 * fv_pipeline_load_file(). Release it with fv_free(). */
FV_API FV_MUST_CHECK fv_status fv_pipeline_import(const char *path, const fv_load_options *options,
                                                  char **text);

FV_API fv_pipeline *fv_pipeline_ref(const fv_pipeline *pipeline);
FV_API void fv_pipeline_unref(fv_pipeline *pipeline);

FV_API size_t fv_pipeline_stream_count(const fv_pipeline *pipeline);

/* NULL past the end. */
FV_API const char *fv_pipeline_stream_name(const fv_pipeline *pipeline, size_t index);

/* The plugin of a stream's step, and unless `name` is NULL the step's name. NULL past the end. The
 * source comes first, and each step after those that it reads from. */
FV_API const struct fv_plugin *fv_pipeline_step(const fv_pipeline *pipeline, size_t stream,
                                                size_t step, const char **name);

/* The names in `tensors` of a stream's `input` step. NULL past the end. */
FV_API const char *fv_pipeline_input_tensor(const fv_pipeline *pipeline, size_t stream,
                                            size_t index);

/* The graph in Graphviz's language. Release it with fv_free(). */
FV_API char *fv_pipeline_to_dot(const fv_pipeline *pipeline);

FV_END_DECLS

#endif
