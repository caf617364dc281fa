/* Operations that move pixels or change their format.
 *
 * Each leaves its input alone and gives a new reference, which may be to the input itself if there
 * was nothing to do. Unless it says otherwise it keeps the format, and works on YUV as it is.
 * `to_input`, if not NULL, receives the map from the result's coordinates back to the input's. */
#ifndef FOVEA_GEOMETRY_H
#define FOVEA_GEOMETRY_H

#include <fovea/image.h>
#include <fovea/tensor.h>

FV_BEGIN_DECLS

typedef struct fv_resize_options {
    size_t struct_size;
    int32_t width, height; /* with one of them zero, the aspect ratio gives it */
} fv_resize_options;

FV_API FV_MUST_CHECK fv_status fv_image_resize(const fv_image *image,
                                               const fv_resize_options *options, fv_image **result,
                                               fv_transform *to_input);

/* `rect` is clipped to the image; FV_BAD_DATA if nothing is left. */
FV_API FV_MUST_CHECK fv_status fv_image_crop(const fv_image *image, fv_rect rect, fv_image **result,
                                             fv_transform *to_input);

/* Bits that combine into the eight orientations. Transposing comes first. */
typedef enum fv_orientation {
    FV_UPRIGHT = 0,
    FV_FLIP_X = 1, /* left and right change places */
    FV_FLIP_Y = 2,
    FV_TRANSPOSE = 4,
    FV_ROTATE_90 = FV_TRANSPOSE | FV_FLIP_X, /* clockwise */
    FV_ROTATE_180 = FV_FLIP_X | FV_FLIP_Y,
    FV_ROTATE_270 = FV_TRANSPOSE | FV_FLIP_Y,
} fv_orientation;

FV_API FV_MUST_CHECK fv_status fv_image_orient(const fv_image *image, fv_orientation orientation,
                                               fv_image **result, fv_transform *to_input);

/* Between any two formats. YUV made from grey, RGB or BGR is BT.601 in limited range. */
FV_API FV_MUST_CHECK fv_status fv_image_convert(const fv_image *image, fv_format format,
                                                fv_image **result);

typedef struct fv_tensor_options {
    size_t struct_size;
    int32_t width, height; /* of the tensor */
    fv_rect crop;          /* the part of the image to read; all of it by default */
    fv_rect target;        /* where in the tensor that part goes; all of it by default */
    fv_format color;       /* the tensor's channels: FV_RGB (default), FV_BGR or FV_GRAY8 */
    fv_layout layout;
    fv_dtype dtype; /* FV_FLOAT32, FV_FLOAT16, or FV_UINT8, which is not normalised */
    uint8_t pad[3]; /* the level outside `target`. All three arrays are in the tensor's order */
    float mean[3];  /* an element is (level - mean) / std, with levels from 0 to 255 */
    float std[3];   /* 1 by default */
} fv_tensor_options;

/* Crops, scales (bilinear), converts, pads and normalises in one pass, into the host memory at
 * `data`. The result is within one level of converting and then resizing with OpenCV. */
FV_API FV_MUST_CHECK fv_status fv_image_to_tensor(const fv_image *image,
                                                  const fv_tensor_options *options, void *data);

FV_END_DECLS

#endif
