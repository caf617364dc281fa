/* The folder in which a server keeps its history and its saved cameras. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 8,
};

/* 0 or an errno. The lock is on the folder itself, so a full disk can give it, and it lasts as long
 * as the process. */
static int take_folder(const char *path)
{
    if (g_mkdir_with_parents(path, 0700) != 0)
        return errno;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return 0;
    close(folder);
    return EWOULDBLOCK;
}

static int remove_entry(const char *path, const struct stat *about G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place)
{
    if (place->level > 0)
        remove(path);
    return 0;
}

void data_folder_empty(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int take_named(const char *name, char **path)
{
    g_free(*path);
    *path = g_build_filename(g_get_user_state_dir(), "fovea", "serve", name, NULL);
    return take_folder(*path);
}

/* A server is known by its port, so that it keeps its history when --host changes. */
static int take_default(const char *host, int port, char **path)
{
    int error = EWOULDBLOCK;
    for (int number = 1; port == 0 && error == EWOULDBLOCK; number++) {
        g_autofree char *name = g_strdup_printf("temporary-%d", number);
        error = take_named(name, path);
        if (!error)
            data_folder_empty(*path);
    }
    if (port == 0)
        return error;
    g_autofree char *by_port = g_strdup_printf("%d", port);
    error = take_named(by_port, path);
    if (error != EWOULDBLOCK)
        return error;
    g_autofree char *by_address = g_strdup_printf("%d-%s", port, host ? host : "127.0.0.1");
    return take_named(g_strdelimit(by_address, "/", '_'), path);
}

fv_status data_folder_take(const char *host, int port, char **path)
{
    g_autofree char *given = g_steal_pointer(path);
    if (given && !*given)
        return fv_fail(FV_INVALID, "--data: error: it is empty; give a folder");
    *path = given ? g_canonicalize_filename(given, NULL) : NULL;
    const int error = given ? take_folder(*path) : take_default(host, port, path);
    if (error == EWOULDBLOCK)
        return fv_fail(FV_FAILED,
                       "error: another server is using the data folder %s; stop it, or choose "
                       "another with --data",
                       *path);
    if (error && given && error != ENOSPC && error != EDQUOT)
        return fv_fail(FV_INVALID, "--data: error: cannot use %s as a folder: %s", *path,
                       g_strerror(error));
    /* The cameras can run without it. */
    if (error)
        fv_log(FV_LOG_WARNING, "cannot make the data folder %s: %s; choose another with --data",
               *path, g_strerror(error));
    return FV_OK;
}
