/* Telling pictures from videos, and finding those in a folder or a glob. */
#ifndef FOVEA_COMMON_PICTURES_H
#define FOVEA_COMMON_PICTURES_H

#include <fovea/base.h>

#include <glib.h>

/* Fills `paths`, in order, with the pictures that `path` stands for; with none if it is a video.
 * Fails if it stands for nothing. */
FV_MUST_CHECK fv_status pictures_find(const char *path, GPtrArray *paths);

#endif
