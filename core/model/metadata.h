/* What a model file says of itself. */
#ifndef FOVEA_MODEL_METADATA_H
#define FOVEA_MODEL_METADATA_H

#include "base/base.h"

struct fv_metadata {
    GHashTable *entries;    /* texts by their keys */
    int64_t output_columns; /* the length of the first output's last axis; 0 if that is dynamic */
};

/* As those of `engines` that read the file give it, without loading the model. */
struct fv_metadata fv_metadata_read(const GPtrArray *engines, const char *path);

#endif
