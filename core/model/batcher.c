#include "model/batcher.h"

#include "kernels/batch.h"
#include "kernels/run.h"

enum {
    /* So that one batch is gathered and preprocessed while the other runs. */
    WORKERS_A_GPU = 2,
    /* On a CPU, batching pays only for inputs so small that the cost of a call matters. */
    MAX_CPU_BATCH_BYTES = 2 << 20,
    MAX_GPU_BATCH_BYTES = 256 << 20,
};

struct fv_caller {
    GCond answered;
    size_t unanswered;
    struct fv_meter *meter;
};

/* The workers of one device. */
struct worker_pool {
    int32_t device;
    GCond work_arrived;
    GQueue waiting; /* of requests */
    int32_t workers, idle_workers;
};

struct worker {
    struct worker_pool *pool;
    fv_queue *queue; /* on a GPU, from its first batch on */
};

struct batch {
    struct fv_request *requests[FV_MAX_BATCH];
    size_t size;
    fv_run *run;
};

static GMutex lock;
static GQueue pools;
static GQueue running; /* of batches */

static bool can_join(const struct fv_request *first, const struct fv_request *other)
{
    return other->session == first->session && !other->inputs &&
           first->card->batch == other->card->batch &&
           first->card->input.others.key == other->card->input.others.key &&
           fv_plans_match(&first->plan, &other->plan);
}

/* By default, as many runs as the cores have room for. */
static bool has_room(const struct worker_pool *pool, const struct fv_request *request)
{
    const fv_card *card = request->card;
    if (!card->workers && (card->threads == 1 || pool->device != FV_CPU))
        return true;
    int32_t room = card->workers ? card->workers : MAX(1, fv_thread_count() / card->threads);
    for (const GList *link = running.head; link; link = link->next)
        room -= ((const struct batch *)link->data)->requests[0]->session == request->session;
    return room > 0;
}

static struct fv_request *oldest_ready(const struct worker_pool *pool)
{
    const GList *link = pool->waiting.head;
    while (link && !has_room(pool, link->data))
        link = link->next;
    return link ? link->data : NULL;
}

/* A detector's [any, columns] has a row for each object, whichever image that is in. */
static bool can_batch(const struct fv_request *request)
{
    const fv_signature *signature = fv_session_signature(request->session);
    bool has_image_axis = !request->card->decoder;
    for (size_t i = 0; i < signature->output_count; i++)
        has_image_axis |= signature->outputs[i].rank > 2;
    return !request->inputs && fv_signature_has_batch_axis(signature) && has_image_axis;
}

/* Takes the oldest request and like ones behind it. Idle cores are left their share, whereas a
 * GPU's workers have only the one GPU between them. */
static void gather(struct worker_pool *pool, struct batch *batch)
{
    const bool on_cpu = pool->device == FV_CPU;
    const size_t sharers = on_cpu ? pool->idle_workers + 1 : 1;
    const size_t share = (pool->waiting.length + sharers - 1) / sharers;
    struct fv_request *first = oldest_ready(pool);
    g_queue_unlink(&pool->waiting, &first->link);
    *batch = (struct batch){.requests = {first}, .size = 1};
    if (!can_batch(first))
        return;
    const size_t fitting =
        (on_cpu ? MAX_CPU_BATCH_BYTES : MAX_GPU_BATCH_BYTES) / fv_tensor_bytes(&first->plan.tensor);
    const size_t most =
        MIN(share, first->card->batch ? (size_t)first->card->batch : MIN(fitting, FV_MAX_BATCH));
    for (GList *link = pool->waiting.head, *next; link && batch->size < most; link = next) {
        next = link->next;
        if (can_join(first, link->data)) {
            batch->requests[batch->size++] = link->data;
            g_queue_unlink(&pool->waiting, link);
        }
    }
}

static fv_status preprocess(const struct batch *batch, fv_buffer memory)
{
    struct fv_batch_item items[FV_MAX_BATCH];
    for (size_t i = 0; i < batch->size; i++)
        items[i] = (struct fv_batch_item){batch->requests[i]->plan.image,
                                          &batch->requests[i]->plan.options};
    /* With a CPU's model and a GPU's images, a batch's downloads count for its first request. */
    fv_meter_use(batch->requests[0]->caller->meter);
    const fv_status status = fv_batch_to_tensor(items, batch->size, memory);
    fv_meter_use(NULL);
    return status == FV_OK ? fv_queue_check(memory.queue) : status;
}

static fv_status run_with_others(const struct batch *batch, const fv_tensor *image,
                                 const fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    const fv_signature *signature = fv_session_signature(first->session);
    const fv_tensor_options *options = &first->plan.options;
    g_autofree fv_tensor *inputs =
        g_memdup2(signature->inputs, signature->input_count * sizeof *inputs);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    for (fv_tensor *input = inputs; input < inputs + signature->input_count; input++) {
        const struct fv_other_input *other =
            fv_other_input_find(&first->card->input.others, input->name);
        if (other) {
            FV_TRY(fv_other_input_fill(other, (int32_t)batch->size, options->width, options->height,
                                       input));
            g_ptr_array_add(memory, (void *)input->data);
        } else {
            *input = *image;
        }
    }
    return fv_run_execute(batch->run, inputs, outputs);
}

