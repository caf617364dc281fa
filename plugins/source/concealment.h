/* Which packets the decoder found damaged and patched up, whatever its threads do. */
#ifndef FOVEA_SOURCE_CONCEALMENT_H
#define FOVEA_SOURCE_CONCEALMENT_H

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <stdbool.h>

enum {
    CONCEALMENT_SLOTS = 32, /* more than there are threads */
};

/* It starts zeroed, and stays where it is. */
struct concealment {
    GMutex lock;
    struct {
        AVCodecContext *thread;
        const AVFrame *frame; /* NULL if its flags are not needed */
        int64_t serial;
    } slots[CONCEALMENT_SLOTS];
};

/* Before the decoder is opened, and after it is freed. */
void concealment_attach(struct concealment *self, AVCodecContext *decoder, bool live);
void concealment_clear(struct concealment *self);

/* If not, damage is known only when its frame comes out, which is after the B-frames that use it.
 */
bool concealment_is_watched(const AVCodecContext *decoder);

/* Gives a packet a number above 0, which its frame then has. */
void packet_set_serial(AVPacket *packet, int64_t serial);
int64_t frame_serial(const AVFrame *frame);

/* Call it after each call of the decoder, until it gives 0: a packet that was concealed, among
 * those up to `finished`, which the decoder must be done with. Frames have their own flags too. */
int64_t concealment_next(struct concealment *self, int64_t finished);

#endif
