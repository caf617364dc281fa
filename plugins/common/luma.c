#include "common/luma.h"

#include "common/cleanup.h"

#include <fovea/device.h>
#include <fovea/geometry.h>

static void release_image(void *image)
{
    fv_image_unref(image);
}

/* A view of a YUV image's first plane, on whatever device it is; any other image as it is. */
static fv_status luma_of(const fv_image *image, fv_image **luma)
{
    const fv_image_info *info = fv_image_describe(image);
    *luma = fv_image_ref(image);
    if (info->format != FV_I420 && info->format != FV_NV12)
        return FV_OK;
    const fv_plane plane = fv_image_planes(image).planes[0];
    const fv_image_info grey = {.format = FV_GRAY8, .width = info->width, .height = info->height};
    return fv_image_wrap_on(fv_image_queue(image), &grey, &plane.data, &plane.stride, release_image,
                            g_steal_pointer(luma), luma);
}

fv_status shrink_luma(const fv_image *image, int32_t width, fv_image **result,
                      fv_transform *to_image)
{
    g_autoptr(fv_image) luma = NULL;
    g_autoptr(fv_image) small = NULL;
    FV_TRY(luma_of(image, &luma));
    width = MIN(width, fv_image_describe(image)->width);
    FV_TRY(fv_image_resize(luma,
                           FV_OPTIONS(fv_resize_options, .width = width, .method = FV_RESIZE_AREA),
                           &small, to_image));
    return fv_image_convert(small, FV_GRAY8, result);
}
