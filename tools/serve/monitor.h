/* One stream as the server sees it: its state, rate, events and latest frame. */
#ifndef FOVEA_SERVE_MONITOR_H
#define FOVEA_SERVE_MONITOR_H

#include "templates.h"
#include "view.h"

typedef struct monitor {
    fv_manager *manager;
    char *name;
    const struct pipeline_template *tmpl;
    struct event_log *events;
    struct view *view;
    struct series_set *series;
    bool has_worked; /* as for fv_manager_renew() */
    bool has_begun;  /* the source's thread's own */
    bool given_up;   /* whoever removed it waits for it no longer; streams.c guards this */

    /* Only monitor_swap_steps() changes these, with no frame in flight. */
    fv_pipeline *pipeline;
    size_t index; /* in `pipeline` */
    size_t last_step;

    GMutex lock; /* guards the rest */
    json_t *graph;
    fv_point frame_size;
    bool offline;
    char *offline_reason;
    json_t *event_counts;
    double rate, window_start;
    int64_t window_frames;
} monitor;

monitor *monitor_new(fv_manager *manager, struct event_log *events,
                     const struct pipeline_template *tmpl, const fv_pipeline *pipeline,
                     size_t index);
monitor *monitor_ref(monitor *self);
void monitor_unref(monitor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(monitor, monitor_unref)

/* Adds the stream to its manager, in the place of `ended` if that is not NULL. The monitor must
 * then outlive the stream's threads. */
FV_MUST_CHECK fv_status monitor_attach(monitor *self, monitor *ended);

/* fv_manager_swap_steps(), for its stream. */
FV_MUST_CHECK fv_status monitor_swap_steps(monitor *self, const fv_pipeline *pipeline, size_t index,
                                           double timeout);

/* Of the latest frame; 0 by 0 before the first. */
fv_point monitor_frame_size(monitor *self);

/* The API's Stream, with or without its `steps`. NULL if the stream has just been removed. */
json_t *monitor_describe(monitor *self, bool with_steps);

#endif
