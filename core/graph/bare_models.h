/* Guessing the card of a bare model file for the step that reads its tensors. */
#ifndef FOVEA_GRAPH_BARE_MODELS_H
#define FOVEA_GRAPH_BARE_MODELS_H

#include "graph/registry.h"

/* `steps` are those of one stream, as it is written. */
void fv_guess_bare_models(fv_report *report, const fv_registry *registry, const GPtrArray *steps);

#endif
