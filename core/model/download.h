#ifndef FOVEA_MODEL_DOWNLOAD_H
#define FOVEA_MODEL_DOWNLOAD_H

#include <fovea-private/download.h>

#include <stdatomic.h>

/* fv_download(), which gives FV_END if `cancelled`, which may be NULL, turns true. */
FV_MUST_CHECK fv_status fv_download_until(const char *url, const char *sha256, const char *path,
                                          const atomic_bool *cancelled);

#endif
