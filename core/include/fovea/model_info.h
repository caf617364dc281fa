/* What a step that reads a model's outputs may need to know of its card and its file. */
#ifndef FOVEA_MODEL_INFO_H
#define FOVEA_MODEL_INFO_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

/* How its card feeds it: an element is (level - mean) / std, in the order of the channels. Returns
 * FV_RGB, FV_BGR or FV_GRAY8. */
FV_API fv_format fv_model_normalization(const fv_model *model, double mean[3], double std[3]);

/* An entry of the metadata in its file, which is read at each call; NULL if there is none. Release
 * it with fv_free(). */
FV_API char *fv_model_read_metadata(const fv_model *model, const char *key);

FV_END_DECLS

#endif
