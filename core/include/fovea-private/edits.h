/* Changing a stream's steps, in its pipeline and while it runs, for the server. Not installed, and
 * free to change. */
#ifndef FOVEA_PRIVATE_EDITS_H
#define FOVEA_PRIVATE_EDITS_H

#include <fovea-private/graph.h>
#include <fovea/fovea.h>

FV_BEGIN_DECLS

/* A change to one of the file's steps, or a new step. */
typedef struct fv_step_patch {
    const char *name, *plugin;
    size_t position; /* as in fv_step_info: of the step, or of the one that a new step follows */
    bool is_new;     /* all that read that step read this one; several keep their order */
    bool removed;    /* a `when` may then wait for an event that never comes */
    bool yields;     /* its values for keys that are fixed are left out, and are no error */
    const char *new_name; /* or NULL; other steps then use it, and a swap still knows the step */
    const char *values;   /* a JSON object, in which nothing is filled in; or NULL */
} fv_step_patch;

typedef struct fv_patch {
    const fv_step_patch *steps;
    size_t count;
    bool owns_outputs; /* the files that an untrusted stream name leads to are that stream's own */
} fv_patch;

/* fv_pipeline_load_file() of the one stream that the options name. A patch cannot change what their
 * `settings` fix; whether it is otherwise allowed is for the caller to judge. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_load_patched(const char *path,
                                                        const fv_load_options *options,
                                                        const fv_patch *patch,
                                                        fv_pipeline **pipeline);

/* A plugin's properties as a JSON array, less those that name files, models or secrets. Each has
 * `name`, `type`, `takes` and `required`, and may have `help`, `default`, `min`, `max`,
 * `min_count`, `max_count` and `choices`. Release it with fv_free(). */
FV_API char *fv_plugin_properties_to_json(const fv_plugin *plugin);

/* A step as a JSON object: its `properties` as above, with a `value` each; the keys that it is
 * `given`, and those that `settings` have `fixed`; the indices that it reads `from`; and whether it
 * has a `when`. NULL past the end. */
FV_API char *fv_pipeline_step_to_json(const fv_pipeline *pipeline, size_t stream, size_t step);

/* The URL with *** for each secret in it. Release it with fv_free(). */
FV_API char *fv_url_hide_secrets(const char *url);

/* Whether the two streams have the same steps, with the same settings. */
FV_API bool fv_pipeline_same_stream(const fv_pipeline *pipeline, size_t stream,
                                    const fv_pipeline *other, size_t other_stream);

/* Gives the running stream of that name these steps, between two frames. Steps that keep their name
 * and settings keep their state, as do those that can `reconfigure`. The others end as they would
 * with the stream, and their last events go on with the next frame. `swapped` is called on the
 * stream's thread, while no frame is in flight.
 *
 * FV_END if it takes a restart: the stream is not running, or its source, its `output` or a step
 * that hides things would change. FV_FAILED if a new step does not start, and FV_TIMEOUT if the
 * stream does not pause in time. With any of these, it goes on as it was. */
FV_API FV_MUST_CHECK fv_status fv_manager_swap_steps(fv_manager *manager,
                                                     const fv_pipeline *pipeline, size_t stream,
                                                     double timeout, void (*swapped)(void *user),
                                                     void *user);

/* Puts that stream, not yet started, in the place of the one of its name, which has ended. Unless
 * that read a file, `*goes_on` is set and the steps keep their totals. One that `has_worked` as it
 * is restarts after a fault even before its first frame. */
FV_API FV_MUST_CHECK fv_status fv_manager_renew(fv_manager *manager, const fv_pipeline *pipeline,
                                                size_t stream, bool has_worked, bool *goes_on);

/* Before the stream is drained: lets its steps take back what they have announced. */
FV_API void fv_manager_mark_removed(fv_manager *manager, const char *stream);

FV_END_DECLS

#endif
