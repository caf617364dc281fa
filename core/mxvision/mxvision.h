/* mxVision's pipeline files, as the values that a native file would have given. */
#ifndef FOVEA_MXVISION_MXVISION_H
#define FOVEA_MXVISION_MXVISION_H

#include "base/value.h"

#include <fovea/pipeline.h>

/* `root` may be NULL. */
bool fv_mxvision_recognise(const fv_value *root);

/* The values keep their places in the user's files. NULL after an error. Unless `notes` is
 * NULL, it gets what fv_pipeline_dialect_notes() gives, in the report's arena. */
const fv_value *fv_mxvision_translate(fv_report *report, const fv_value *root,
                                      const fv_load_options *options, const char **notes);

/* A translation as the text of a file. `partial` says that it was made without side files. */
char *fv_mxvision_print(const fv_value *translated, bool partial);

#endif
