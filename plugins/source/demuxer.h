/* The encoded packets of one video: from a file, a URL or a camera device. */
#ifndef FOVEA_SOURCE_DEMUXER_H
#define FOVEA_SOURCE_DEMUXER_H

#include "common/coded.h"
#include "source/holes.h"
#include "source/mjpeg.h"
#include "source/options.h"

#include <glib.h>
#include <libavformat/avformat.h>

typedef void (*packet_fn)(void *user, const AVPacket *packet);

struct demuxer {
    fv_node *node;
    const struct video_options *options; /* borrowed */
    const char *uri;
    struct tls tls;
    struct tls_tunnel *tunnel;
    AVFormatContext *format;
    int (*open_io)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **);
    AVStream *stream;
    int64_t packets;        /* read so far */
    uint32_t first_packet;  /* its checksum, if it is live */
    bool tls_failed;        /* for a part of a playlist */
    bool transport_refused; /* by an RTSP server */
    bool live;
    bool seems_live; /* by its speed alone */
    bool playlist;   /* its frames come a segment at a time */
    bool timed_out;
    bool cut_short;   /* the input ended in the middle of a packet */
    bool reads_jpegs; /* by `mjpeg`, and not by FFmpeg */
    struct mjpeg mjpeg;
    double timeout; /* seconds that a remote source or a device may stay silent; 0 for a file */
    double began, asked; /* when the call in progress began, and last asked whether to give up */
    double waited;       /* seconds so far, for packets that are not a file's */
    struct holes holes;
    GQueue unseen; /* AVPacket, read only to learn whether it is live */

    GQueue ahead; /* AVPacket, read and not yet handed out */
    guint depth;
    packet_fn on_packet;
    void *user;
    fv_status ending; /* what comes after them, or FV_OK */
    char *ending_message;
};

bool demuxer_is_device(const char *uri);

/* `self` starts zeroed, stays where it is, and has to be closed even if this fails. Here and in
 * reading, FV_TIMEOUT is a failure that may pass, and FV_INVALID a login that was refused. */
FV_MUST_CHECK fv_status demuxer_open(struct demuxer *self, fv_node *node,
                                     const struct video_options *options);
void demuxer_close(struct demuxer *self);

/* Keeps `depth` packets in `ahead`, and shows each to `on_packet` as it is read. */
void demuxer_read_ahead(struct demuxer *self, guint depth, packet_fn on_packet, void *user);

/* FV_END after the last packet of a whole video, or at a stop. A failure is given again by each
 * later call. A file's packets have AV_PKT_FLAG_CORRUPT and hole_before() where it is damaged. */
FV_MUST_CHECK fv_status demuxer_read(struct demuxer *self, AVPacket *packet);

/* What turns the frames upright. */
fv_orientation demuxer_orientation(const struct demuxer *self);

#endif
