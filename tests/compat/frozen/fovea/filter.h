/* Operations that change levels and leave every pixel in its place.
 *
 * Each leaves its input alone, works on YUV as it is, and gives a new reference, which may be to
 * the input itself if there was nothing to do. Unless it says otherwise it keeps the format.
 *
 * A level runs from 0 (black) to 255 (white) in every image. Limited-range luma is read on that
 * scale and written back between 16 and 235. */
#ifndef FOVEA_FILTER_H
#define FOVEA_FILTER_H

#include <fovea/image.h>

#define FV_MAX_CLAHE_TILES 64 /* each way */
#define FV_MAX_FILTER_SIZE 255
#define FV_MAX_GAUSSIAN_SIGMA 42 /* whose window just fits in FV_MAX_FILTER_SIZE */

FV_BEGIN_DECLS

/* Spreads the histogram of luma from black to white, and keeps chroma, whatever the format. */
FV_API FV_MUST_CHECK fv_status fv_image_equalize(const fv_image *image, fv_image **result);

typedef struct fv_clahe_options {
    size_t struct_size;
    double clip_limit;     /* the most that a level counts, in mean counts; 2 by default */
    int32_t columns, rows; /* of tiles; 8 by default */
} fv_clahe_options;

/* Contrast-limited adaptive histogram equalisation: the same, tile by tile, with no seams. */
FV_API FV_MUST_CHECK fv_status fv_image_clahe(const fv_image *image,
                                              const fv_clahe_options *options, fv_image **result);

/* Maps levels along straight lines from (0, 0) through `points` to (255, 255). A point is an old
 * level x and its new level y, with x rising; one at 0 or 255 moves that end. It maps each channel
 * of RGB and BGR, and the luma of YUV. */
FV_API FV_MUST_CHECK fv_status fv_image_contrast(const fv_image *image, const fv_point *points,
                                                 size_t count, fv_image **result);

typedef enum fv_tone_curve {
    FV_TONE_LINEAR = 0,
    FV_TONE_LOG = 1,         /* log(1 + strength * x) / log(1 + strength), for x from 0 to 1 */
    FV_TONE_EXPONENTIAL = 2, /* the inverse of that */
} fv_tone_curve;

/* The fields act in this order. By default each does nothing. */
typedef struct fv_tone_options {
    size_t struct_size;
    double gain, offset; /* level * gain + offset, clipped; `gain` is 1 by default */
    fv_tone_curve curve;
    double strength; /* of the curve; 255 by default */
    double gamma;    /* the exponent, so that below 1 brightens; 1 by default */
    bool invert;
    int32_t levels; /* how many to keep, evenly spaced: from 2 to 256, the default */
} fv_tone_options;

/* Maps each channel of RGB and BGR, and the luma of YUV, whose chroma follows `gain` and `invert`
 * as it would have in RGB. */
FV_API FV_MUST_CHECK fv_status fv_image_tone(const fv_image *image, const fv_tone_options *options,
                                             fv_image **result);

typedef enum fv_threshold_method {
    FV_THRESHOLD_FIXED = 0,
    FV_THRESHOLD_OTSU = 1, /* chooses the level that best parts each image's histogram */
} fv_threshold_method;

typedef struct fv_threshold_options {
    size_t struct_size;
    fv_threshold_method method;
    int32_t level; /* for FV_THRESHOLD_FIXED, the lowest that turns white; 128 by default */
    bool invert;   /* black and white change places */
} fv_threshold_options;

/* An FV_GRAY8 mask of 0 and 255, from luma. */
FV_API FV_MUST_CHECK fv_status fv_image_threshold(const fv_image *image,
                                                  const fv_threshold_options *options,
                                                  fv_image **result);

/* The rest filter each channel over a `size` by `size` square, and the half-size chroma of YUV
 * over one half as wide. `size` is odd, and may be larger than the image. */

/* Mirrors the image at its edges. The cost does not grow with `size`. */
FV_API FV_MUST_CHECK fv_status fv_image_mean_filter(const fv_image *image, int32_t size,
                                                    fv_image **result);

/* Either field gives the other, as in OpenCV. With neither, `size` is 3. */
typedef struct fv_gaussian_options {
    size_t struct_size;
    int32_t size;
    double sigma; /* the standard deviation, in pixels */
} fv_gaussian_options;

/* Mirrors the image at its edges. */
FV_API FV_MUST_CHECK fv_status fv_image_gaussian(const fv_image *image,
                                                 const fv_gaussian_options *options,
                                                 fv_image **result);

/* Repeats the pixels at the image's edges. */
FV_API FV_MUST_CHECK fv_status fv_image_median(const fv_image *image, int32_t size,
                                               fv_image **result);

FV_END_DECLS

#endif
