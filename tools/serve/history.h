/* The server's history: what goes into the store, and the requests that read it. A process has one
 * server, and so one history. */
#ifndef FOVEA_SERVE_HISTORY_H
#define FOVEA_SERVE_HISTORY_H

#include "http.h"

#include <fovea-private/history.h>

/* The store's module. */
FV_MUST_CHECK fv_status history_load(const fv_history_calls **loaded);

/* Before any stream or request, and after the last. A store that does not work still opens. */
void history_open(const fv_history_calls *loaded, const struct serve_options *options);
void history_close(void);

/* For a pipeline that has just been loaded to run: gives each stream that raises alerts the step
 * that keeps their snapshots and clips. */
void history_prepare(fv_pipeline *pipeline);

/* With a stream's first packet, and its source step as the graph's JSON has it. A run on the same
 * files as an earlier one takes that one's place, so that nothing is counted twice. */
void history_begin_run(const fv_frame *frame, const json_t *source);

/* Stores one event of a result, which is as fv_packet_to_json() gives it, and gives the API's
 * Event. Pass `*ticket` to history_await_commit() before showing that to anyone. */
json_t *history_add_event(const json_t *result, size_t index, int64_t *ticket);
void history_await_commit(int64_t ticket);

/* For every step's every report. */
void history_add_heat(const fv_step_report *report);

/* Why history is not being kept, or NULL. Release it with g_free(). */
char *history_fault(void);

/* Fills in the page of events, or else gives the refusal. */
struct reply history_list(const struct request *request, json_t **answer);

struct reply get_history_counts(const struct request *request);
struct reply get_history_heat(const struct request *request);
struct reply get_history_status(const struct request *request);

/* The route's path ends in the kind of file. */
struct reply get_history_file(const struct request *request);

#endif
