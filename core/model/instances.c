#include "model/instances.h"

#include <string.h>

enum {
    MAX_FIXED = 24,
    IDLE_RUNS = 1000, /* an instance that has sat out so many makes way for another */
    SIGHTINGS_NEEDED = 3,
    MAX_SIGHTINGS = 256,
    MAX_FAILURES = 2,
};

struct instance {
    const fv_engine *engine;
    void *handle;    /* with NULL, the general instance runs in its place, or else the model */
    fv_buffer image; /* a CUDA graph knows it by its address */
    size_t image_bytes;
    uint64_t last_run;
};

struct fv_instances {
    const fv_engine *engine;
    void *model;
    const fv_signature *signature;
    fv_queue *queue;
    int64_t reserve; /* of the GPU's memory, for frames and for other programs */
    struct instance *general, *chosen;
    GHashTable *fixed, *sightings; /* by describe_shapes() */
    uint64_t runs;
    int32_t failures; /* of fixed instances */
};

static struct instance *instance_new(const fv_engine *engine)
{
    return g_memdup2(&(struct instance){.engine = engine}, sizeof(struct instance));
}

static void instance_free(void *data)
{
    struct instance *instance = data;
    if (instance->handle)
        instance->engine->close_instance(instance->handle);
    fv_buffer_clear(&instance->image);
    g_free(instance);
}

fv_status fv_instances_new(const fv_engine *engine, void *model, const fv_signature *signature,
                           int32_t device, fv_instances **instances)
{
    struct fv_gpu_properties gpu;
    fv_queue *queue;
    FV_TRY(fv_gpu_describe(device, &gpu));
    FV_TRY(fv_queue_new(device, &queue));
    *instances = g_new(fv_instances, 1);
    **instances = (fv_instances){
        .engine = engine,
        .model = model,
        .signature = signature,
        .queue = queue,
        .reserve = MIN(gpu.memory / 4, (int64_t)4 << 30),
        .general = instance_new(engine),
        .fixed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, instance_free),
        .sightings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .failures = engine->instantiate ? 0 : MAX_FAILURES};
    return FV_OK;
}

void fv_instances_free(fv_instances *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->fixed);
    g_hash_table_unref(self->sightings);
    instance_free(self->general);
    fv_queue_unref(self->queue);
    g_free(self);
}

fv_queue *fv_instances_queue(const fv_instances *self)
{
    return self->queue;
}

static char *describe_shapes(const fv_instances *self, const fv_tensor *inputs)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < self->signature->input_count; i++) {
        g_autofree char *described = fv_tensor_describe(&inputs[i]);
        g_string_append_printf(text, "%s%s%s", i ? ", " : "", described,
                               inputs[i].queue ? "" : " on the host");
    }
    return g_string_free(text, FALSE);
}

static bool has_recurred(fv_instances *self, const char *shapes)
{
    if (g_hash_table_size(self->sightings) == MAX_SIGHTINGS)
        g_hash_table_remove_all(self->sightings);
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(self->sightings, shapes)) + 1;
    g_hash_table_insert(self->sightings, g_strdup(shapes),
                        GINT_TO_POINTER(MIN(count, SIGHTINGS_NEEDED)));
    return count >= SIGHTINGS_NEEDED;
}

static gboolean is_idle(void *shapes G_GNUC_UNUSED, void *instance, void *self)
{
    return ((struct instance *)instance)->last_run + IDLE_RUNS < ((fv_instances *)self)->runs;
}

static bool has_room(fv_instances *self)
{
    g_hash_table_foreach_remove(self->fixed, is_idle, self);
    int64_t unused;
    if (g_hash_table_size(self->fixed) == MAX_FIXED ||
        fv_queue_free_memory(self->queue, &unused) != FV_OK)
        return false;
    if (unused < self->reserve)
        fv_log_once(FV_LOG_WARNING,
                    "cuda:%d is short of memory, so models are slow whenever the size of a batch "
                    "changes; give them a smaller 'batch', or 'workers: 1'",
                    fv_queue_device(self->queue));
    return unused >= self->reserve;
}

static void note_failure(fv_instances *self)
{
    fv_log(++self->failures == MAX_FAILURES ? FV_LOG_WARNING : FV_LOG_DEBUG,
           "a model on cuda:%d is slow whenever the size of a batch changes, since an instance "
           "for one size failed: %s",
           fv_queue_device(self->queue), fv_error_message());
}

