/* The line that a live stream's step keeps for its next start. docs/formats.md has more. */
#ifndef FOVEA_JOB_STATE_FILE_H
#define FOVEA_JOB_STATE_FILE_H

#include "graph/node.h"

/* Open, and locked against other runs. Safe from any thread. */
typedef struct fv_state_file fv_state_file;

/* A spool is not kept beside the outputs, since it is for when those fail. `key` stands
 * in for the camera, unless it is NULL. */
fv_state_file *fv_state_file_new(const fv_node *node, const char *key, bool is_spool);
void fv_state_file_free(fv_state_file *self);

/* Failures go to the log: a stream is better off without its state than not running. */
char *fv_state_file_read(fv_state_file *self);
bool fv_state_file_write(fv_state_file *self, const char *line);

/* For a step that has stopped for good: deletes the folders at its fv_node_state_prefix(). */
void fv_node_delete_folders(const fv_node *node);

#endif
