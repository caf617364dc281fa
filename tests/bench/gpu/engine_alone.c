/* usage: engine_alone MODEL.onnx WIDTH HEIGHT SECONDS INSTANCESxBATCH...
 *
 * Prints, for each such pair, how many frames a second the engine `onnxruntime` does on the first
 * GPU, with no pipeline. The input is on the card already, and the outputs stay there. */
#include "side_by_side.h"

#include <fovea/catalog.h>
#include <fovea/engine.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROW_BYTES = 16384, /* which no alignment pads */
    WARM_UP_RUNS = 4,  /* the runtime captures its CUDA graph in the third */
};

struct task {
    const fv_engine *engine;
    void *model;
    fv_signature signature;
    int32_t width, height, batch;
};

struct worker {
    const struct task *task;
    fv_queue *queue;
    fv_image *memory;
    fv_tensor input;
    void *instance;
};

static void check(fv_status status)
{
    if (status != FV_OK) {
        fprintf(stderr, "engine_alone: %s\n", fv_error_message());
        exit(2);
    }
}

/* Of pixel values, since a card runs faster on zeros. An image is how the API allocates there. */
static fv_image *noise_on(fv_queue *queue, size_t bytes)
{
    const fv_image_info info = {
        .format = FV_GRAY8, .width = ROW_BYTES, .height = (int32_t)(bytes / ROW_BYTES + 1)};
    fv_image *image, *moved;
    fv_pixels pixels;
    check(fv_image_new(&info, &image, &pixels));
    for (int32_t y = 0; y < info.height; y++) {
        float *row = (float *)(void *)(pixels.planes[0].data + y * pixels.planes[0].stride);
        for (size_t x = 0; x < ROW_BYTES / sizeof *row; x++)
            row[x] = (float)((x * 7919 + (size_t)y * 104729) % 251);
    }
    check(fv_image_move(image, queue, &moved));
    check(fv_queue_finish(queue));
    fv_image_unref(image);
    return moved;
}

static int32_t run_batch(void *data)
{
    const struct worker *worker = data;
    const struct task *task = worker->task;
    g_autofree fv_tensor *outputs =
        g_memdup2(task->signature.outputs, task->signature.output_count * sizeof *outputs);
    void *run;
    check(task->engine->begin(task->model, &run));
    check(task->engine->run_instance(worker->instance, run, &worker->input, outputs));
    check(fv_queue_finish(worker->queue));
    task->engine->end(task->model, run);
    return task->batch;
}

static void *open_instance(const void *data)
{
    const struct task *task = data;
    struct worker *worker = g_new0(struct worker, 1);
    worker->task = task;
    check(fv_queue_new(0, &worker->queue));
    worker->input = (fv_tensor){.name = task->signature.inputs[0].name,
                                .dtype = FV_FLOAT32,
                                .rank = 4,
                                .shape = {task->batch, 3, task->height, task->width},
                                .queue = worker->queue};
    fv_status status =
        task->engine->instantiate(task->model, worker->queue, &worker->input, &worker->instance);
    if (status == FV_SKIP)
        status = task->engine->instantiate(task->model, worker->queue, NULL, &worker->instance);
    check(status);
    worker->memory = noise_on(worker->queue, fv_tensor_bytes(&worker->input));
    worker->input.data = fv_image_planes(worker->memory).planes[0].data;
    for (int32_t i = 0; i < WARM_UP_RUNS; i++)
        run_batch(worker);
    return worker;
}

static void close_instance(void *data)
{
    struct worker *worker = data;
    worker->task->engine->close_instance(worker->instance);
    fv_image_unref(worker->memory);
    fv_queue_unref(worker->queue);
    g_free(worker);
}

static void load(fv_catalog *catalog, const char *path, struct task *task)
{
    for (size_t i = 0; (task->engine = fv_catalog_engine(catalog, i)); i++) {
        if (g_str_equal(task->engine->name, "onnxruntime"))
            break;
    }
    g_assert(task->engine);
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "fovea", "engines", NULL);
    const fv_rect size = {.width = task->width, .height = task->height};
    const fv_engine_options options = {.threads = 1,
                                       .dynamic_shapes = true,
                                       .cache = cache,
                                       .gpu = "the first GPU",
                                       .provider = FV_PROVIDER_CUDA,
                                       .smallest = size,
                                       .largest = size};
    check(task->engine->load(path, &options, &task->model, &task->signature));
    if (!task->signature.on_gpu || !fv_signature_has_batch_axis(&task->signature))
        check(fv_fail(FV_FAILED, "%s does not run in batches on the GPU", path));
}

int main(int argc, char **argv)
{
    if (argc < 6) {
        fputs("usage: engine_alone MODEL.onnx WIDTH HEIGHT SECONDS INSTANCESxBATCH...\n", stderr);
        return 2;
    }
    g_setenv("FOVEA_CUDA_GRAPHS", "1", FALSE); /* as the command does */
    fv_catalog *catalog = fv_catalog_new();
    struct task task = {.width = (int32_t)strtol(argv[2], NULL, 10),
                        .height = (int32_t)strtol(argv[3], NULL, 10)};
    load(catalog, argv[1], &task);
    const struct work work = {open_instance, run_batch, close_instance};
    for (int i = 5; i < argc; i++) {
        char *cross;
        const int32_t instances = (int32_t)strtol(argv[i], &cross, 10);
        task.batch = *cross == 'x' ? (int32_t)strtol(cross + 1, NULL, 10) : 1;
        printf("%s %f\n", argv[i], side_by_side(&work, &task, instances, strtod(argv[4], NULL)));
    }
    task.engine->unload(task.model);
    fv_catalog_free(catalog);
    return 0;
}
