/* Trying cards on a model file, for Fovea's own tools. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_INSPECT_H
#define FOVEA_PRIVATE_INSPECT_H

#include <fovea/catalog.h>

FV_BEGIN_DECLS

/* An fv_guess with nothing left open. No text is NULL but `decoder` and `labels`. */
typedef struct fv_draft {
    const char *family;
    const char *step; /* that reads the model */
    fv_evidence evidence;
    const char *color, *normalization, *fit, *others;
    int32_t width, height; /* 0 if the model or `fit` decides it */
    const char *decoder, *output, *labels;
    int64_t classes;
} fv_draft;

/* A card's `input` and `output`. Release it with fv_free(). */
FV_API char *fv_draft_to_yaml(const fv_draft *draft);

/* A model file that has been loaded, and run once. */
typedef struct fv_inspection fv_inspection;

/* The catalog must outlive it. */
FV_API FV_MUST_CHECK fv_status fv_catalog_inspect(fv_catalog *catalog, const char *path,
                                                  fv_inspection **inspection);

/* What is known of a model without loading it. */
typedef struct fv_model_facts {
    bool described; /* a card, or its file's metadata, says how to feed it */
    bool has_decoder, has_labels;
} fv_model_facts;

/* As fv_catalog_inspect(), for whatever a step may name. `settings` is the YAML map of its `model`
 * and card keys. `inspection` may be NULL, and the model is then not loaded. */
FV_API FV_MUST_CHECK fv_status fv_catalog_inspect_model(fv_catalog *catalog, const char *settings,
                                                        fv_model_facts *facts,
                                                        fv_inspection **inspection);
FV_API void fv_inspection_free(fv_inspection *self);

/* The likeliest first; NULL past the end. */
FV_API const fv_draft *fv_inspection_draft(const fv_inspection *self, size_t index);

/* The input that takes the picture, as declared; NULL if there is none. */
FV_API const fv_tensor *fv_inspection_image(const fv_inspection *self);

/* The model under that card, on the CPU. It lasts as long as the inspection. */
FV_API FV_MUST_CHECK fv_status fv_inspection_model(fv_inspection *self, const fv_draft *draft,
                                                   fv_model **model);

/* The same tensors, as if `model` had made them, so that one run serves several decoders. */
FV_API const fv_inference *fv_inference_read_as(const fv_inference *inference,
                                                const fv_model *model);

FV_END_DECLS

#endif
