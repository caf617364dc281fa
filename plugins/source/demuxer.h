/* The encoded packets of one video: from a file, an address or a camera device. */
#ifndef FOVEA_SOURCE_DEMUXER_H
#define FOVEA_SOURCE_DEMUXER_H

#include "common/address.h"

#include <libavformat/avformat.h>

struct demuxer {
    fv_node *node;
    const char *uri;
    AVFormatContext *format;
    AVStream *stream;
    bool live;
    bool playlist;   /* its frames come a segment at a time */
    int64_t packets; /* handed out so far */
    bool timed_out;
    bool cut_short; /* the input ended in the middle of a packet */
    double timeout; /* seconds that a remote source or a device may stay silent; 0 for a file */
    double began, asked; /* when the call in progress began, and last asked whether to give up */
};

bool demuxer_is_device(const char *uri);

/* `self` starts zeroed, stays where it is, and has to be closed even if this fails. Here and in
 * reading, FV_TIMEOUT is a failure that may pass, and FV_INVALID a login that was refused. */
FV_MUST_CHECK fv_status demuxer_open(struct demuxer *self, fv_node *node, const char *uri,
                                     struct login login, double timeout);
void demuxer_close(struct demuxer *self);

/* FV_END after the last packet of a whole video, or at a stop. */
FV_MUST_CHECK fv_status demuxer_read(struct demuxer *self, AVPacket *packet);

/* What turns the frames upright. */
fv_orientation demuxer_orientation(const struct demuxer *self);

#endif
