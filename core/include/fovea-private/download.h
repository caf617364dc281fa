/* Downloads, for core and for Fovea's own tools. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_DOWNLOAD_H
#define FOVEA_PRIVATE_DOWNLOAD_H

#include <fovea/base.h>

#include <stdatomic.h>

/* Makes `path` appear, whole and with that checksum, or not at all. FV_END if `cancelled` turns
 * true. Both may be NULL, but without a checksum nothing is kept for a later call to resume. */
FV_API FV_MUST_CHECK fv_status fv_download(const char *url, const char *sha256, const char *path,
                                           const atomic_bool *cancelled);

#endif
