/* From the parts of an image that are wanted, each at its scale, to one input of a model. */
#ifndef FOVEA_INFER_PACKING_H
#define FOVEA_INFER_PACKING_H

#include <fovea/mosaic.h>

#include <glib.h>

enum {
    MAX_WINDOWS = 32,
};

struct region {
    fv_box box;       /* inside the image */
    float scale;      /* the model's pixels for one of the image's */
    float most_scale; /* beyond which its objects are too large for the model */
};

struct layout {
    int32_t width, height;
    size_t count;
    fv_mosaic_window windows[MAX_WINDOWS];
};

/* Joins struct regions wherever one larger one costs about as little, and shows more context. */
void regions_merge(GArray *regions);

/* False if they do not fit. Windows grow into any room that is left. */
bool regions_pack(const GArray *regions, const fv_image_info *image, const fv_input_sizes *sizes,
                  struct layout *layout);

#endif
