/* A model's output as a feature vector. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_VECTORS_H
#define FOVEA_PLUGINS_POSTPROCESS_VECTORS_H

#include <fovea/plugin.h>

/* The output called `name`, or with NULL the first, which must have just one axis longer than 1.
 * Release `*values` with g_free(). */
FV_MUST_CHECK fv_status output_vector(const fv_inference *inference, const char *name,
                                      float **values, size_t *count);

#endif
