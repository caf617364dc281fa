/* Writing cards. */
#ifndef FOVEA_MODEL_DRAFT_H
#define FOVEA_MODEL_DRAFT_H

#include "base/base.h"

#include <fovea-private/inspect.h>

/* Any bytes as a string of YAML. */
void fv_append_quoted(GString *text, const char *raw);

#endif
