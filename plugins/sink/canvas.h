/* Painting on an image in its own format. Whatever falls outside it is clipped. */
#ifndef FOVEA_SINK_CANVAS_H
#define FOVEA_SINK_CANVAS_H

#include <fovea/image.h>

struct canvas {
    fv_image_info info; /* any format but FV_GRAY8 */
    fv_pixels pixels;
};

/* A colour as the bytes of each plane of one canvas. */
struct paint {
    uint8_t planes[3][3];
};

/* `rgb` is 0xRRGGBB, below any alpha. */
struct paint canvas_paint(const struct canvas *canvas, uint32_t rgb);

/* Edges on multiples of this are sharp; others tint the pixel beside them. */
int32_t canvas_grid(const struct canvas *canvas);

void canvas_fill(const struct canvas *canvas, fv_rect rect, struct paint paint);

/* A border that lies just inside `rect`. */
void canvas_outline(const struct canvas *canvas, fv_rect rect, int32_t thickness,
                    struct paint paint);

/* By the even-odd rule, at an opacity from 0 to 255. */
void canvas_fill_polygon(const struct canvas *canvas, const fv_point *points, size_t count,
                         struct paint paint, int32_t opacity);

/* With round ends and smooth edges; a dot if the ends are the same. */
void canvas_line(const struct canvas *canvas, fv_point from, fv_point to, double thickness,
                 struct paint paint);

/* Lays `paints[level]` half over each pixel whose place in `map` has a level other than 0. */
void canvas_tint(const struct canvas *canvas, const fv_plane *map, const fv_transform *to_map,
                 const struct paint paints[256]);

/* Paints through a one-channel mask of opacities, with its top left corner at (x, y). */
void canvas_stencil(const struct canvas *canvas, const fv_plane *mask, int32_t x, int32_t y,
                    struct paint paint);

#endif
