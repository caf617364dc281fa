#include "data/queue.h"

#include "data/pool.h"

#include <string.h>

struct fv_queue {
    const struct fv_gpu_module *module;
    struct fv_gpu_queue handle;
    _Atomic(char *) error; /* the first */
};

static _Thread_local struct fv_meter *meter_in_use;

void fv_meter_use(struct fv_meter *meter)
{
    meter_in_use = meter;
}

struct fv_meter *fv_meter_in_use(void)
{
    return meter_in_use;
}

void fv_meter_count(struct fv_meter *meter, bool upload, size_t bytes)
{
    if (!meter)
        return;
    *(upload ? &meter->uploads : &meter->downloads) += 1;
    *(upload ? &meter->uploaded_bytes : &meter->downloaded_bytes) += (int64_t)bytes;
}

fv_status fv_queue_new(int32_t device, fv_queue **queue)
{
    const struct fv_gpu_module *module;
    struct fv_gpu_queue handle;
    *queue = NULL;
    FV_TRY(fv_gpu_find(device, &module));
    const char *error = module->open(device, &handle);
    if (error)
        return fv_fail(FV_FAILED, "cuda:%d: %s", device, error);
    *queue = g_atomic_rc_box_new0(fv_queue);
    (*queue)->module = module;
    (*queue)->handle = handle;
    return FV_OK;
}

fv_queue *fv_queue_ref(fv_queue *queue)
{
    return queue ? g_atomic_rc_box_acquire(queue) : NULL;
}

static void clear_queue(void *data)
{
    fv_queue *queue = data;
    const char *error = queue->module->close(queue->handle);
    if (error && !queue->error)
        fv_log(FV_LOG_WARNING, "cuda:%d: %s", queue->handle.device, error);
    g_free(queue->error);
}

void fv_queue_unref(fv_queue *queue)
{
    if (queue)
        g_atomic_rc_box_release_full(queue, clear_queue);
}

int32_t fv_queue_device(const fv_queue *queue)
{
    return queue ? queue->handle.device : FV_CPU;
}

void *fv_queue_cuda_stream(const fv_queue *queue)
{
    return queue ? queue->handle.stream : NULL;
}

/* Takes what the module returned. */
static void note(fv_queue *queue, const char *error)
{
    char *none = NULL, *copy = g_strdup(error);
    if (error && !atomic_compare_exchange_strong(&queue->error, &none, copy))
        g_free(copy);
}

fv_status fv_queue_check(fv_queue *queue)
{
    const char *error = queue ? queue->error : NULL;
    return error ? fv_fail(FV_FAILED, "cuda:%d: %s", queue->handle.device, error) : FV_OK;
}

fv_status fv_queue_finish(fv_queue *queue)
{
    if (queue)
        note(queue, queue->module->finish(queue->handle));
    return fv_queue_check(queue);
}

void fv_queue_follow(fv_queue *queue, const fv_queue *other)
{
    if (queue != other)
        note(queue, queue->module->follow(queue->handle, other->handle));
}

void fv_queue_launch(fv_queue *queue, int32_t kernel, const void *job, int32_t rows)
{
    note(queue, queue->module->launch(queue->handle, kernel, job, rows));
}

void fv_queue_launch_to_tensors(fv_queue *queue, const struct fv_to_tensor_job *jobs, int32_t count)
{
    note(queue, queue->module->to_tensors(queue->handle, jobs, count));
}

void fv_queue_select_candidates(fv_queue *queue, const struct fv_select_job *job)
{
    note(queue, queue->module->select_candidates(queue->handle, job));
}

void fv_queue_enter(fv_queue *queue)
{
    if (queue)
        note(queue, queue->module->enter(queue->handle.device));
}

fv_status fv_queue_free_memory(fv_queue *queue, int64_t *bytes)
{
    note(queue, queue->module->free_memory(queue->handle.device, bytes));
    return fv_queue_check(queue);
}

fv_status fv_buffer_take(fv_queue *queue, size_t size, fv_buffer *buffer)
{
    void *memory = queue ? NULL : fv_pool_take(size);
    const char *error = queue ? queue->module->allocate(queue->handle, size, &memory) : NULL;
    *buffer = (fv_buffer){queue, error ? NULL : memory};
    if (error)
        return fv_fail(FV_FAILED, "cuda:%d: %s", queue->handle.device, error);
    return memory ? FV_OK : fv_fail(FV_FAILED, "out of memory for a buffer of %zu bytes", size);
}

void fv_buffer_clear(fv_buffer *buffer)
{
    fv_queue *queue = buffer->queue;
    if (queue && buffer->data)
        note(queue, queue->module->release(queue->handle, buffer->data));
    else
        fv_pool_give_back(buffer->data);
    buffer->data = NULL;
}

static size_t row_bytes(const fv_plane *plane)
{
    return (size_t)plane->width * plane->channels;
}

static fv_status transfer(fv_queue *queue, bool upload, const fv_plane *from, const fv_plane *to,
                          int32_t count)
{
    const struct fv_gpu_module *module = queue->module;
    note(queue, (upload ? module->upload : module->download)(queue->handle, from, to, count));
    size_t bytes = 0;
    for (int32_t i = 0; i < count; i++)
        bytes += row_bytes(&from[i]) * from[i].height;
    fv_meter_count(meter_in_use, upload, bytes);
    return fv_queue_check(queue);
}

fv_status fv_copy_planes(fv_queue *source, const fv_plane *from, fv_queue *target,
                         const fv_plane *to, int32_t count)
{
    if (source && target) {
        fv_queue_follow(target, source);
        note(target, target->module->copy(target->handle, from, to, count));
        /* The source's memory is freed in its own queue's order. */
        fv_queue_follow(source, target);
        FV_TRY(fv_queue_check(source));
        return fv_queue_check(target);
    }
    if (source || target)
        return transfer(source ? source : target, target != NULL, from, to, count);
    for (int32_t i = 0; i < count; i++) {
        for (int32_t y = 0; y < to[i].height; y++)
            memcpy(to[i].data + y * to[i].stride, from[i].data + y * from[i].stride,
                   row_bytes(&to[i]));
    }
    return FV_OK;
}
