#include "kernels/surface.h"

fv_status fv_image_from_16bit_on(fv_queue *queue, const fv_image_info *info, uint8_t *const data[],
                                 const ptrdiff_t strides[], int32_t bits, fv_image **image)
{
    *image = NULL;
    if (bits < 9 || bits > 16)
        return fv_fail(FV_INVALID, "a 16-bit sample holds from 9 to 16 bits, not %d", bits);
    g_autoptr(fv_image) made = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new_on(queue, info, &made, &pixels));
    for (int32_t i = 0; i < pixels.plane_count; i++) {
        const fv_plane target = pixels.planes[i];
        const fv_plane source = {data[i], strides[i], target.width, target.height,
                                 2 * target.channels};
        if (!source.data || source.stride < source.width * source.channels)
            return fv_fail(FV_INVALID, "plane %d needs data, and a stride of at least %d bytes", i,
                           source.width * source.channels);
        const struct fv_narrow_job job = {source, target, bits - 8};
        FV_RUN(queue, narrow, &job, target.height, fv_plane_bytes(&target) / 10);
    }
    *image = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_from_16bit(const fv_image_info *info, uint8_t *const data[],
                              const ptrdiff_t strides[], int32_t bits, fv_image **image)
{
    return fv_image_from_16bit_on(NULL, info, data, strides, bits, image);
}
