/* Downloads, for Fovea's own tools. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_DOWNLOAD_H
#define FOVEA_PRIVATE_DOWNLOAD_H

#include <fovea/base.h>

FV_BEGIN_DECLS

/* Makes `path` appear, whole and with that checksum, or not at all. `sha256` may be NULL, but then
 * nothing is kept for a later call to resume. */
FV_API FV_MUST_CHECK fv_status fv_download(const char *url, const char *sha256, const char *path);

FV_END_DECLS

#endif
