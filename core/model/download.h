#ifndef FOVEA_MODEL_DOWNLOAD_H
#define FOVEA_MODEL_DOWNLOAD_H

#include "base/base.h"

#include <stdatomic.h>

/* Makes `path` appear, whole and with that checksum, or not at all. FV_END if `cancelled`, which
 * may be NULL, turns true. */
FV_MUST_CHECK fv_status fv_download(const char *url, const char *sha256, const char *path,
                                    const atomic_bool *cancelled);

#endif
