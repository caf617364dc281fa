/* Reading the small text files that configure Fovea. */
#ifndef FOVEA_BASE_DOCUMENT_H
#define FOVEA_BASE_DOCUMENT_H

#include "base/value.h"

#define FV_MAX_FILE_BYTES (1 << 20)

/* The file as UTF-8 with no byte order mark, in the report's arena; or NULL, reported at
 * `blame`. */
const char *fv_read_small_text(fv_report *report, const char *path, fv_place blame);

/* The one document in `bytes`, or NULL if it has errors that leave it unreadable. The file name and
 * folder of its values are those of `origin`. */
const fv_value *fv_document_parse(fv_report *report, const char *bytes, size_t size,
                                  const fv_value *origin);

const fv_value *fv_document_load(fv_report *report, const char *path, fv_place blame);

#endif
