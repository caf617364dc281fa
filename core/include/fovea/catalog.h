/* What this installation offers: plugins, decoders, engines, models and the libraries under them.
 */
#ifndef FOVEA_CATALOG_H
#define FOVEA_CATALOG_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

typedef struct fv_catalog fv_catalog;

typedef enum fv_model_state {
    FV_MODEL_READY = 0,
    FV_MODEL_DOWNLOADABLE = 1,
    FV_MODEL_UNAVAILABLE = 2,
} fv_model_state;

typedef struct fv_model_info {
    const char *name, *about, *license; /* the last two may be NULL */
    const char *card;                   /* the card's path */
    fv_model_state state;
    const char *detail; /* the weights' path if ready; what to do if unavailable; else NULL */
} fv_model_info;

typedef struct fv_diagnosis {
    const char *name;
    bool working;
    bool required;      /* most pipelines fail without it */
    const char *detail; /* its version, or why it is unavailable */
} fv_diagnosis;

/* Libraries that fail to load are logged as warnings. One thread uses a catalog at a time. */
FV_API fv_catalog *fv_catalog_new(void);
FV_API void fv_catalog_free(fv_catalog *catalog);

/* A catalog of the plugins and decoders of one library alone. */
FV_API FV_MUST_CHECK fv_status fv_catalog_of_library(const char *path, fv_catalog **catalog);

/* Each returns NULL past the end. */
FV_API const fv_plugin *fv_catalog_plugin(fv_catalog *catalog, size_t index);
FV_API const fv_decoder *fv_catalog_decoder(fv_catalog *catalog, size_t index);
FV_API const fv_engine *fv_catalog_engine(fv_catalog *catalog, size_t index);
FV_API const fv_model_info *fv_catalog_model(fv_catalog *catalog, size_t index);
FV_API const fv_diagnosis *fv_catalog_diagnosis(fv_catalog *catalog, size_t index);

/* The same for the check that `device: auto` goes by, which it runs afresh on every GPU. */
FV_API const fv_diagnosis *fv_catalog_gpu_test(fv_catalog *catalog, size_t index);

/* FV_INVALID, with a suggestion, if there is none of that name. */
FV_API FV_MUST_CHECK fv_status fv_catalog_find_plugin(fv_catalog *catalog, const char *name,
                                                      const fv_plugin **plugin);

/* Downloads a card's weights unless they are here, and gives their path: that of the model or,
 * until that has been built, of the file to build it from. Release `*path` with fv_free(). */
FV_API FV_MUST_CHECK fv_status fv_catalog_fetch_model(fv_catalog *catalog, const char *model,
                                                      char **path);

FV_END_DECLS

#endif
