/* Telling a login that FFmpeg can't make from a wrong password. */
#ifndef FOVEA_SOURCE_DIGEST_H
#define FOVEA_SOURCE_DIGEST_H

#include "source/options.h"

/* Asks the server once more, with no login. Whether it wants a digest by SHA-256 or SHA-512. */
bool digest_is_unsupported(fv_node *node, const struct video_options *options);

#endif
