/* Still pictures as the bytes of a file. */
#ifndef FOVEA_PICTURE_H
#define FOVEA_PICTURE_H

#include <fovea/image.h>

FV_BEGIN_DECLS

/* Reads JPEG, PNG, WebP, HEIC, AVIF, TIFF, JPEG 2000, GIF, BMP or PNM, told apart by content, and
 * turns it upright. What is transparent becomes white. Of several pages it gives the first.
 * FV_BAD_DATA if it is corrupt, truncated or past the limits on images. */
FV_API FV_MUST_CHECK fv_status fv_picture_decode(const void *bytes, size_t size, fv_image **image);

/* The same, and faster where a small copy is mostly enough. If it is a JPEG picture whose longer
 * side still has `side` pixels at a half, a quarter or an eighth of its size, `*reduced` is the
 * smallest of those, `*to_image` its map to `*image`, and that one's pixels are decoded only if
 * they are used. Otherwise, and if `side` is 0, `*reduced` is NULL. */
FV_API FV_MUST_CHECK fv_status fv_picture_decode_reduced(const void *bytes, size_t size,
                                                         int32_t side, fv_image **image,
                                                         fv_image **reduced,
                                                         fv_transform *to_image);

/* The name of the format that a file's first 32 bytes stand for, such as "PNG"; or NULL. */
FV_API const char *fv_picture_format(const void *bytes, size_t size);

/* How many pages or frames a file has. Previews do not count. 1 for any other bytes. */
FV_API size_t fv_picture_count(const void *bytes, size_t size);

/* A file whose pages are read, fastest in their order. It borrows the bytes until it is closed. */
typedef struct fv_picture fv_picture;

FV_API FV_MUST_CHECK fv_status fv_picture_open(const void *bytes, size_t size,
                                               fv_picture **picture);
FV_API void fv_picture_close(fv_picture *picture);

/* `page` counts from 0; of JPEG and PNG, only that one can be read. `bits`, from 8 to 16, is how
 * many are in use in samples that have more than 8; with 0, their values decide. */
FV_API FV_MUST_CHECK fv_status fv_picture_read(fv_picture *picture, size_t page, int32_t bits,
                                               fv_image **image);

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
