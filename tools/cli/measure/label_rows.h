/* The rows of a picture's text file of labels, as YOLO and DOTA have them. */
#ifndef FOVEA_CLI_MEASURE_LABEL_ROWS_H
#define FOVEA_CLI_MEASURE_LABEL_ROWS_H

#include "measure/dataset.h"

struct row_form {
    guint keypoints, numbers_each; /* after the box, as in the set's `kpt_shape` */
    bool dota;                     /* corners in pixels, a name, and whether it is difficult */
    enum outline_kind wanted;
};

/* For a set with no `kpt_shape`: fills in what the first rows of these files look like. */
void label_rows_guess_form(const GPtrArray *files, struct row_form *form);

/* Whether the file starts with a row, as a list of names or of pictures does not. */
bool label_rows_are_in(const char *path);

/* Adds them to the set's latest picture. */
fv_status label_rows_read(dataset_t *dataset, const char *path, struct row_form form);

#endif
