/* A data folder's store: the queue of additions, and the thread that writes and prunes. */
#ifndef FOVEA_HISTORY_STORE_H
#define FOVEA_HISTORY_STORE_H

#include "additions.h"

/* See fv_history_calls. */
fv_history *store_open(const fv_history_options *options);
void store_close(fv_history *self);
bool store_is_served(fv_history *self);
char *store_fault(fv_history *self);
fv_status store_flush(fv_history *self, size_t backlog);
void store_begin_run(fv_history *self, const char *stream, const char *input);
void store_await_commit(fv_history *self, int64_t ticket);
fv_status store_name_file(fv_history *self, const char *extension, char **path);
void store_report_file(fv_history *self, const char *error);

/* Consumes `addition`, and gives its ticket. */
int64_t store_add(fv_history *self, struct addition *addition);

const char *store_folder(const fv_history *self);

/* Its fault, and how many events it has lost. */
json_t *store_describe(fv_history *self);

/* Opens a connection for the caller's thread, with a transaction that sees only what is committed.
 * The second closes it, and fails if it had a fault. */
void store_begin_reading(fv_history *self, struct database *database);
FV_MUST_CHECK fv_status store_end_reading(fv_history *self, struct database *database);

#endif
