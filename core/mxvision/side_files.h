/* The files beside a pipeline: postprocessors' settings and labels, and AIPP files. */
#ifndef FOVEA_MXVISION_SIDE_FILES_H
#define FOVEA_MXVISION_SIDE_FILES_H

#include "mxvision/translation.h"

/* A path from the working folder, as mxVision takes it, made good from any folder. */
const fv_value *mx_absolute(struct mx_translation *self, const fv_value *path);

/* The absolute path of the file, with `suffix` in place of its own unless that is NULL. It is
 * looked for from the working folder and the pipeline's, and by its name there and in
 * FOVEA_MODEL_PATH. */
const char *mx_locate(struct mx_translation *self, const fv_value *path, const char *suffix);

/* A text file's lines, each with its place; NULL after an error. */
const fv_value *mx_read_lines(struct mx_translation *self, const char *path, fv_place blame);

/* The element's .cfg file, under its postProcessConfigContent. */
struct mx_settings mx_read_config(struct mx_translation *self, const struct mx_element *element);

/* Puts the element's labels in a card's `output`, and gives them as a list, or NULL for none.
 * Unless `classes` is 0, there are that many. */
const fv_value *mx_read_labels(struct mx_translation *self, const struct mx_element *element,
                               size_t classes, fv_value *output);

/* aipp.c: the preprocessing that Huawei's compiler builds into an .om file. */
struct mx_aipp {
    const fv_value *origin;
    bool takes_yuv, swaps;
    enum mx_color converts_to; /* MX_YUV if it converts nothing */
    int32_t width, height;     /* of the image that it takes, or 0 */
    bool crops;
    struct mx_edit crop;
    double mean[3], std[3]; /* in the model's order */
};

bool mx_is_aipp_file(const char *path);

/* NULL after an error. */
const struct mx_aipp *mx_read_aipp(struct mx_translation *self, const char *path, fv_place blame);

#endif
