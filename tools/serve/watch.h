/* One stream as the server sees it: its state, rate, events and latest frame. */
#ifndef FOVEA_SERVE_WATCH_H
#define FOVEA_SERVE_WATCH_H

#include "offers.h"
#include "view.h"

typedef struct watch {
    fv_manager *manager;
    fv_pipeline *pipeline;
    size_t index; /* in `pipeline` */
    const char *name;
    const struct offer *offer;
    json_t *graph;
    struct event_log *events;
    struct view *view;
    size_t shown_step; /* see view_choose_step() */
    size_t last_step;
    bool given_up; /* whoever removed it waits for it no longer; streams.c guards this */

    GMutex lock; /* guards the rest */
    bool offline;
    char *offline_reason;
    json_t *event_counts;
    double rate, window_start;
    int64_t window_frames;
} watch;

watch *watch_new(fv_manager *manager, struct event_log *events, const struct offer *offer,
                 const fv_pipeline *pipeline, size_t index);
watch *watch_ref(watch *self);
void watch_unref(watch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watch, watch_unref)

/* Adds the stream to its manager. The watch must then outlive the stream's threads. */
FV_MUST_CHECK fv_status watch_attach(watch *self);

/* The API's Stream, with or without its `steps`. NULL if the stream has just been removed. */
json_t *watch_describe(watch *self, bool with_steps);

#endif
