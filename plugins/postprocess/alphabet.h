/* The symbols of a CTC model: its dictionary, laid over its classes. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_ALPHABET_H
#define FOVEA_PLUGINS_POSTPROCESS_ALPHABET_H

#include <fovea/plugin.h>

#include <glib.h>

struct alphabet {
    const fv_model *model;
    int64_t classes; /* 0 if the model gives class numbers, which do not tell */
    int32_t blank;
    GPtrArray *symbols; /* by class; empty if there is no dictionary */
    GArray *allowed;    /* the int32_t classes that may be read, in order; NULL for all */
};

/* The dictionary is the card's labels, or else the `character` entry of the model's metadata. It
 * may leave out the blank, or the blank and a last class for the space. `allowed` may be NULL. */
FV_MUST_CHECK fv_status alphabet_new(const fv_model *model, int64_t classes, int32_t blank,
                                     const char *allowed, struct alphabet **alphabet);
void alphabet_free(void *alphabet);

/* The class to read where the model's best is `best`: itself, if it is allowed. A letter or digit
 * that is not gives way to the best that is, or to the blank; anything else, such as the badge on a
 * number plate, to -1. `scores` may be NULL. */
int32_t alphabet_restrict(const struct alphabet *alphabet, int32_t best, const float *scores);

/* A class with no symbol goes by its number. */
void alphabet_append(const struct alphabet *alphabet, int32_t class_id, GString *text);

#endif
