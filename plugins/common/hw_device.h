/* A queue's GPU, as FFmpeg's decoders and encoders want it. */
#ifndef FOVEA_COMMON_HW_DEVICE_H
#define FOVEA_COMMON_HW_DEVICE_H

#include <fovea/device.h>

#include <libavutil/hwcontext.h>

/* An AVHWDeviceContext that shares memory with Fovea's kernels, and puts its work on `queue`.
 * `library` is the part of the driver that the codec needs, and `symbol` any of its functions. */
FV_MUST_CHECK fv_status hw_device_new(fv_queue *queue, const char *library, const char *symbol,
                                      AVBufferRef **device);

#endif
