/* Inspecting and editing pipelines, for Fovea's own tools. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_GRAPH_H
#define FOVEA_PRIVATE_GRAPH_H

#include <fovea/pipeline.h>
#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* Valid as long as the pipeline. */
typedef struct fv_step_info {
    const char *name;
    const fv_plugin *plugin;
    size_t position; /* in its stream as the file has it, disabled steps included */
    uint32_t flags;  /* its plugin's, with FV_SINK if it sends things out in any way */
    fv_merge merge;
    const char *input_property; /* of a source: the one that says what to read, or NULL */
    const char *output_path;    /* the first that it writes to, "-" included, or NULL */
} fv_step_info;

/* Counts steps as fv_pipeline_step() does. False past the end. */
FV_API bool fv_pipeline_step_info(const fv_pipeline *pipeline, size_t stream, size_t step,
                                  fv_step_info *info);

/* A value for one key of one step, over what the file and the settings give. */
typedef struct fv_step_edit {
    const char *stream;
    size_t position;
    const char *key;   /* a property, or one of core's, such as "enabled" */
    const char *value; /* plain text, in which nothing is filled in; "" unsets the key */
} fv_step_edit;

/* fv_pipeline_load_file(), with edits that are checked as the file's own values are. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_load_edited(const char *path,
                                                       const fv_load_options *options,
                                                       const fv_step_edit *edits, size_t edit_count,
                                                       fv_pipeline **pipeline);

/* Whether a step writes to the path "-". */
FV_API bool fv_pipeline_uses_stdout(const fv_pipeline *pipeline);

/* One stream as a JSON object, or NULL past the end. Each of its `steps` has `name`, `plugin`,
 * `from` (indices) and `properties`; each of the `params` that an untrusted setting may fill has
 * `name`, `takes`, `help` and `required`. Release it with fv_free(). */
FV_API char *fv_pipeline_stream_to_json(const fv_pipeline *pipeline, size_t stream);

/* For streams that were loaded apart and are to run side by side: FV_INVALID if one of them writes
 * to a path that the other reads or writes. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_check_conflicts(const fv_pipeline *pipeline,
                                                           size_t stream, const fv_pipeline *other,
                                                           size_t other_stream);

FV_END_DECLS

#endif
