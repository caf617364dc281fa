/* The files that `decode` reads, and those that it leaves out. */
#ifndef FOVEA_SOURCE_FILES_H
#define FOVEA_SOURCE_FILES_H

#include <fovea/source.h>

enum {
    MAX_PICTURE_BYTES = 1 << 30,
};

/* Adds to `node`, in order, the pictures that `path` stands for, or if it has none its videos; and
 * nothing if it is one video. Tells what it leaves out. Fails if it stands for nothing. */
FV_MUST_CHECK fv_status files_find(fv_node *node, const char *path);

#endif