static fv_status run_regions(const struct batch *batch, fv_queue *queue, const fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    fv_tensor input = first->plan.tensor;
    input.shape[0] = (int64_t)batch->size;
    g_auto(fv_buffer) memory = {0};
    FV_TRY(fv_buffer_take(queue, fv_tensor_bytes(&input), &memory));
    FV_TRY(preprocess(batch, memory));
    input.data = memory.data;
    input.queue = queue;
    FV_TRY(run_with_others(batch, &input, outputs));

    const size_t output_count = fv_session_signature(first->session)->output_count;
    for (size_t i = 0; i < output_count && batch->size > 1; i++) {
        const fv_tensor *output = &(*outputs)[i];
        if (output->rank < 1 || output->shape[0] != input.shape[0])
            return fv_fail(FV_FAILED,
                           "output '%s' does not have one row for each image of a batch; give its "
                           "step 'batch: 1'",
                           output->name);
    }
    return FV_OK;
}

static fv_status run_batch(struct worker *worker, const struct batch *batch,
                           const fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    if (first->inputs)
        return fv_run_execute(batch->run, first->inputs, outputs);
    /* A queue's failure is for good, and must not be that of every later stream. */
    if (fv_queue_check(worker->queue) != FV_OK)
        g_clear_pointer(&worker->queue, fv_queue_unref);
    if (worker->pool->device != FV_CPU && !worker->queue)
        FV_TRY(fv_queue_new(worker->pool->device, &worker->queue));
    return run_regions(batch, worker->queue, outputs);
}

static void answer(struct fv_request *request, fv_status status)
{
    request->status = status;
    if (--request->caller->unanswered == 0)
        g_cond_signal(&request->caller->answered);
}

/* Called with the lock, which it lets go of while the model runs. */
static void serve_next_batch(struct worker *worker)
{
    struct batch batch;
    gather(worker->pool, &batch);
    const fv_tensor *outputs = NULL;
    fv_status status = fv_run_new(batch.requests[0]->session, &batch.run);
    if (status == FV_OK) {
        g_queue_push_tail(&running, &batch);
        g_mutex_unlock(&lock);
        fv_core_occupy();
        status = run_batch(worker, &batch, &outputs);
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

static void *work(void *data)
{
    struct worker_pool *pool = data;
    struct worker worker = {.pool = pool};
    g_mutex_lock(&lock);
    for (;;) {
        while (!oldest_ready(pool))
            g_cond_wait(&pool->work_arrived, &lock);
        pool->idle_workers--;
        serve_next_batch(&worker);
        pool->idle_workers++;
    }
    return NULL;
}

static struct worker_pool *pool_for(int32_t device)
{
    for (GList *link = pools.head; link; link = link->next) {
        if (((struct worker_pool *)link->data)->device == device)
            return link->data;
    }
    struct worker_pool *pool = g_new0(struct worker_pool, 1);
    pool->device = device;
    g_queue_push_tail(&pools, pool);
    return pool;
}

static void spawn_workers(struct worker_pool *pool)
{
    const int32_t most = pool->device == FV_CPU ? fv_thread_count() : WORKERS_A_GPU;
    while ((guint)pool->idle_workers < pool->waiting.length && pool->workers < most) {
        g_thread_unref(g_thread_new("fovea-model", work, pool));
        pool->workers++;
        pool->idle_workers++;
    }
}

static void answer_cancelled(struct worker_pool *pool)
{
    for (GList *link = pool->waiting.head, *next; link; link = next) {
        struct fv_request *request = link->data;
        next = link->next;
        if (*request->cancelled) {
            g_queue_unlink(&pool->waiting, link);
            answer(request, FV_END);
        }
    }
}

void fv_batcher_serve(struct fv_request *requests, size_t count)
{
    if (count == 0)
        return;
    struct fv_caller caller = {.unanswered = count, .meter = fv_meter_in_use()};
    g_mutex_lock(&lock);
    struct worker_pool *pool = pool_for(fv_session_device(requests[0].session));
    for (size_t i = 0; i < count; i++) {
        struct fv_request *request = &requests[i];
        request->caller = &caller;
        request->link = (GList){.data = request};
        if (*request->cancelled) {
            answer(request, FV_END);
            continue;
        }
        g_queue_push_tail_link(&pool->waiting, &request->link);
        g_cond_signal(&pool->work_arrived);
    }
    spawn_workers(pool);
    while (caller.unanswered)
        g_cond_wait(&caller.answered, &lock);
    g_mutex_unlock(&lock);
    g_cond_clear(&caller.answered);
}

void fv_batcher_notice_cancellation(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (GList *link = pools.head; link; link = link->next)
        answer_cancelled(link->data);
    for (GList *link = running.head; link; link = link->next) {
        const struct batch *batch = link->data;
        bool wanted = false;
        for (size_t i = 0; i < batch->size; i++)
            wanted |= !*batch->requests[i]->cancelled;
        if (!wanted)
            fv_run_abort(batch->run);
    }
}
