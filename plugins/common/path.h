#ifndef FOVEA_COMMON_PATH_H
#define FOVEA_COMMON_PATH_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Whether the path ends in one of the extensions, which have no dot, in either case. */
#define PATH_ENDS_IN(path, ...) path_ends_in(path, (const char *const[]){__VA_ARGS__, NULL})

static inline bool path_ends_in(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++) {
        if (g_ascii_strcasecmp(dot + 1, *extensions) == 0)
            return true;
    }
    return false;
}

#endif
