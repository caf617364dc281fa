/* Pictures with the text that is truly in them. */
#ifndef FOVEA_CLI_MEASURE_TEXT_DATASET_H
#define FOVEA_CLI_MEASURE_TEXT_DATASET_H

#include "measure/dataset.h"
#include "measure/text_labels.h"

/* Fills `paths`, and `truths` with an array of `struct word` for each. `path` is a file of rows, or
 * a folder with one, or with ICDAR's file for each picture. */
fv_status text_dataset_load(const char *path, const struct dataset_options *options,
                            GPtrArray *paths, GPtrArray *truths);

#endif
