/* Reaching a time in a video without decoding what lies before it.
 *
 * Seeking would lose count of the frames, which no container's rate or header gives reliably. So
 * this reads every packet, notes its timestamp, and keeps only those since the last key frame. */
#ifndef FOVEA_SOURCE_SEEK_H
#define FOVEA_SOURCE_SEEK_H

#include "source/demuxer.h"

#include <glib.h>

struct seek {
    struct demuxer *demuxer;
    GQueue held;    /* AVPacket, read ahead and not yet handed out */
    GArray *stamps; /* int64_t, one for each packet so far; NULL once they are of no use */
    int64_t last_dts;
    bool disorderly; /* a timestamp was missing or went back, or there was a hole */
};

/* With `will_skip` false it only passes packets on. */
void seek_init(struct seek *self, struct demuxer *demuxer, bool will_skip);
void seek_clear(struct seek *self);

/* As demuxer_read(). */
FV_MUST_CHECK fv_status seek_read(struct seek *self, AVPacket *packet);

/* A packet that has been read ahead, with 0 for the next one; NULL past them. */
const AVPacket *seek_peek(const struct seek *self, guint ahead);

/* Drops the packets before the last key frame that is not after `target`, or before an earlier
 * one if timestamps stop being orderly. Gives its timestamp, or AV_NOPTS_VALUE if it found none. */
int64_t seek_skip(struct seek *self, int64_t target);

/* How many packets had timestamps from `first` up to but not including `end`. Ends the counting. */
int64_t seek_count(struct seek *self, int64_t first, int64_t end);

#endif