/* NULL if these shapes are left to the general instance. */
static struct instance *fixed_instance(fv_instances *self, const fv_tensor *inputs, bool recurs)
{
    g_autofree char *shapes = describe_shapes(self, inputs);
    struct instance *instance = g_hash_table_lookup(self->fixed, shapes);
    if (instance || self->failures >= MAX_FAILURES || !(recurs || has_recurred(self, shapes)) ||
        !has_room(self))
        return instance;
    void *handle = NULL;
    const fv_status status = self->engine->instantiate(self->model, self->queue, inputs, &handle);
    if (status != FV_OK && status != FV_SKIP) {
        note_failure(self);
        return NULL;
    }
    fv_log(FV_LOG_DEBUG, "cuda:%d has a new instance for %s", fv_queue_device(self->queue), shapes);
    instance = instance_new(self->engine);
    instance->handle = handle;
    g_hash_table_insert(self->fixed, g_steal_pointer(&shapes), instance);
    return instance;
}

fv_status fv_instances_choose(fv_instances *self, const fv_tensor *inputs, fv_tensor *image,
                              bool recurs)
{
    if (image)
        image->queue = self->queue;
    struct instance *instance = fixed_instance(self, inputs, recurs);
    instance = self->chosen = instance ? instance : self->general;
    instance->last_run = ++self->runs;
    if (!image)
        return FV_OK;
    if (instance->image_bytes < fv_tensor_bytes(image)) {
        fv_buffer_clear(&instance->image);
        instance->image_bytes = 0;
        FV_TRY(fv_buffer_take(self->queue, fv_tensor_bytes(image), &instance->image));
        instance->image_bytes = fv_tensor_bytes(image);
    }
    image->data = instance->image.data;
    return FV_OK;
}

static fv_status open_general(fv_instances *self)
{
    if (self->general->handle || !self->engine->instantiate)
        return FV_OK;
    return self->engine->instantiate(self->model, self->queue, NULL, &self->general->handle);
}

static fv_status run_general(fv_instances *self, void *run, const fv_tensor *inputs,
                             fv_tensor *outputs)
{
    FV_TRY(open_general(self));
    return self->general->handle
               ? self->engine->run_instance(self->general->handle, run, inputs, outputs)
               : self->engine->run(self->model, run, inputs, outputs);
}

static gboolean is_same(void *shapes G_GNUC_UNUSED, void *instance, void *other)
{
    return instance == other;
}

fv_status fv_instances_run(fv_instances *self, void *run, const atomic_bool *aborted,
                           const fv_tensor *inputs, fv_tensor *outputs)
{
    struct instance *fixed = self->chosen;
    if (fixed == self->general || !fixed->handle)
        return run_general(self, run, inputs, outputs);
    fv_status status = self->engine->run_instance(fixed->handle, run, inputs, outputs);
    if (status == FV_OK)
        return FV_OK;
    /* Its memory goes first, since that may be what is short. */
    g_autofree char *cause = g_strdup(fv_error_message());
    g_auto(fv_buffer) image = fixed->image;
    fixed->image.data = NULL;
    g_hash_table_foreach_remove(self->fixed, is_same, fixed);
    if (*aborted)
        return fv_fail(status, "%s", cause);
    FV_TRY(run_general(self, run, inputs, outputs));
    fv_fail(FV_FAILED, "%s", cause);
    note_failure(self);
    return FV_OK;
}

/* False unless the declaration and `size` leave nothing open. */
static bool close_shape(fv_tensor *image, fv_rect size)
{
    if (image->rank != 4)
        return false;
    int64_t *sides = &image->shape[image->shape[1] > 0 && image->shape[1] <= 4 ? 2 : 1];
    image->shape[0] = MAX(image->shape[0], 1);
    sides[0] = sides[0] < 0 ? size.height : sides[0];
    sides[1] = sides[1] < 0 ? size.width : sides[1];
    size_t bytes = 1;
    for (int32_t axis = 0; axis < image->rank; axis++) {
        if (image->shape[axis] < 1 || !g_size_checked_mul(&bytes, bytes, image->shape[axis]))
            return false;
    }
    return bytes < 1 << 28;
}

fv_status fv_instances_try_out(fv_instances *self, fv_rect size)
{
    const fv_engine *engine = self->engine;
    const fv_signature *signature = self->signature;
    FV_TRY(open_general(self));
    if (!engine->instantiate || signature->input_count != 1)
        return FV_OK;
    fv_tensor image = signature->inputs[0];
    if (!close_shape(&image, size))
        return FV_OK;
    g_autofree void *zeros = g_malloc0(fv_tensor_bytes(&image));
    g_autofree fv_tensor *outputs =
        g_memdup2(signature->outputs, signature->output_count * sizeof *outputs);
    void *run = NULL;
    if (engine->begin)
        FV_TRY(engine->begin(self->model, &run));
    image.data = zeros;
    const fv_status status = run_general(self, run, &image, outputs);
    if (engine->end)
        engine->end(self->model, run);
    return status;
}
