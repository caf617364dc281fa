#ifndef FOVEA_MODEL_ULTRALYTICS_H
#define FOVEA_MODEL_ULTRALYTICS_H

#include "base/base.h"

/* A card's `input` and `output`, as YAML, from the metadata that Ultralytics' exporters put in a
 * model file, as one of `engines` reads it; NULL if it has none. */
char *fv_ultralytics_card(const GPtrArray *engines, const char *path);

#endif
