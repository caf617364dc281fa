/* An output file that stays open while a stream runs, and that no other run can write meanwhile. */
#ifndef FOVEA_SINK_LOCKED_FILE_H
#define FOVEA_SINK_LOCKED_FILE_H

#include <fovea/plugin.h>

#include <sys/stat.h>

/* Starts zeroed, and can be opened again once it is closed. */
struct locked_file {
    char *path; /* NULL while it is closed */
    int descriptor;
    bool is_plain;     /* not standard output, a pipe or a device */
    struct stat about; /* as it was last seen */
};

/* Every write goes to its end. `path` may be "-". FV_INVALID if another run has the file. */
FV_MUST_CHECK fv_status locked_file_open(struct locked_file *self, const char *path, bool replace);

/* All of the bytes, or in a plain file none. FV_END if the step stops while a reader has paused. */
FV_MUST_CHECK fv_status locked_file_write(struct locked_file *self, const fv_node *node,
                                          const void *bytes, size_t size);

/* Sets room aside on the disk for so many more bytes, if the file system can. */
FV_MUST_CHECK fv_status locked_file_reserve(const struct locked_file *self, size_t size);

/* Whether it has been renamed or deleted; and whether that, or cut short, as log rotation does. */
bool locked_file_was_moved(struct locked_file *self);
bool locked_file_was_rotated(struct locked_file *self);

/* Both close it. The second fails if a file job's output has been deleted, with its results. */
fv_status locked_file_close(struct locked_file *self);
fv_status locked_file_finish(struct locked_file *self, const fv_node *node);

/* Whether `path` still leads to the open file, which `about` then describes. */
bool is_open_at(int descriptor, const char *path, struct stat *about);

#endif
