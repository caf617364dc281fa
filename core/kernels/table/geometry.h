/* The jobs behind fovea/geometry.h. Kernel NAME takes a `struct fv_NAME_job`. Its rows are the
 * target's unless it says otherwise, and a source and target plane have the same channels. */
#ifndef FOVEA_KERNELS_GEOMETRY_H
#define FOVEA_KERNELS_GEOMETRY_H

#include "kernels/table/color.h"
#include "kernels/table/sampling.h"

#include <fovea/geometry.h>

#define FV_GEOMETRY_KERNELS(X)                                                                     \
    X(to_tensor) X(resize) X(resample) X(orient) X(warp) X(convert) X(narrow) X(fill)

/* Those of them that vectors do not speed up, and that so may have no variant. */
#define FV_SCALAR_GEOMETRY_KERNELS(X) X(fill)

/* The fused pass. Each of a pixel's four taps is converted to `color`, they are blended as by
 * `resize`, and the level is looked up in `elements`. */
struct fv_to_tensor_job {
    struct fv_surface source;
    fv_rect crop, target;
    fv_format color;
    uint8_t pad[3];
    void *tensor;
    int32_t width, height;
    fv_layout layout;
    int32_t element_size;      /* 1, 2 or 4 bytes */
    uint32_t elements[3][256]; /* the bits of each level's element, for each channel */
    float mean[3], std[3];     /* 4-byte elements are the floats (level - mean) / std */
};

/* Scales by the nearest sample, or bilinearly. */
struct fv_resize_job {
    fv_plane source, target;
    struct fv_axis across, down;
    bool nearest;
};

/* Scales by weighing spans of any length: down the columns first, and then across. */
struct fv_resample_job {
    fv_plane source, target;
    struct fv_axis across, down;
    enum fv_window window;
};

struct fv_orient_job {
    fv_plane source, target;
    fv_orientation orientation;
};

/* Samples bilinearly wherever `to_source` points, with `pad` all around the source. */
struct fv_warp_job {
    fv_plane source, target;
    struct fv_projection to_source;
    uint8_t pad;
};

/* Between two different formats. Its rows are pairs of the image's, as they may share chroma. */
struct fv_convert_job {
    struct fv_surface source, target;
};

/* Rounds away the low `shift` bits, 1 to 8, of 16-bit samples, which need not be aligned. */
struct fv_narrow_job {
    fv_plane source; /* has twice the target's channels, as those count bytes */
    fv_plane target;
    int32_t shift;
};

struct fv_fill_job {
    fv_plane target;
    uint8_t level;
};

/* The part of `plane` that `rect` covers. */
FV_INLINE fv_plane fv_plane_part(const fv_plane *plane, fv_rect rect)
{
    const fv_plane part = {fv_row(plane, rect.y) + rect.x * plane->channels, plane->stride,
                           rect.width, rect.height, plane->channels};
    return part;
}

FV_INLINE int32_t fv_tensor_channels(const struct fv_to_tensor_job *job)
{
    return job->color == FV_GRAY8 ? 1 : 3;
}

/* Counted in elements. */
FV_INLINE size_t fv_tensor_index(const struct fv_to_tensor_job *job, int32_t channel, int32_t x,
                                 int32_t y)
{
    const size_t pixel = (size_t)y * job->width + x;
    if (job->layout == FV_NHWC)
        return pixel * fv_tensor_channels(job) + channel;
    return (size_t)channel * job->width * job->height + pixel;
}

FV_INLINE void fv_store_element(void *tensor, int32_t element_size, size_t index, uint32_t bits)
{
    if (element_size == 4)
        ((uint32_t *)tensor)[index] = bits;
    else if (element_size == 2)
        ((uint16_t *)tensor)[index] = (uint16_t)bits;
    else
        ((uint8_t *)tensor)[index] = (uint8_t)bits;
}

#endif
