/* A model that an engine has loaded, shared by every stream that names it. */
#ifndef FOVEA_MODEL_SESSION_H
#define FOVEA_MODEL_SESSION_H

#include "base/base.h"

#include <fovea/engine.h>
#include <fovea/model.h>

#define FV_MAX_GPU_WORKERS 8

typedef struct fv_session fv_session;

/* Fills in the options' `cache` and `gpu` itself. A model that the GPU can't run is loaded for the
 * CPU, with a notice, unless the options name a provider. */
FV_MUST_CHECK fv_status fv_session_acquire(const fv_engine *engine, const char *path,
                                           fv_engine_options options, fv_session **session);
void fv_session_release(fv_session *session);
const fv_signature *fv_session_signature(const fv_session *session);

/* Where it runs, which is FV_CPU if the engine could not use the GPU that was asked for. */
int32_t fv_session_device(const fv_session *session);

/* One run, and then its outputs. It must not outlive its session. */
typedef struct fv_run fv_run;

FV_MUST_CHECK fv_status fv_run_new(fv_session *session, fv_run **run);
fv_run *fv_run_ref(fv_run *run);
void fv_run_unref(fv_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_run, fv_run_unref)

/* For a session on a GPU, before fv_run_execute(), on the thread of that `worker`. The rest is as
 * in fv_instances_choose(). */
FV_MUST_CHECK fv_status fv_run_assign(fv_run *run, int32_t worker, const fv_tensor *inputs,
                                      fv_tensor *image, bool recurs);

/* Runs with one named tensor for each input. `*outputs` are in the signature's order, and may be on
 * the GPU. The caller may shorten their first axis. */
FV_MUST_CHECK fv_status fv_run_execute(fv_run *run, const fv_tensor *inputs, fv_tensor **outputs);

/* Then brings them to the host, where they last as long as the run. `scores` is NULL, or as in
 * fv_read_back(). */
FV_MUST_CHECK fv_status fv_run_collect(fv_run *run, const fv_score_layout *scores, float min_score);

/* How many bytes of them came from a GPU. */
size_t fv_run_downloaded(const fv_run *run);

/* From another thread: makes fv_run_execute() fail soon. */
void fv_run_abort(fv_run *run);

#endif
