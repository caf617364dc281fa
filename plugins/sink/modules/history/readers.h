/* The answers to queries; see fv_history_calls. */
#ifndef FOVEA_HISTORY_READERS_H
#define FOVEA_HISTORY_READERS_H

#include <fovea-private/history.h>

#include <jansson.h>

/* events.c */
fv_status list_events(fv_history *store, const char *const *given, json_t **reply);
fv_status open_event_file(fv_history *store, int64_t event, const char *kind, int *descriptor);
fv_status describe_status(fv_history *store, const char *const *given, json_t **reply);

/* rollups.c */
fv_status count_events(fv_history *store, const char *const *given, json_t **reply);
char *counts_to_csv(const json_t *counts);
fv_status read_heat_map(fv_history *store, const char *const *given, json_t **reply);

#endif
