#include "sink/whole_file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>

fv_status whole_file_save(const char *path, const void *bytes, size_t size)
{
    g_autofree char *unfinished = g_strconcat(path, ".part", NULL);
    FILE *file = fopen(unfinished, "we");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) == 0 && written && rename(unfinished, path) == 0)
        return FV_OK;
    const fv_status status = fv_fail(FV_FAILED, "can't write %s: %s", path, g_strerror(errno));
    remove(unfinished);
    return status;
}
