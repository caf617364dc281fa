/* The cards of models whose exporters describe them in their metadata. */
#ifndef FOVEA_MODEL_OWN_CARD_H
#define FOVEA_MODEL_OWN_CARD_H

#include "base/base.h"

/* A card's `input` and `output`, as YAML; NULL if the file does not say enough. */
char *fv_own_card(const GPtrArray *engines, const char *path);

#endif
