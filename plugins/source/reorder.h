/* The packets of a file that are in the decoder, in the order in which their frames are shown.
 *
 * It tells which frames did not come out, so that each still gets its number and time, and which
 * are damaged: all from a damaged packet up to the next key frame. Packets are known by serial
 * numbers, which rise by one. */
#ifndef FOVEA_SOURCE_REORDER_H
#define FOVEA_SOURCE_REORDER_H

#include <glib.h>
#include <libavcodec/packet.h>
#include <stdbool.h>

enum outcome {
    FRAME_DECODED,
    FRAME_SPARED, /* `every` had no use for it */
    FRAME_LOST,   /* its packet could not be decoded */
    FRAME_HOLE,   /* it stands for a stretch whose packets are gone */
};

struct ordered_frame {
    enum outcome outcome;
    bool damaged;
    int64_t pts, duration; /* `pts` may be AV_NOPTS_VALUE */
};

/* It starts zeroed. */
struct reorder {
    GQueue entries;
    int64_t serial;               /* of the latest packet */
    int64_t gop;                  /* how many key frames there have been */
    int64_t key_pts;              /* of the last of them */
    int64_t end;                  /* of the latest frame to be shown, or AV_NOPTS_VALUE */
    bool damaged, damaged_before; /* this group of pictures, and the one before it */
    bool has_given;
};

/* Makes it as it was at the start. */
void reorder_clear(struct reorder *self);

/* How many frames will come out before that of `packet`, of those that have been added. */
int64_t reorder_place(const struct reorder *self, const AVPacket *packet);
void reorder_add(struct reorder *self, const AVPacket *packet, int64_t serial, bool spared);

/* False if that does not count, since the packet was not added or lies before the video's start. */
bool reorder_damage(struct reorder *self, int64_t serial);

/* Any of the last `count` packets that gives no frame is damaged. */
void reorder_doubt(struct reorder *self, int count);

/* Whether a packet before `serial` may still give a frame, by the frames that have been noted. */
void reorder_note_output(struct reorder *self, int64_t serial);
bool reorder_awaits_earlier(const struct reorder *self, int64_t serial);

/* Call it when the frame of `serial` has come out, until it gives FRAME_DECODED: it first gives
 * those before it that have not. False if that frame is to be dropped, since it was given as lost.
 * With a serial of 0, at the end, it gives the rest, and then false. */
bool reorder_take(struct reorder *self, int64_t serial, struct ordered_frame *frame);

#endif
