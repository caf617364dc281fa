/* From the parts of an image that are wanted, each at its scale, to one input of a model. */
#ifndef FOVEA_INFER_PACKING_H
#define FOVEA_INFER_PACKING_H

#include <fovea/mosaic.h>

#include <glib.h>

enum {
    MAX_WINDOWS = 32,
};

/* A scale is the model's pixels for one of the image's. */
struct region {
    fv_box box;                    /* inside the image */
    float scale;                   /* that suits its objects best */
    float least_scale, most_scale; /* between which the model finds them all */
    float weight;                  /* of `scale`, against another region's */
};

struct layout {
    int32_t width, height;
    size_t count;
    fv_mosaic_window windows[MAX_WINDOWS];
};

/* Joins regions wherever one larger one costs about as little, and shows more context. */
void regions_merge(GArray *regions);

/* False if they do not fit. Windows grow into any room that is left. */
bool regions_pack(const GArray *regions, const fv_image_info *image, const fv_input_sizes *sizes,
                  struct layout *layout);

#endif
