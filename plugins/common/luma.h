#ifndef FOVEA_COMMON_LUMA_H
#define FOVEA_COMMON_LUMA_H

#include <fovea/image.h>

/* FV_GRAY8, at most `width` wide, on the image's own device. Each pixel is the mean of those that
 * it covers, in which most noise cancels. `to_image` may be NULL. */
FV_MUST_CHECK fv_status shrink_luma(const fv_image *image, int32_t width, fv_image **result,
                                    fv_transform *to_image);

#endif
