/* Choosing among the modes of a V4L2 camera. */
#ifndef FOVEA_SOURCE_WEBCAM_H
#define FOVEA_SOURCE_WEBCAM_H

#include "source/options.h"

/* The choices of the property `format`. */
#define WEBCAM_FORMATS "auto", "mjpeg", "h264", "yuyv", "uyvy", "nv12", "gray"

/* Gives the options for FFmpeg's v4l2, as "key=value" with spaces between; release them with
 * g_free(). FV_FAILED, with the modes that it has, if the camera lacks what was asked for. */
FV_MUST_CHECK fv_status webcam_choose_mode(const struct video_options *options, char **settings);

#endif
