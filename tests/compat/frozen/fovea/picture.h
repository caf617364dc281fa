/* Still pictures as the bytes of a file. */
#ifndef FOVEA_PICTURE_H
#define FOVEA_PICTURE_H

#include <fovea/image.h>

FV_BEGIN_DECLS

/* Reads JPEG, PNG, WebP, BMP, TIFF or PNM, told apart by content, and turns it upright as its EXIF
 * data says. FV_BAD_DATA if it is corrupt, truncated or past the limits on images. */
FV_API FV_MUST_CHECK fv_status fv_picture_decode(const void *bytes, size_t size, fv_image **image);

typedef enum fv_picture_type {
    FV_JPEG = 0,
    FV_PNG = 1,
} fv_picture_type;

typedef struct fv_picture_options {
    size_t struct_size;
    fv_picture_type type;
    int32_t quality; /* of JPEG, from 1 to 100; 90 by default */
} fv_picture_options;

/* Release `*bytes` with fv_free(). */
FV_API FV_MUST_CHECK fv_status fv_picture_encode(const fv_image *image,
                                                 const fv_picture_options *options, void **bytes,
                                                 size_t *size);

FV_END_DECLS

#endif
