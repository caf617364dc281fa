/* Masks for scoring: arrays of `struct span`, in order and apart. */
#ifndef FOVEA_CLI_MEASURE_SPANS_H
#define FOVEA_CLI_MEASURE_SPANS_H

#include <fovea/outline.h>

#include <glib.h>

/* Pixels are numbered down each column, from left to right, as in COCO's RLE. */
struct span {
    uint32_t start, end;
};

GArray *spans_new(void);
GArray *spans_of_mask(fv_mask mask, int32_t height);

/* Adds the pixels that pycocotools takes to be inside a polygon of `count` points. */
void spans_add_polygon(GArray *spans, const fv_point *points, size_t count, int32_t width,
                       int32_t height);

/* From the lengths of alternate runs of 0 and 1, or COCO's compressed text of those. NULL unless
 * they cover just so many pixels. */
GArray *spans_of_lengths(const int64_t *lengths, size_t count, int64_t pixels);
GArray *spans_of_rle(const char *text, int64_t pixels);

int64_t spans_area(const GArray *spans);
int64_t spans_shared_area(const GArray *first, const GArray *second);

#endif
