/* Whether a step records a frame by copying its source's packets, or has to encode it. */
#ifndef FOVEA_SINK_COPIER_H
#define FOVEA_SINK_COPIER_H

#include "common/coded.h"

#include <math.h>

/* The row for a state's `bool copy`. */
#define COPY_PROPERTY(state)                                                                       \
    FV_BOOL(state, copy, .initial = NAN,                                                           \
            .help =                                                                                \
                "Copy the source's own H.264 or HEVC, and cut it at its key frames; or always "    \
                "encode. Unless it is given, a camera's H.264 is copied where that loses "         \
                "nothing, and there is no `quality` or `preset`")

struct copier {
    fv_node *node;
    bool allowed, of_source;
    bool insists;     /* also on files and HEVC */
    const char *told; /* the latest obstacle */
};

/* For `check` and `start`. `copy` is the step's property of that name, if it has one; `of_source`
 * is as for fv_node_want_coded(). */
FV_MUST_CHECK fv_status copier_check(fv_node *node, bool copy, bool of_source);
struct copier copier_start(fv_node *node, bool copy, bool of_source);

/* For a packet with an image: NULL if that has to be encoded. Otherwise the AVPackets that have
 * come since the last one, which last as long as it does, in an array for the caller to release.
 * `shown_at` may be NULL. */
GPtrArray *copier_read(struct copier *self, const fv_packet *packet, int64_t *shown_at);

#endif
