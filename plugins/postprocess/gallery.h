/* A folder of pictures of known people or things, as embeddings. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_GALLERY_H
#define FOVEA_PLUGINS_POSTPROCESS_GALLERY_H

#include <fovea/embedding.h>
#include <fovea/plugin.h>

struct gallery;

/* A picture in the folder goes by its name, less the extension; one in a subfolder, by that
 * subfolder's. `output` names the model's output, or is NULL for the first. */
FV_MUST_CHECK fv_status gallery_load(fv_node *node, const char *folder, fv_model *model,
                                     const char *output, struct gallery **gallery);
void gallery_free(struct gallery *gallery);

/* The name of the most similar picture; NULL if the embedding is of another length. */
const char *gallery_nearest(const struct gallery *gallery, const fv_embedding *embedding,
                            float *similarity);

#endif
