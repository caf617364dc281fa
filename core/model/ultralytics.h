#ifndef FOVEA_MODEL_ULTRALYTICS_H
#define FOVEA_MODEL_ULTRALYTICS_H

#include "model/metadata.h"

/* A card's `input` and `output`, as YAML, from the metadata that Ultralytics' exporters put in a
 * model file; NULL if it has none. */
char *fv_ultralytics_card(const struct fv_metadata *said);

#endif
