/* Several windows of an image, each at a scale of its own, in one run of a detector. */
#ifndef FOVEA_MOSAIC_H
#define FOVEA_MOSAIC_H

#include <fovea/model.h>

FV_BEGIN_DECLS

/* The inputs that a model takes. */
typedef struct fv_input_sizes {
    size_t struct_size;
    int32_t width, height; /* as its card has it; 0 if it takes no mosaic */
    /* If this is not 0, each side may be any multiple of it, up to `longest_side`. */
    int32_t multiple_of, longest_side;
} fv_input_sizes;

/* From `start` on. Set `struct_size` first. */
FV_API FV_MUST_CHECK fv_status fv_model_input_sizes(const fv_model *model, fv_input_sizes *sizes);

typedef struct fv_mosaic_window {
    fv_rect crop;   /* inside the image */
    fv_rect target; /* inside the model's input, apart from the other windows' */
} fv_mosaic_window;

typedef struct fv_mosaic {
    size_t struct_size;
    const fv_image *image;
    fv_transform to_source; /* from `image` to the packet's source image */
    int32_t width, height;  /* of the model's input */
    const fv_mosaic_window *windows;
    size_t window_count;
} fv_mosaic;

/* As fv_model_run(), with a result for each window. They share one run's tensors, and differ in
 * `content` and `to_source`. */
FV_API FV_MUST_CHECK fv_status fv_model_run_mosaic(fv_model *model, const fv_mosaic *mosaic,
                                                   const fv_inference **results);

FV_END_DECLS

#endif
