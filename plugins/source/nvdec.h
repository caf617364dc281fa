/* Decoding on an NVIDIA GPU, through FFmpeg. */
#ifndef FOVEA_SOURCE_NVDEC_H
#define FOVEA_SOURCE_NVDEC_H

#include "common/frame.h"

#include <fovea/device.h>

#include <libavcodec/avcodec.h>

/* Before the decoder is opened: has it use the queue's GPU for as long as that can decode the
 * video, and otherwise the CPU, with a notice. */
void nvdec_attach(AVCodecContext *decoder, const AVCodec *codec, fv_queue *queue);

/* For a frame of AV_PIX_FMT_CUDA. The image does not keep the frame: the decoder has only a few
 * surfaces, and would stall if frames in flight held them. */
FV_MUST_CHECK fv_status nvdec_frame_to_image(const AVFrame *frame, fv_queue *queue,
                                             struct scaler *scaler, fv_image **image);

#endif
