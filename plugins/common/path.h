#ifndef FOVEA_COMMON_PATH_H
#define FOVEA_COMMON_PATH_H

#include <fovea/plugin.h>

#include <glib.h>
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

/* For a `check`, of text that users may take for an output's path. It may be NULL. */
static inline fv_status refuse_fields(fv_node *node, const char *property, const char *text)
{
    if (text && strstr(text, "{stream}"))
        return fv_node_reject(node, property, "there is no field {stream}; write ${stream}");
    if (text && fv_output_path_varies(text))
        return fv_node_reject(node, property,
                              "{event}, {frame}, {stem} and {utc} are filled in only in the paths "
                              "of files; leave them out");
    return FV_OK;
}

#endif
