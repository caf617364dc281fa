/* Packets' images to H.264 by NVENC or x264, timed as their source was. */
#ifndef FOVEA_SINK_ENCODER_H
#define FOVEA_SINK_ENCODER_H

#include <fovea/plugin.h>

#include "common/coded.h"
#include "common/frame.h"

extern const char *const encoder_presets[];

/* The flags of a step that encodes. */
#define ENCODER_FLAGS                                                                              \
    (FV_SINK | FV_OWN_THREAD | FV_SEES_SKIPPED | FV_SEES_FAILED | FV_ON_DEVICE | FV_OWN_TRANSFERS)

/* The rows for a state's `int32_t quality, preset`. */
#define ENCODER_PROPERTIES(state)                                                                  \
    FV_INT(state, quality, .initial = 70, .min = 1, .max = 100,                                    \
           .help = "Higher is sharper and larger; 15 more about doubles the size"),                \
        FV_CHOICE(state, preset, .initial = 2, .choices = encoder_presets,                         \
                  .help = "Slower presets spend more of the processor on a smaller video")

struct encoder_options {
    const fv_queue *gpu; /* whose NVENC to use if it has one; may be NULL */
    int32_t quality, preset;
    double fps;          /* for frames that have no times; 0 for 25 */
    double key_interval; /* seconds between key frames, at most */
    bool immediate;      /* no frame is held back, and none is a key frame before its time */
};

/* It starts zeroed but for `options`. The first frame sets the size, and is at time 0. */
struct encoder {
    struct encoder_options options;
    AVCodecContext *context; /* NULL before the first frame */
    fv_queue *queue;         /* NULL unless that is NVENC's */
    fv_image_info video;
    struct scaler scaler;
    double source_time; /* of the latest frame; NaN for a picture */
    double time;        /* of the latest frame, in the video */
    double duration;    /* of the latest frame */
    double key_time;    /* of the latest frame that had to be a key frame */
    int64_t pos;        /* of the latest packet */
};

/* When in the video the frame would be shown, were it the next. */
double encoder_time_of(const struct encoder *self, const fv_frame *frame);

/* Takes the current image; with NULL, lets go of the frames that it holds back. */
FV_MUST_CHECK fv_status encoder_send(struct encoder *self, const fv_packet *packet);

/* The next encoded frame, which the caller owns, or NULL. Take all before sending again. */
AVPacket *encoder_receive(struct encoder *self);

/* After this, the next frame begins a new video. */
void encoder_clear(struct encoder *self);

#endif
