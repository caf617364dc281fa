/* What tells an object's form better than its box: its corners, its mask and its skeleton. All are
 * in the source image's pixels. Setters copy, and replace what the object had. */
#ifndef FOVEA_OUTLINE_H
#define FOVEA_OUTLINE_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

/* The four corners of an oriented box, or of any convex quadrilateral, clockwise from the thing's
 * own top left, as fv_region takes them. They may lie outside the image. NULL for none. */
FV_API const fv_point *fv_object_corners(const fv_object *object);
FV_API void fv_object_set_corners(fv_object *object, const fv_point *corners);

/* The area of one such, and that which two share, whichever way round they go. */
FV_API double fv_corners_area(const fv_point *corners);
FV_API double fv_corners_shared_area(const fv_point *first, const fv_point *second);

/* The pixels of column `x` from row `y0` up to, and without, `y1`. */
typedef struct fv_mask_run {
    int32_t x, y0, y1;
} fv_mask_run;

/* An instance mask, run-length encoded in COCO's order: from left to right, and down each column.
 */
typedef struct fv_mask {
    const fv_mask_run *runs;
    size_t count;
} fv_mask;

/* NULL if it has none. A mask may be empty. */
FV_API const fv_mask *fv_object_mask(const fv_object *object);

/* FV_INVALID if a run is empty, out of order, or outside any image. */
FV_API FV_MUST_CHECK fv_status fv_object_set_mask(fv_object *object, fv_mask mask);

/* In pixels. */
FV_API int64_t fv_mask_area(fv_mask mask);

/* An FV_GRAY8 image of 0 and 255 that just holds the mask, and its place. NULL if that is empty. */
FV_API FV_MUST_CHECK fv_status fv_mask_to_image(fv_mask mask, fv_image **image, fv_rect *place);

/* The `counts` of COCO's compressed RLE, for an image of this size. Release it with fv_free(). */
FV_API char *fv_mask_to_rle(fv_mask mask, int32_t width, int32_t height);

/* Two keypoints, by index, that are drawn with a line between them. */
typedef struct fv_limb {
    int32_t from, to;
} fv_limb;

/* For the keypoints that it has now. Limbs to others are left out. */
FV_API void fv_object_set_skeleton(fv_object *object, const fv_limb *limbs, size_t count);

/* NULL past the end. */
FV_API const fv_limb *fv_object_limb(const fv_object *object, size_t index);

FV_END_DECLS

#endif
