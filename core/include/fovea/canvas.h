/* Painting on an image in its own format, on the host or on a GPU, with the same result.
 *
 * Colours are 0xAARRGGBB, and whatever falls outside the image is clipped. In YUV, an edge at an
 * odd place tints the pixel beside it. Points and masks are in host memory, and are not kept. */
#ifndef FOVEA_CANVAS_H
#define FOVEA_CANVAS_H

#include <fovea/device.h>

FV_BEGIN_DECLS

typedef struct fv_canvas fv_canvas;

/* `pixels` are in the memory of `queue`, as fv_image_new_on() and fv_image_copy_on() give them. */
FV_API fv_canvas *fv_canvas_new(fv_queue *queue, const fv_image_info *info,
                                const fv_pixels *pixels);

/* Paints what is still to do, without waiting for a GPU, and frees the canvas. It gives the first
 * failure of any call. */
FV_API FV_MUST_CHECK fv_status fv_canvas_finish(fv_canvas *canvas);

FV_API void fv_canvas_fill(fv_canvas *canvas, fv_rect rect, uint32_t color);

/* By the even-odd rule. */
FV_API void fv_canvas_fill_polygon(fv_canvas *canvas, const fv_point *points, size_t count,
                                   uint32_t color);

/* With round ends and smooth edges; a dot if the ends are the same. */
FV_API void fv_canvas_line(fv_canvas *canvas, fv_point from, fv_point to, double thickness,
                           uint32_t color);

/* Paints through one channel of opacities, whose top left corner goes to (x, y). */
FV_API void fv_canvas_stencil(fv_canvas *canvas, const fv_plane *mask, int32_t x, int32_t y,
                              uint32_t color);

/* Lays `colors[value % color_count]` over each pixel where the one channel of `map` is not 0. */
FV_API void fv_canvas_tint(fv_canvas *canvas, const fv_plane *map, const fv_transform *to_canvas,
                           const uint32_t *colors, size_t color_count);

/* Copies an image of the canvas's format, from any device, to lie inside it with its corner at
 * (x, y), which are even in YUV. With a `mask`, which is FV_GRAY8 and has a pixel for each 2x2 of
 * the image, only where that is not 0. */
FV_API void fv_canvas_paste(fv_canvas *canvas, const fv_image *image, int32_t x, int32_t y,
                            const fv_image *mask);

FV_END_DECLS

#endif
