/* Arithmetic on boxes. */
#ifndef FOVEA_COMMON_BOXES_H
#define FOVEA_COMMON_BOXES_H

#include <fovea/image.h>

#include <glib.h>

static inline float box_area(fv_box box)
{
    return MAX(0, box.x1 - box.x0) * MAX(0, box.y1 - box.y0);
}

static inline fv_box box_intersection(fv_box a, fv_box b)
{
    return (fv_box){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static inline fv_box box_union(fv_box a, fv_box b)
{
    return (fv_box){MIN(a.x0, b.x0), MIN(a.y0, b.y0), MAX(a.x1, b.x1), MAX(a.y1, b.y1)};
}

/* Intersection over union; 0 if they don't meet. */
static inline float box_overlap(fv_box a, fv_box b)
{
    const float shared = box_area(box_intersection(a, b));
    return shared > 0 ? shared / (box_area(a) + box_area(b) - shared) : 0;
}

static inline fv_box box_of_image(const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    return (fv_box){0, 0, (float)info->width, (float)info->height};
}

/* The pixels of the image that the box touches, once each side is moved out by `margin` of its
 * size. */
fv_rect box_pixels(fv_box box, double margin, const fv_image *image);

#endif
