/* Making any image fit a video, whose size and colour description can't change. */
#ifndef FOVEA_SINK_FIT_H
#define FOVEA_SINK_FIT_H

#include "common/frame.h"

/* What a video that starts with this image should be: I420 in limited range, with even sides. */
fv_image_info fit_choose(const fv_image_info *first);

/* A frame as `video` describes it. An image of another shape is centred between black bars. */
FV_MUST_CHECK fv_status fit_frame(const fv_image *image, const fv_image_info *video,
                                  struct scaler *scaler, AVFrame **frame);

#endif
