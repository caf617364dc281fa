/* Images, and the coordinates that relate one to another.
 *
 * An image is upright, has 8 bits a sample, and never changes once it has been shared. Coordinates
 * are continuous: pixel (0, 0) covers the square from (0, 0) to (1, 1). */
#ifndef FOVEA_IMAGE_H
#define FOVEA_IMAGE_H

#include <fovea/base.h>

FV_BEGIN_DECLS

#define FV_MAX_IMAGE_SIDE 32768
#define FV_MAX_IMAGE_PIXELS (1 << 28)

typedef enum fv_format {
    FV_GRAY8 = 1,
    FV_RGB = 2,  /* one plane, three channels */
    FV_BGR = 3,  /* one plane, three channels */
    FV_I420 = 4, /* Y, U and V planes; U and V are half the size each way, rounded up */
    FV_NV12 = 5, /* as I420, with U and V as the two channels of one plane */
} fv_format;

typedef enum fv_matrix {
    FV_BT601 = 0,
    FV_BT709 = 1,
} fv_matrix;

typedef enum fv_range {
    FV_RANGE_LIMITED = 0, /* luma runs from 16 to 235 */
    FV_RANGE_FULL = 1,
} fv_range;

typedef struct fv_image_info {
    fv_format format;
    int32_t width, height;
    fv_matrix matrix; /* of I420 and NV12 only */
    fv_range range;   /* of I420 and NV12 only; the other formats use all of 0..255 */
} fv_image_info;

typedef struct fv_plane {
    uint8_t *data;
    ptrdiff_t stride; /* bytes from one row to the next */
    int32_t width, height;
    int32_t channels; /* bytes a pixel */
} fv_plane;

typedef struct fv_pixels {
    int32_t plane_count;
    fv_plane planes[3];
} fv_pixels;

typedef struct fv_image fv_image;

/* An image from the pool, with undefined content. Fill it through `pixels` before sharing it. */
FV_API FV_MUST_CHECK fv_status fv_image_new(const fv_image_info *info, fv_image **image,
                                            fv_pixels *pixels);

/* An image over someone else's memory, with one pointer and stride for each plane. `release`, if
 * given, is called once with `owner` when the memory is no longer needed, also on failure. */
FV_API FV_MUST_CHECK fv_status fv_image_wrap(const fv_image_info *info, uint8_t *const data[],
                                             const ptrdiff_t strides[], fv_release_fn release,
                                             void *owner, fv_image **image);

FV_API fv_image *fv_image_ref(const fv_image *image);
FV_API void fv_image_unref(fv_image *image);

FV_API const fv_image_info *fv_image_describe(const fv_image *image);

/* The pixels in host memory, for reading only, valid as long as the image. If it is on a GPU, they
 * are fetched the first time. */
FV_API FV_MUST_CHECK fv_status fv_image_pixels(const fv_image *image, fv_pixels *pixels);

/* A copy in host memory to write in, through `pixels`, before sharing it. */
FV_API FV_MUST_CHECK fv_status fv_image_copy(const fv_image *image, fv_image **copy,
                                             fv_pixels *pixels);

typedef struct fv_point {
    double x, y;
} fv_point;

typedef struct fv_box {
    float x0, y0, x1, y1;
} fv_box;

typedef struct fv_rect {
    int32_t x, y, width, height;
} fv_rect;

/* A 3x3 projective map, row by row, applied to the column (x, y, 1). */
typedef struct fv_transform {
    double m[9];
} fv_transform;

FV_API fv_transform fv_transform_identity(void);

/* The scale and shift that lays `from` onto `to`. */
FV_API fv_transform fv_transform_between(fv_rect from, fv_rect to);

/* The map that applies `first`, then `second`. */
FV_API fv_transform fv_transform_chain(const fv_transform *first, const fv_transform *second);

/* False if the map flattens the plane, and so has no inverse. */
FV_API FV_MUST_CHECK bool fv_transform_invert(const fv_transform *map, fv_transform *inverse);

FV_API fv_point fv_transform_point(const fv_transform *map, fv_point point);

/* The smallest upright box around the four mapped corners. */
FV_API fv_box fv_transform_box(const fv_transform *map, fv_box box);

FV_END_DECLS

#endif
