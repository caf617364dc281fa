/* The latest events of all streams. Streams append and never wait; each reader keeps its own place,
 * and one that falls behind is told how many it missed. A reader gets an event once the history has
 * committed it, so that what has been shown survives a crash; or at once if that has a fault. */
#ifndef FOVEA_SERVE_EVENT_LOG_H
#define FOVEA_SERVE_EVENT_LOG_H

#include "context.h"

struct event_log *event_log_new(void);
void event_log_free(struct event_log *log);

/* Adds one event of a result, which is as fv_packet_to_json() gives it. */
void event_log_add(struct event_log *log, const char *stream, const json_t *result, size_t index);

/* Ids count from 1, so this is 0 until there is an event. */
int64_t event_log_last_id(struct event_log *log);

/* Waits up to `seconds` for events after the id `*after`, which it moves on. Appends to `text`, as
 * server-sent events, those of `stream`, or with NULL of all. False once closed and read out. */
bool event_log_read(struct event_log *log, int64_t *after, const char *stream, double seconds,
                    GString *text);

/* Returns once readers can have the last events. */
void event_log_close(struct event_log *log);

#endif
