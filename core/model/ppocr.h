#ifndef FOVEA_MODEL_PPOCR_H
#define FOVEA_MODEL_PPOCR_H

#include "model/metadata.h"

/* The card of a PP-OCR recogniser that holds its dictionary, as RapidOCR's do; else NULL. */
char *fv_ppocr_card(const struct fv_metadata *metadata);

#endif
