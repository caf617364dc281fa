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

/* With each side moved out by `share` of the box's size. */
static inline fv_box box_grown(fv_box box, float share)
{
    const float x = (box.x1 - box.x0) * share, y = (box.y1 - box.y0) * share;
    return (fv_box){box.x0 - x, box.y0 - y, box.x1 + x, box.y1 + y};
}

static inline fv_box box_of_rect(fv_rect rect)
{
    return (fv_box){(float)rect.x, (float)rect.y, (float)(rect.x + rect.width),
                    (float)(rect.y + rect.height)};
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
