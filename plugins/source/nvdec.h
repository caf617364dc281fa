/* Decoding on an NVIDIA GPU, through FFmpeg. */
#ifndef FOVEA_SOURCE_NVDEC_H
#define FOVEA_SOURCE_NVDEC_H

#include "common/frame.h"

#include <fovea/device.h>

#include <libavcodec/avcodec.h>

/* A decoder on the queue's GPU, not yet opened; or NULL, with a notice. */
AVCodecContext *nvdec_new_context(enum AVCodecID id, fv_queue *queue);

/* Whether the GPU has been shown the video and can't decode it, which gives a notice. */
bool nvdec_has_refused(const AVCodecContext *decoder);

/* For a frame of AV_PIX_FMT_CUDA. The image does not keep the frame: the decoder has only a few
 * surfaces, and would stall if frames in flight held them. */
FV_MUST_CHECK fv_status nvdec_frame_to_image(const AVFrame *frame, fv_queue *queue,
                                             struct scaler *scaler, fv_image **image);

#endif
