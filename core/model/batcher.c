#include "model/batcher.h"

#include "data/pool.h"
#include "kernels/run.h"

#include <string.h>

enum {
    MAX_BATCH = 32,
    /* On a CPU, batching pays only for inputs so small that the cost of a call matters. */
    MAX_BATCH_BYTES = 2 << 20,
};

struct fv_caller {
    GCond answered;
    size_t unanswered;
};

struct batch {
    struct fv_request *requests[MAX_BATCH];
    size_t size;
    fv_run *run;
};

static GMutex lock;
static GCond work_arrived;
static GQueue waiting; /* of requests */
static GQueue running; /* of batches */
static int32_t worker_count, idle_workers;

static bool can_join(const struct fv_request *first, const struct fv_request *other)
{
    return other->engine == first->engine && !other->inputs &&
           memcmp(other->feed.tensor.shape, first->feed.tensor.shape,
                  sizeof first->feed.tensor.shape) == 0;
}

/* Takes the oldest request and like ones behind it, leaving their share to the idle workers. */
static void gather(struct batch *batch)
{
    const size_t share = (waiting.length + idle_workers) / (idle_workers + 1);
    struct fv_request *first = g_queue_pop_head_link(&waiting)->data;
    *batch = (struct batch){.requests = {first}, .size = 1};
    if (first->inputs || !fv_engine_signature(first->engine)->batches)
        return;
    const size_t fitting = MAX_BATCH_BYTES / fv_tensor_bytes(&first->feed.tensor);
    const size_t most = MIN(MIN(share, fitting), MAX_BATCH);
    for (GList *link = waiting.head, *next; link && batch->size < most; link = next) {
        next = link->next;
        if (can_join(first, link->data)) {
            batch->requests[batch->size++] = link->data;
            g_queue_unlink(&waiting, link);
        }
    }
}

static fv_status run_regions(const struct batch *batch, uint8_t *memory, const fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    fv_tensor input = first->feed.tensor;
    const size_t bytes = fv_tensor_bytes(&input);
    for (size_t i = 0; i < batch->size; i++) {
        const struct fv_feed *feed = &batch->requests[i]->feed;
        FV_TRY(fv_image_to_tensor(feed->image, &feed->options, memory + i * bytes));
    }
    input.shape[0] = (int64_t)batch->size;
    input.data = memory;
    FV_TRY(fv_run_execute(batch->run, &input, outputs));

    const size_t output_count = fv_engine_signature(first->engine)->output_count;
    for (size_t i = 0; i < output_count && batch->size > 1; i++) {
        const fv_tensor *output = &(*outputs)[i];
        if (output->rank < 1 || output->shape[0] != input.shape[0])
            return fv_fail(FV_FAILED,
                           "output '%s' does not have one row for each image of a batch; export "
                           "the model with a batch of 1",
                           output->name);
    }
    return FV_OK;
}

static fv_status run_batch(const struct batch *batch, const fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    if (first->inputs)
        return fv_run_execute(batch->run, first->inputs, outputs);
    uint8_t *memory = fv_pool_take(batch->size * fv_tensor_bytes(&first->feed.tensor));
    if (!memory)
        return fv_fail(FV_FAILED, "out of memory for the model's input");
    const fv_status status = run_regions(batch, memory, outputs);
    fv_pool_give_back(memory);
    return status;
}

static void answer(struct fv_request *request, fv_status status)
{
    request->status = status;
    if (--request->caller->unanswered == 0)
        g_cond_signal(&request->caller->answered);
}

/* Called with the lock, which it lets go of while the model runs. */
static void serve_next_batch(void)
{
    struct batch batch;
    gather(&batch);
    const fv_tensor *outputs = NULL;
    fv_status status = fv_run_new(batch.requests[0]->engine, &batch.run);
    if (status == FV_OK) {
        g_queue_push_tail(&running, &batch);
        g_mutex_unlock(&lock);
        fv_core_occupy();
        status = run_batch(&batch, &outputs);
        fv_core_vacate();
        g_mutex_lock(&lock);
        g_queue_remove(&running, &batch);
    }
    for (size_t i = 0; i < batch.size; i++) {
        struct fv_request *request = batch.requests[i];
        request->error = status == FV_OK ? NULL : g_strdup(fv_error_message());
        request->run = status == FV_OK ? fv_run_ref(batch.run) : NULL;
        request->outputs = outputs;
        request->batch_size = batch.size;
        request->batch_index = i;
        answer(request, status != FV_OK && *request->cancelled ? FV_END : status);
    }
    fv_run_unref(batch.run);
}

static void *work(void *unused G_GNUC_UNUSED)
{
    g_mutex_lock(&lock);
    for (;;) {
        while (g_queue_is_empty(&waiting))
            g_cond_wait(&work_arrived, &lock);
        idle_workers--;
        serve_next_batch();
        idle_workers++;
    }
    return NULL;
}

static void hire_workers(void)
{
    while ((guint)idle_workers < waiting.length && worker_count < fv_thread_count()) {
        g_thread_unref(g_thread_new("fovea-model", work, NULL));
        worker_count++;
        idle_workers++;
    }
}

static void answer_cancelled(void)
{
    for (GList *link = waiting.head, *next; link; link = next) {
        struct fv_request *request = link->data;
        next = link->next;
        if (*request->cancelled) {
            g_queue_unlink(&waiting, link);
            answer(request, FV_END);
        }
    }
}

void fv_batcher_serve(struct fv_request *requests, size_t count)
{
    struct fv_caller caller = {.unanswered = count};
    g_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) {
        struct fv_request *request = &requests[i];
        request->caller = &caller;
        request->link = (GList){.data = request};
        if (*request->cancelled) {
            answer(request, FV_END);
            continue;
        }
        g_queue_push_tail_link(&waiting, &request->link);
        g_cond_signal(&work_arrived);
    }
    hire_workers();
    while (caller.unanswered)
        g_cond_wait(&caller.answered, &lock);
    g_mutex_unlock(&lock);
    g_cond_clear(&caller.answered);
}

void fv_batcher_notice_cancellation(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    answer_cancelled();
    for (GList *link = running.head; link; link = link->next) {
        const struct batch *batch = link->data;
        bool wanted = false;
        for (size_t i = 0; i < batch->size; i++)
            wanted |= !*batch->requests[i]->cancelled;
        if (!wanted)
            fv_run_abort(batch->run);
    }
}
