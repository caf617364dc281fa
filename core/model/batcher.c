#include "model/batcher.h"

#include "kernels/batch.h"
#include "kernels/run.h"

#include <string.h>

enum {
    /* So that one batch is gathered and preprocessed while the other runs. */
    USUAL_GPU_WORKERS = 2,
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
    int32_t number;
};

struct batch {
    struct fv_request *requests[FV_MAX_BATCH];
    size_t size;
    size_t padded_size; /* what the model gets, with the last image repeated */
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

static int32_t gpu_workers_for(const fv_card *card)
{
    return card->workers ? MIN(card->workers, FV_MAX_GPU_WORKERS) : USUAL_GPU_WORKERS;
}

/* On a GPU, a model keeps to the first workers, since each holds instances of it. On a CPU there
 * are by default as many runs as the cores have room for. */
static bool may_serve(const struct worker *worker, const struct fv_request *request)
{
    const fv_card *card = request->card;
    if (worker->pool->device != FV_CPU)
        return worker->number < gpu_workers_for(card);
    if (!card->workers && card->threads == 1)
        return true;
    int32_t room = card->workers ? card->workers : MAX(1, fv_thread_count() / card->threads);
    for (const GList *link = running.head; link; link = link->next)
        room -= ((const struct batch *)link->data)->requests[0]->session == request->session;
    return room > 0;
}

static struct fv_request *oldest_ready(const struct worker *worker)
{
    const GList *link = worker->pool->waiting.head;
    while (link && !may_serve(worker, link->data))
        link = link->next;
    return link ? link->data : NULL;
}

/* 0 unless the model takes only batches of some size above 1. */
static size_t fixed_batch(const struct fv_request *request)
{
    const fv_signature *signature = fv_session_signature(request->session);
    for (size_t i = 0; !request->inputs && i < signature->input_count; i++) {
        const fv_tensor *input = &signature->inputs[i];
        if (strcmp(input->name, request->plan.tensor.name) == 0 && input->shape[0] > 1)
            return (size_t)input->shape[0];
    }
    return 0;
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

static size_t power_of_two_up_to(size_t count)
{
    return (size_t)1 << (g_bit_storage(count) - 1);
}

/* Idle cores are left their share, whereas a GPU's workers have only the one GPU between them. */
static size_t largest_batch(const struct worker_pool *pool, const struct fv_request *first)
{
    const size_t asked = (size_t)first->card->batch, fixed = fixed_batch(first);
    if (fixed)
        return asked ? MIN(asked, fixed) : fixed;
    if (!can_batch(first))
        return 1;
    const bool on_cpu = pool->device == FV_CPU;
    const size_t room = on_cpu ? MAX_CPU_BATCH_BYTES : MAX_GPU_BATCH_BYTES;
    const size_t fitting = CLAMP(room / fv_tensor_bytes(&first->plan.tensor), 1, FV_MAX_BATCH);
    if (!on_cpu)
        return asked ? asked : power_of_two_up_to(fitting);
    const size_t sharers = (size_t)pool->idle_workers + 1;
    return MIN((pool->waiting.length + sharers - 1) / sharers, asked ? asked : fitting);
}

/* A GPU plans for each size of batch, so it gets only powers of two, and the largest. A batch is
 * padded by up to a quarter, and otherwise leaves the rest for the next. */
static void round_size(struct batch *batch, size_t largest)
{
    const size_t below = power_of_two_up_to(batch->size), above = MIN(2 * below, largest);
    if (batch->size == below || 4 * batch->size < 3 * above)
        batch->size = batch->padded_size = below;
    else
        batch->padded_size = above;
}

/* Takes the oldest request and like ones behind it. */
static void gather(const struct worker *worker, struct batch *batch)
{
    struct worker_pool *pool = worker->pool;
    struct fv_request *first = oldest_ready(worker);
    const size_t largest = largest_batch(pool, first), fixed = fixed_batch(first);
    *batch = (struct batch){.requests = {first}, .size = 1};
    for (GList *link = first->link.next; link && batch->size < largest; link = link->next) {
        if (can_join(first, link->data))
            batch->requests[batch->size++] = link->data;
    }
    batch->padded_size = fixed ? fixed : batch->size;
    if (!fixed && pool->device != FV_CPU)
        round_size(batch, largest);
    for (size_t i = 0; i < batch->size; i++)
        g_queue_unlink(&pool->waiting, &batch->requests[i]->link);
}

static fv_status preprocess(const struct batch *batch, fv_buffer memory)
{
    struct fv_batch_item items[FV_MAX_BATCH];
    for (size_t i = 0; i < batch->padded_size; i++) {
        const struct fv_preprocess_plan *plan = &batch->requests[MIN(i, batch->size - 1)]->plan;
        items[i] = (struct fv_batch_item){plan->image, &plan->options};
    }
    /* With a CPU's model and a GPU's images, a batch's downloads count for its first request. */
    fv_meter_use(batch->requests[0]->caller->meter);
    const fv_status status = fv_batch_to_tensor(items, batch->padded_size, memory);
    fv_meter_use(NULL);
    return status == FV_OK ? fv_queue_check(memory.queue) : status;
}

/* Gives all their shapes, and all but `*image` their data, which goes into `keep`. */
static fv_status lay_out_inputs(const struct batch *batch, fv_tensor *inputs, fv_tensor **image,
                                GPtrArray *keep)
{
    const struct fv_request *first = batch->requests[0];
    const fv_tensor_options *options = &first->plan.options;
    for (size_t i = 0; i < fv_session_signature(first->session)->input_count; i++) {
        const struct fv_other_input *other =
            fv_other_input_find(&first->card->input.others, inputs[i].name);
        if (other) {
            FV_TRY(fv_other_input_fill(other, (int32_t)batch->padded_size, options->width,
                                       options->height, &inputs[i]));
            g_ptr_array_add(keep, (void *)inputs[i].data);
        } else {
            *image = &inputs[i];
        }
    }
    **image = first->plan.tensor;
    (*image)->shape[0] = (int64_t)batch->padded_size;
    return FV_OK;
}

static fv_status drop_padding(const struct batch *batch, fv_tensor *outputs)
{
    const struct fv_request *first = batch->requests[0];
    const size_t count = fv_session_signature(first->session)->output_count;
    for (fv_tensor *output = outputs; output < outputs + count && batch->padded_size > 1;
         output++) {
        if (output->rank < 1 || output->shape[0] != (int64_t)batch->padded_size)
            return fv_fail(
                FV_FAILED, "output '%s' does not have one row for each image of a batch; %s",
                output->name,
                fixed_batch(first) ? "export it with a batch of 1" : "give its step 'batch: 1'");
        output->shape[0] = (int64_t)batch->size;
    }
    return FV_OK;
}

static bool has_few_sizes(const fv_card *card)
{
    const int32_t fit = card->input.fit;
    return fit == FV_CARD_STRETCH || fit == FV_CARD_LETTERBOX || fit == FV_CARD_COVER;
}

static fv_status run_regions(const struct worker *worker, const struct batch *batch,
                             fv_tensor **outputs)
{
    const struct fv_request *first = batch->requests[0];
    const fv_signature *signature = fv_session_signature(first->session);
    g_autofree fv_tensor *inputs =
        g_memdup2(signature->inputs, signature->input_count * sizeof *inputs);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_auto(fv_buffer) on_host = {0};
    fv_tensor *image = inputs;
    FV_TRY(lay_out_inputs(batch, inputs, &image, others));
    if (worker->pool->device == FV_CPU) {
        FV_TRY(fv_buffer_take(NULL, fv_tensor_bytes(image), &on_host));
        image->data = on_host.data;
    } else {
        FV_TRY(
            fv_run_assign(batch->run, worker->number, inputs, image, has_few_sizes(first->card)));
    }
    fv_status status = preprocess(batch, (fv_buffer){image->queue, (uint8_t *)image->data});
    if (status == FV_OK)
        status = fv_run_execute(batch->run, inputs, outputs);
    /* The images are let go of next, and a run that failed may not have waited for their reader. */
    if (status != FV_OK && image->queue)
        FV_TRY(fv_queue_finish(image->queue));
    return status == FV_OK ? drop_padding(batch, *outputs) : status;
}

static bool find_scores(const struct fv_request *request, const fv_tensor *outputs,
                        fv_score_layout *layout)
{
    const fv_card *card = request->card;
    if (!card->decoder || !card->decoder->find_scores)
        return false;
    const size_t count = fv_session_signature(request->session)->output_count;
    g_autofree fv_tensor *shapes = g_memdup2(outputs, count * sizeof *shapes);
    for (size_t i = 0; i < count; i++) {
        shapes[i].shape[0] = 1;
        shapes[i].data = shapes[i].queue = NULL;
        if (shapes[i].dtype != FV_FLOAT32 || shapes[i].rank < 3)
            return false;
    }
    const fv_inference inference = {.tensors = shapes,
                                    .tensor_count = count,
                                    .input_width = request->plan.options.width,
                                    .input_height = request->plan.options.height};
    return count && card->decoder->find_scores(card->decoder_state, &inference, layout);
}

/* Only candidates come back from a GPU if all who asked will read no more, and agree on where. */
static fv_status collect(const struct worker *worker, const struct batch *batch,
                         const fv_tensor *outputs)
{
    fv_score_layout agreed = {0};
    float min_score = batch->requests[0]->min_score;
    bool screens = worker->pool->device != FV_CPU;
    for (size_t i = 0; screens && i < batch->size; i++) {
        fv_score_layout own = {0};
        min_score = MIN(min_score, batch->requests[i]->min_score);
        screens = min_score >= 0 && find_scores(batch->requests[i], outputs, &own) &&
                  (i == 0 || (own.output == agreed.output && own.first == agreed.first &&
                              own.count == agreed.count && own.in_columns == agreed.in_columns));
        agreed = own;
    }
    return fv_run_collect(batch->run, screens ? &agreed : NULL, min_score);
}

static fv_status run_batch(const struct worker *worker, const struct batch *batch,
                           fv_tensor **outputs)
{
    const fv_tensor *given = batch->requests[0]->inputs;
    if (given && worker->pool->device != FV_CPU)
        FV_TRY(fv_run_assign(batch->run, worker->number, given, NULL, false));
    FV_TRY(given ? fv_run_execute(batch->run, given, outputs)
                 : run_regions(worker, batch, outputs));
    return collect(worker, batch, *outputs);
}

static void answer(struct fv_request *request, fv_status status)
{
    request->status = status;
    if (--request->caller->unanswered == 0)
        g_cond_signal(&request->caller->answered);
}

/* Called with the lock, which it lets go of while the model runs. */
static void serve_next_batch(const struct worker *worker)
{
    struct batch batch;
    gather(worker, &batch);
    fv_tensor *outputs = NULL;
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
    const struct worker worker = *(struct worker *)data;
    struct worker_pool *pool = worker.pool;
    g_free(data);
    g_mutex_lock(&lock);
    for (;;) {
        while (!oldest_ready(&worker))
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

static void spawn_workers(struct worker_pool *pool, const fv_card *card)
{
    const int32_t most = pool->device == FV_CPU ? fv_thread_count() : gpu_workers_for(card);
    while ((guint)pool->idle_workers < pool->waiting.length && pool->workers < most) {
        const struct worker worker = {pool, pool->workers++};
        g_thread_unref(g_thread_new("fovea-model", work, g_memdup2(&worker, sizeof worker)));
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
    /* Not every one of a GPU's workers serves every model. */
    if (pool->device != FV_CPU)
        g_cond_broadcast(&pool->work_arrived);
    spawn_workers(pool, requests[0].card);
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
