/* The process's model workers: one for each core and, unless a card asks for more, two for each
 * GPU, serving the requests of every stream in turn. */
#ifndef FOVEA_MODEL_BATCHER_H
#define FOVEA_MODEL_BATCHER_H

#include "data/queue.h"
#include "model/preprocess_plan.h"

struct fv_request {
    fv_session *session;
    const fv_card *card;
    const atomic_bool *cancelled;
    struct fv_preprocess_plan plan; /* a region to preprocess, or */
    const fv_tensor *inputs;        /* ready-made inputs */
    float min_score;                /* no candidate up to this will be read; negative if any may */

    /* The answer. The caller frees `error` and `run`. */
    fv_status status;
    char *error;
    fv_run *run;
    const fv_tensor *outputs; /* of the whole batch */
    size_t batch_size, batch_index;

    /* The batcher's own. */
    GList link;
    struct fv_caller *caller;
};

/* Returns once every request has its answer. They are all for one session; if that is on a GPU, so
 * must their images be. */
void fv_batcher_serve(struct fv_request *requests, size_t count);

/* Answers with FV_END, at once or nearly, the requests whose `cancelled` has turned true. */
void fv_batcher_notice_cancellation(void);

#endif
