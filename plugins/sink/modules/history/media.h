/* Snapshots and clips, as media/DAY/UUID.EXTENSION in the data folder. A name that comes from the
 * database is not trusted: only one of that form is used, and no link is followed. */
#ifndef FOVEA_HISTORY_MEDIA_H
#define FOVEA_HISTORY_MEDIA_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Makes its folders. NULL, with errno set, if it cannot. */
char *media_new_path(const char *folder, const char *extension);

/* The "DAY/UUID.EXTENSION" at the end of such a path. */
const char *media_name_of(const char *path);

/* A descriptor to read from; -1 unless it is a plain file. */
int media_open(const char *folder, const char *name, struct stat *about);

/* False unless it is a plain file. */
bool media_examine(const char *folder, const char *name, struct stat *about);

/* Unless it has another size, and so is not what was written. */
void media_delete(const char *folder, const char *name, int64_t bytes);

#endif
