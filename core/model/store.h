/* Finding a card's weights, and downloading them if need be. */
#ifndef FOVEA_MODEL_STORE_H
#define FOVEA_MODEL_STORE_H

#include "model/card.h"

#include <stdatomic.h>

/* The path of the card's ONNX file if it is on this machine, else NULL. */
char *fv_store_find(const fv_card *card);

/* FV_OK if the ONNX file is here or can be downloaded; else fails with what the user must do. */
FV_MUST_CHECK fv_status fv_store_check(const fv_card *card);

/* Gives the path of the ONNX file or, if that must be converted and is not here yet, of the file
 * to convert. Downloads it if need be; FV_END if `cancelled`, which may be NULL, turns true. */
FV_MUST_CHECK fv_status fv_store_fetch(const fv_card *card, const atomic_bool *cancelled,
                                       char **path);

#endif
