/* Keeps the packets that go to a decoder, and readies them for a recording that copies them. */
#ifndef FOVEA_SOURCE_PACKET_TAP_H
#define FOVEA_SOURCE_PACKET_TAP_H

#include "common/coded.h"

#include <libavformat/avformat.h>

struct packet_tap;

/* All the rest take NULL, and then do nothing. */
struct packet_tap *packet_tap_new(const AVStream *stream);
void packet_tap_free(struct packet_tap *self);

/* From now on its batches are empty, and give this static text as the reason. The first stays. */
void packet_tap_refuse(struct packet_tap *self, const char *obstacle);

void packet_tap_add(struct packet_tap *self, const AVPacket *packet);

/* The packets since the last call, for the frame that `decoder` has just made: at `pts` in the
 * stream's time base, and of `duration` seconds, or 0. The caller releases `batch->packets`. */
void packet_tap_take(struct packet_tap *self, const AVCodecContext *decoder, int64_t pts,
                     double duration, struct coded_batch *batch);

#endif
