/* Operations that change levels and leave every pixel in its place.
 *
 * Each leaves its input alone, keeps its format, works on YUV as it is, and gives a new reference,
 * which may be to the input itself if there was nothing to do. */
#ifndef FOVEA_FILTER_H
#define FOVEA_FILTER_H

#include <fovea/image.h>

#define FV_MAX_FILTER_SIZE 255

FV_BEGIN_DECLS

/* Spreads the histogram of luma over its whole range, whatever the format. */
FV_API FV_MUST_CHECK fv_status fv_image_equalize(const fv_image *image, fv_image **result);

/* The mean of each `size` by `size` square; `size` is odd. */
FV_API FV_MUST_CHECK fv_status fv_image_mean_filter(const fv_image *image, int32_t size,
                                                    fv_image **result);

FV_END_DECLS

#endif
