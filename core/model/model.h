/* A model as one step holds it: a card, and a share in a session. */
#ifndef FOVEA_MODEL_MODEL_H
#define FOVEA_MODEL_MODEL_H

#include "model/card.h"

#include <fovea/device.h>

/* Keeps `arena`, in which the card lives. */
fv_model *fv_model_new(const fv_card *card, fv_arena *arena);
void fv_model_unref(fv_model *model);

const fv_card *fv_model_card(const fv_model *model);

/* NULL until it is loaded. */
const fv_signature *fv_model_signature(const fv_model *model);

/* What fv_inference_has_probabilities() has decided: a byte for each output. */
struct fv_output_kinds {
    GMutex lock;
    GArray *kinds;
};
struct fv_output_kinds *fv_model_output_kinds(const fv_model *model);

/* Finds or downloads the weights, and loads them for the GPU of `queue` or, with NULL, for the CPU.
 * FV_END if interrupted. */
FV_MUST_CHECK fv_status fv_model_load(fv_model *model, fv_queue *queue);

/* Once it is loaded: a GPU's number, or FV_CPU. */
int32_t fv_model_device(const fv_model *model);

/* Says that no candidate up to this score will be read. By default it is negative. */
void fv_model_set_min_score(fv_model *model, float min_score);

/* From any thread: ends the download or the runs under way, and refuses later ones. */
void fv_model_interrupt(fv_model *model);

#endif
