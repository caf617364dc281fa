/* Memory, copies and kernels on a queue. Where one may be NULL, that is said. */
#ifndef FOVEA_DATA_QUEUE_H
#define FOVEA_DATA_QUEUE_H

#include "data/gpu.h"

#include <fovea/device.h>

#include <glib.h>
#include <stdatomic.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_queue, fv_queue_unref)

/* Pooled memory on a GPU or, with no queue, on the host. It may be freed while work that uses it is
 * still on its queue, and must not outlive that. */
typedef struct fv_buffer {
    fv_queue *queue;
    uint8_t *data;
} fv_buffer;

FV_MUST_CHECK fv_status fv_buffer_take(fv_queue *queue, size_t size, fv_buffer *buffer);
void fv_buffer_clear(fv_buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fv_buffer, fv_buffer_clear)

/* Either queue may be NULL, but two that are not must be on one GPU. */
FV_MUST_CHECK fv_status fv_copy_planes(fv_queue *source, const fv_plane *from, fv_queue *target,
                                       const fv_plane *to, int32_t count);

/* As on the GPU itself, the failure of one of these shows later: in fv_queue_check(), and in every
 * call that waits or transfers. */
void fv_queue_launch(fv_queue *queue, int32_t kernel, const void *job, int32_t rows);
void fv_queue_launch_to_tensors(fv_queue *queue, const struct fv_to_tensor_job *jobs,
                                int32_t count);
void fv_queue_select_candidates(fv_queue *queue, const struct fv_select_job *job);
void fv_queue_follow(fv_queue *queue, const fv_queue *other);

/* Before a plugin's or a library's own CUDA calls on this thread. `queue` may be NULL. */
void fv_queue_enter(fv_queue *queue);

/* Of its GPU, in bytes. */
FV_MUST_CHECK fv_status fv_queue_free_memory(fv_queue *queue, int64_t *bytes);

/* Does not wait. FV_OK for NULL. */
FV_MUST_CHECK fv_status fv_queue_check(fv_queue *queue);

/* Counts what crosses between the host and a GPU. */
struct fv_meter {
    atomic_int_fast64_t uploads, uploaded_bytes, downloads, downloaded_bytes;
};

/* This thread's transfers go to `meter`, which may be NULL, until the next call. */
void fv_meter_use(struct fv_meter *meter);
struct fv_meter *fv_meter_in_use(void);

/* For transfers that another library makes. `meter` may be NULL. */
void fv_meter_count(struct fv_meter *meter, bool upload, size_t bytes);

#endif
