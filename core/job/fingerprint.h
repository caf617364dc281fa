/* Which steps can do their work again, and what that work depends on. */
#ifndef FOVEA_JOB_FINGERPRINT_H
#define FOVEA_JOB_FINGERPRINT_H

#include "graph/outputs.h"

#include <jansson.h>

/* FV_INVALID, naming the step, unless a second run would only replace what the first has written.
 * `action` completes "cannot be". */
FV_MUST_CHECK fv_status fv_graph_check_repeatable(const fv_graph *graph, const char *action,
                                                  bool allow_stdout);

/* The first step that would have to see the stream's earlier packets again, or NULL. */
const fv_step *fv_graph_find_memory(const fv_graph *graph, bool on_pictures);

/* Whether finished frames can be shown to such steps again, past the writers that have their
 * results. */
bool fv_graph_can_replay(const fv_graph *graph);

/* The stamps of the libraries that its plugins are in, as a list. */
json_t *fv_graph_stamp_code(const fv_graph *graph);

/* A file's size and time of change, as text. */
char *fv_stamp_file(const char *path);

/* A map of text, with all that decides a stream's results but the files that its source finds.
 * `digests` holds the checksums of files by path, so that each is read once. */
FV_MUST_CHECK fv_status fv_graph_fingerprint(const fv_graph *graph, GHashTable *digests,
                                             json_t **fingerprint);

/* Whether a resumed job finds the step's earlier results in its files. */
bool fv_step_keeps_results(const fv_step *step);

/* Whether a graph that is not repeatable can still carry on in its files, while its other outputs
 * get every frame again. */
bool fv_graph_can_resend(const fv_graph *graph);

#endif
