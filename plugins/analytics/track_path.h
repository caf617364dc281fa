/* Where a track was before it was confirmed. It travels in the data of the `track_start` event. */
#ifndef FOVEA_ANALYTICS_TRACK_PATH_H
#define FOVEA_ANALYTICS_TRACK_PATH_H

#include <fovea/image.h>

#include <jansson.h>

/* Starts zeroed. */
struct track_path {
    struct track_box {
        double time; /* by the step's stream_clock */
        fv_box box;
    } items[32]; /* the oldest first */
    size_t count;
};

/* A full path keeps its first box, and loses detail. */
void track_path_add(struct track_path *self, struct track_box detection);

/* The event's data; NULL for an empty path. */
json_t *track_path_to_json(const struct track_path *self, double now);

/* `data` may be NULL, or another tracker's. */
struct track_path track_path_from_json(const char *data, double now);

#endif
