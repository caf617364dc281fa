/* The symbols of a CTC model: its dictionary, laid over its classes. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_ALPHABET_H
#define FOVEA_PLUGINS_POSTPROCESS_ALPHABET_H

#include <fovea/plugin.h>

#include <glib.h>

struct alphabet {
    const fv_model *model;
    int64_t classes;    /* 0 if the model gives class numbers, which do not tell */
    GPtrArray *symbols; /* by class; empty if there is no dictionary */
    GArray *allowed;    /* the int32_t classes that may be read, the blank first; NULL for all */
};

/* The dictionary is the card's labels, or else the `character` entry of the model's metadata. It
 * may leave out the blank, or the blank and a last class for the space. `allowed` may be NULL. */
FV_MUST_CHECK fv_status alphabet_new(const fv_model *model, int64_t classes, int32_t blank,
                                     const char *allowed, struct alphabet **alphabet);
void alphabet_free(void *alphabet);

/* A class with no symbol goes by its number. */
void alphabet_append(const struct alphabet *alphabet, int32_t class_id, GString *text);

#endif
