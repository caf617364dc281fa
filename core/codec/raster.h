/* A picture's samples as its file has them, and their way to an image. */
#ifndef FOVEA_CODEC_RASTER_H
#define FOVEA_CODEC_RASTER_H

#include <fovea/geometry.h>

enum fv_sample_type {
    FV_SAMPLE_UINT8,
    FV_SAMPLE_UINT16,
    FV_SAMPLE_FLOAT,
};

struct fv_raster {
    const uint8_t *data;
    ptrdiff_t stride;
    int32_t width, height;
    int32_t channels; /* grey, RGB or CMYK come first */
    enum fv_sample_type type;
    bool cmyk;
    bool alpha;  /* the channel after those, if there is one, is opacity */
    float white; /* of samples deeper than 8 bits, if it is known; else 0 */
    int32_t exif_orientation;
};

/* FV_GRAY8 or FV_RGB, over white, and not yet upright. */
FV_MUST_CHECK fv_status fv_raster_to_image(const struct fv_raster *raster, fv_image **image);

/* What the module of libvips offers. `loader` is the name of one of its operations. */
struct fv_vips {
    /* The number of pages, by the header; 0 if it is unreadable. */
    int32_t (*count)(const char *loader, const void *bytes, size_t size);

    /* Decodes up to `*pages` from `page` on, one below the other, and sets how many it took. With
     * `*pages` 0, for a format that has none. `format` is for messages. Unref `*owner` afterwards.
     */
    fv_status (*decode)(const char *loader, const char *format, const void *bytes, size_t size,
                        int32_t page, int32_t *pages, struct fv_raster *raster, void **owner);
    void (*unref)(void *owner);
};

#endif
