/* Making any image fit a snapshot, or a video, whose size and colour description can't change. */
#ifndef FOVEA_SINK_FIT_H
#define FOVEA_SINK_FIT_H

#include "common/frame.h"

#include <fovea/geometry.h>

/* What a video that starts with this image should be: I420, or NV12 `for_gpu`, in limited range
 * and with even sides. */
fv_image_info fit_choose(const fv_image_info *first, bool for_gpu);

/* An image as `video` describes it. One of another shape is centred between black bars. It stays on
 * its device, unless it has to be scaled or given another matrix. */
FV_MUST_CHECK fv_status fit_image(const fv_image *image, const fv_image_info *video,
                                  struct scaler *scaler, fv_image **fitted);

/* To at most `side` pixels a side. `to_input` may be NULL. */
FV_MUST_CHECK fv_status shrink_image(const fv_image *image, int32_t side, fv_resize_method method,
                                     fv_image **shrunk, fv_transform *to_input);

#endif
