/* Keeps a pipeline's outputs off its inputs and off each other. Safe from any thread. */
#ifndef FOVEA_GRAPH_FILE_GUARD_H
#define FOVEA_GRAPH_FILE_GUARD_H

#include "base/base.h"

typedef struct fv_file_guard fv_file_guard;

fv_file_guard *fv_file_guard_new(void);
void fv_file_guard_free(fv_file_guard *guard);

/* Protects a file, or the pictures in a folder or that a glob matches. `path` may be NULL. */
void fv_file_guard_protect(fv_file_guard *guard, const char *path);

/* Whether writing `path` would replace an input. If not, it is taken to be an output from now on.
 */
bool fv_file_guard_forbids(fv_file_guard *guard, const char *path);

/* Gives the owner of a path or a pattern, which is `owner` unless another came first. */
const void *fv_file_guard_claim(fv_file_guard *guard, const char *path, const void *owner);

#endif
