/* Encoding H.264 on an NVIDIA GPU, through FFmpeg. */
#ifndef FOVEA_SINK_NVENC_H
#define FOVEA_SINK_NVENC_H

#include <fovea/device.h>

#include <libavcodec/avcodec.h>

struct nvenc_options {
    int32_t preset; /* from 0, the fastest */
    double crf;
    bool low_latency;
};

/* Opens a context of FFmpeg's h264_nvenc, whose video has been described, on that queue's GPU. It
 * holds no frame back. */
FV_MUST_CHECK fv_status nvenc_open(AVCodecContext *encoder, fv_queue *queue,
                                   const struct nvenc_options *options);

/* A frame for such an encoder, from an NV12 image of its size on any device. */
FV_MUST_CHECK fv_status nvenc_frame_from_image(const AVCodecContext *encoder, fv_queue *queue,
                                               const fv_image *image, AVFrame **frame);

#endif
