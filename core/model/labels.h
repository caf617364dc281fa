#ifndef FOVEA_MODEL_LABELS_H
#define FOVEA_MODEL_LABELS_H

#include "base/value.h"

#include <fovea/property.h>

/* The labels that a card gives: a built-in set's name, a list, or the path of a file. With
 * `symbols` they may be a dictionary for OCR, in which a line of one space is a label. */
fv_texts fv_labels_read(fv_report *report, const fv_value *value, bool symbols);

fv_texts fv_coco_labels(void);

#endif
