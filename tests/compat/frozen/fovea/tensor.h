/* Tensors: dense arrays in row-major order. */
#ifndef FOVEA_TENSOR_H
#define FOVEA_TENSOR_H

#include <fovea/base.h>

FV_BEGIN_DECLS

#define FV_MAX_RANK 8

typedef enum fv_dtype {
    FV_FLOAT32 = 0,
    FV_FLOAT16 = 1,
    FV_UINT8 = 2,
    FV_INT8 = 3,
    FV_INT32 = 4,
    FV_INT64 = 5,
} fv_dtype;

typedef enum fv_layout {
    FV_NCHW = 0,
    FV_NHWC = 1,
} fv_layout;

/* A view: whoever hands one out owns its name and data. */
typedef struct fv_tensor {
    const char *name;
    fv_dtype dtype;
    int32_t rank;
    int64_t shape[FV_MAX_RANK];
    const void *data;
    struct fv_queue *queue; /* if `data` is on a GPU, which only engines see; see device.h */
} fv_tensor;

/* Bytes in one element, or 0 if `dtype` is not one of the above. */
FV_API size_t fv_dtype_size(fv_dtype dtype);

FV_API size_t fv_tensor_bytes(const fv_tensor *tensor);

/* The element at `index`, counting in row-major order, whatever its type. */
FV_API double fv_tensor_value(const fv_tensor *tensor, size_t index);

/* For messages: "float32 [1, 3, 416, 416]". Release it with fv_free(). */
FV_API char *fv_tensor_describe(const fv_tensor *tensor);

FV_END_DECLS

#endif
