/* Finding a card's weights, and downloading them if need be. */
#ifndef FOVEA_MODEL_STORE_H
#define FOVEA_MODEL_STORE_H

#include "model/card.h"

#include <stdatomic.h>

/* The path of the card's model file if it is on this machine, else NULL. */
char *fv_store_find(const fv_card *card);

/* The second file, in which the card's engine finds the weights of the model at `path`; or NULL. */
char *fv_store_weights_file(const fv_card *card, const char *path);

/* FV_OK if the model file is here or can be downloaded; else fails with what the user must do. */
FV_MUST_CHECK fv_status fv_store_check(const fv_card *card);

/* Gives the path of the model file or, if that must be converted and is not here yet, of the file
 * to convert. Downloads it if need be; FV_END if `cancelled`, which may be NULL, turns true. */
FV_MUST_CHECK fv_status fv_store_fetch(const fv_card *card, const atomic_bool *cancelled,
                                       char **path);

#endif
