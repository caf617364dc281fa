/* Telling pictures from videos, and finding those in a folder or a glob. */
#ifndef FOVEA_COMMON_PICTURES_H
#define FOVEA_COMMON_PICTURES_H

#include <fovea/base.h>

#include <glib.h>

/* Fill `paths`, with numbers in their order: with the entries of a folder or the matches of a glob,
 * and with just the pictures among those. */
FV_MUST_CHECK fv_status paths_list(const char *path, GPtrArray *paths);
FV_MUST_CHECK fv_status pictures_find(const char *path, GPtrArray *paths);

/* Of a file among others; and of one that is named alone, where its content counts for more. */
bool is_picture(const char *path);
bool is_lone_picture(const char *path);

/* Whether its extension is that of a format of which only one picture is read. */
bool named_as_one_picture(const char *path);

#endif
