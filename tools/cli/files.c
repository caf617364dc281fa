/* The files that the command itself reads and writes. */
#include "cli.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

fv_status read_text_file(const char *path, size_t most_bytes, char **text)
{
    struct stat status;
    if (stat(path, &status) == 0 &&
        (S_ISCHR(status.st_mode) || (size_t)status.st_size > most_bytes))
        return fv_fail(FV_INVALID, "%s is past the limit of %zu MiB for such a file", path,
                       most_bytes >> 20);
    g_autofree char *bytes = NULL;
    size_t size;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &bytes, &size, &error))
        return fv_fail(FV_INVALID, "%s", error->message);
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff")) {
        g_autofree char *wide = bytes;
        bytes = g_convert(wide, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
    }
    if (!bytes || !g_utf8_validate_len(bytes, size, NULL))
        return fv_fail(FV_INVALID, "%s is not text in UTF-8; save it as that", path);

    char *to = bytes;
    for (const char *at = bytes + 3 * g_str_has_prefix(bytes, "\xef\xbb\xbf"); *at; at++) {
        if (at[0] != '\r' || at[1] != '\n')
            *to++ = *at == '\r' ? '\n' : *at;
    }
    *to = '\0';
    *text = g_steal_pointer(&bytes);
    return FV_OK;
}

static bool starts_with(const char *path, const char *signature)
{
    const size_t length = strlen(signature);
    g_autofree char *head = g_malloc0(length + 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    const bool same = fread(head, 1, length, file) == length && strcmp(head, signature) == 0;
    fclose(file);
    return same;
}

fv_status claim_output_file(const char *path, const char *signature)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return fv_fail(FV_INVALID, "%s is a folder; give a file's name", path);
    if (exists && S_ISREG(status.st_mode) && status.st_size > 0 && !starts_with(path, signature))
        return fv_fail(FV_INVALID,
                       "%s holds something else, which would be lost; give another name", path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_INVALID, "cannot make the folder %s: %s", folder, g_strerror(errno));
    return FV_OK;
}

fv_status write_whole_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !written)
        return fv_fail(FV_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    return FV_OK;
}
