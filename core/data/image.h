#ifndef FOVEA_DATA_IMAGE_H
#define FOVEA_DATA_IMAGE_H

#include "data/queue.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)

static inline bool fv_format_is_yuv(fv_format format)
{
    return format == FV_I420 || format == FV_NV12;
}

/* Whether an image may be like this. */
FV_MUST_CHECK fv_status fv_image_check(const fv_image_info *info);

/* An image on the host whose pixels are those of the like image that `make` gives, which is called
 * when they are first asked for. `release` is as fv_image_wrap()'s. */
FV_MUST_CHECK fv_status fv_image_new_deferred(const fv_image_info *info,
                                              fv_status (*make)(void *owner, fv_image **made),
                                              fv_release_fn release, void *owner, fv_image **image);

/* These two are on the queue of `parent`. */

/* An image that keeps `parent` alive and shows planes of it, such as a crop. */
FV_MUST_CHECK fv_status fv_image_view(const fv_image *parent, const fv_image_info *info,
                                      const fv_pixels *pixels, fv_image **view);

/* A YUV image with a new luma plane, to be filled through `luma`, and `parent`'s own chroma. */
FV_MUST_CHECK fv_status fv_image_new_luma(const fv_image *parent, fv_image **image, fv_plane *luma);

#endif
