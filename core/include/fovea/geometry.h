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

/* What to do when the image's shape is not that of the size asked for. */
typedef enum fv_fit {
    FV_FIT_STRETCH = 0,
    FV_FIT_LETTERBOX = 1,  /* keep all of the image, and pad the rest */
    FV_FIT_COVER = 2,      /* fill all of the result, and cut off the rest */
    FV_FIT_SHORT_SIDE = 3, /* give the shorter side that size, whichever side it is */
} fv_fit;

typedef enum fv_align {
    FV_ALIGN_CENTER = 0,
    FV_ALIGN_TOP_LEFT = 1,
} fv_align;

typedef enum fv_resize_method {
    FV_RESIZE_BILINEAR = 0,          /* OpenCV's INTER_LINEAR */
    FV_RESIZE_NEAREST = 1,           /* the pixel under each centre */
    FV_RESIZE_AREA = 2,              /* the mean of all that each pixel covers */
    FV_RESIZE_ANTIALIAS = 3,         /* Pillow's BILINEAR, which widens when it shrinks */
    FV_RESIZE_BICUBIC = 4,           /* OpenCV's INTER_CUBIC */
    FV_RESIZE_BICUBIC_ANTIALIAS = 5, /* Pillow's BICUBIC */
} fv_resize_method;

typedef struct fv_resize_options {
    size_t struct_size;
    /* With one of them zero, the aspect ratio gives it. FV_FIT_SHORT_SIDE takes either. */
    int32_t width, height;
    fv_fit fit;
    fv_resize_method method;
    fv_align align; /* of a letterbox or a cover */
    uint8_t pad;    /* the grey around a letterbox */
} fv_resize_options;

FV_API FV_MUST_CHECK fv_status fv_image_resize(const fv_image *image,
                                               const fv_resize_options *options, fv_image **result,
                                               fv_transform *to_input);

/* `rect` is clipped to the image; FV_BAD_DATA if nothing is left. The result shares the input's
 * pixels, unless that is YUV cut at an odd offset. */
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

typedef struct fv_warp_options {
    size_t struct_size;
    /* The points of the input that become the result's top left, top right, bottom right and
     * bottom left corners. They must form a convex shape, which may reach outside the input. */
    fv_point corners[4];
    int32_t width, height; /* of the result; by default, the longer of the two edges each way */
    uint8_t pad;           /* the grey outside the input */
} fv_warp_options;

/* A change of perspective, with bilinear interpolation. */
FV_API FV_MUST_CHECK fv_status fv_image_warp(const fv_image *image, const fv_warp_options *options,
                                             fv_image **result, fv_transform *to_input);

/* Between any two formats. YUV made from grey, RGB or BGR is BT.601 in limited range. */
FV_API FV_MUST_CHECK fv_status fv_image_convert(const fv_image *image, fv_format format,
                                                fv_image **result);

/* An image from planes laid out as `info` says, but with 16 bits a sample in the host's byte order,
 * rounded to 8. `strides` are in bytes. `bits`, from 9 to 16, tells where a sample's top bit is: 10
 * for yuv420p10, and 16 for P010, which keeps its ten at the top. The planes are not kept. */
FV_API FV_MUST_CHECK fv_status fv_image_from_16bit(const fv_image_info *info, uint8_t *const data[],
                                                   const ptrdiff_t strides[], int32_t bits,
                                                   fv_image **image);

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
 * `data`. The result is within one level of converting and then resizing with OpenCV. `crop` must
 * lie inside the image, and `target` inside the tensor. */
FV_API FV_MUST_CHECK fv_status fv_image_to_tensor(const fv_image *image,
                                                  const fv_tensor_options *options, void *data);

FV_END_DECLS

#endif
