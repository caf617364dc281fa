/* What core asks of the CUDA module, which is loaded on demand and needs nothing from core.
 *
 * Every function may be called from any thread, and returns NULL, or the cause of its failure in
 * text that lasts until that thread's next call. Work goes on a queue in the order of the calls,
 * and only `download` and `finish` wait for it, each on an event and never on the whole device. */
#ifndef FOVEA_DATA_GPU_MODULE_H
#define FOVEA_DATA_GPU_MODULE_H

#include <fovea/image.h>

FV_BEGIN_DECLS

struct fv_gpu_properties {
    char name[256];
    int32_t major, minor; /* the compute capability */
    int64_t memory;
    int32_t driver_version, runtime_version; /* as CUDA gives them: 12040 is 12.4 */
    bool emulated;                           /* the tests' emulator, and no GPU at all */
};

struct fv_gpu_queue {
    int32_t device;
    void *stream; /* cudaStream_t */
};

struct fv_to_tensor_job;

/* Finds the candidates that have a score above `min_score`, or a NaN or +infinity anywhere; and
 * each image's last, by which decoders tell that an output is not of their kind. */
struct fv_select_job {
    const float *output; /* of a detector, for one image after another */
    int32_t images, candidates, numbers;
    int32_t candidate_step, number_step;
    int32_t first_score, score_count; /* among a candidate's numbers */
    float min_score;
    /* Their count; then for each, in any order, its index among all images' and its numbers. */
    uint32_t *selected;
};

struct fv_gpu_module {
    const char *version; /* of the Fovea that it was built with, since jobs may change with it */

    const char *(*count)(int32_t *devices);
    const char *(*describe)(int32_t device, struct fv_gpu_properties *properties);

    const char *(*open)(int32_t device, struct fv_gpu_queue *queue);
    const char *(*close)(struct fv_gpu_queue queue);

    /* Pooled device memory, in the queue's order: work already on it may still use what is freed.
     */
    const char *(*allocate)(struct fv_gpu_queue queue, size_t size, void **memory);
    const char *(*release)(struct fv_gpu_queue queue, void *memory);

    /* Each copies `count` planes to as many of the same size. The first two go through pooled
     * pinned memory, and are done with the host's planes when they return. */
    const char *(*upload)(struct fv_gpu_queue queue, const fv_plane *from, const fv_plane *to,
                          int32_t count);
    const char *(*download)(struct fv_gpu_queue queue, const fv_plane *from, const fv_plane *to,
                            int32_t count);
    const char *(*copy)(struct fv_gpu_queue queue, const fv_plane *from, const fv_plane *to,
                        int32_t count);

    /* Later work on `queue` waits for the work that is on `other` now. */
    const char *(*follow)(struct fv_gpu_queue queue, struct fv_gpu_queue other);
    const char *(*finish)(struct fv_gpu_queue queue);

    /* All `rows` of a job whose pointers are the device's. `kernel` is an fv_kernel_id. */
    const char *(*launch)(struct fv_gpu_queue queue, int32_t kernel, const void *job, int32_t rows);

    /* The fused pass for several jobs in one launch. They share the tensor's size, layout, colour,
     * padding and elements, and differ in source, crop, target and where their tensor is. */
    const char *(*to_tensors)(struct fv_gpu_queue queue, const struct fv_to_tensor_job *jobs,
                              int32_t count);

    const char *(*select_candidates)(struct fv_gpu_queue queue, const struct fv_select_job *job);

    /* Readies this thread for another library's CUDA calls, as every call on a queue does. */
    const char *(*enter)(int32_t device);
    const char *(*free_memory)(int32_t device, int64_t *bytes);

    /* Whether `count` fails only because there is no driver or no card, which is no fault. */
    bool (*absent)(void);
};

/* The module's one symbol. */
FV_API extern const struct fv_gpu_module fv_gpu_module;

FV_END_DECLS

#endif
