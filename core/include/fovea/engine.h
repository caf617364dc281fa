/* Writing an inference engine: what loads a model's file and runs it on tensors. Export one with
 * FV_ENGINE(), and a card or a step can name it as its `engine`.
 *
 * Core does the rest. It finds the file, loads it once for all streams, preprocesses, batches, and
 * calls `run` from its model workers. Callbacks that fail state the cause with fv_fail(). */
#ifndef FOVEA_ENGINE_H
#define FOVEA_ENGINE_H

#include <fovea/device.h>
#include <fovea/tensor.h>

FV_BEGIN_DECLS

#define FV_MAX_BATCH 32

/* A card's `provider` and `precision`. */
typedef enum fv_provider {
    FV_PROVIDER_AUTO = 0,
    FV_PROVIDER_CUDA = 1,
    FV_PROVIDER_TENSORRT = 2,
} fv_provider;

typedef enum fv_precision {
    FV_PRECISION_FP32 = 0,
    FV_PRECISION_FP16 = 1,
} fv_precision;

/* How a model is to be loaded. Streams share it if they agree on all of this. */
typedef struct fv_engine_options {
    int32_t device;  /* a GPU's number, or FV_CPU */
    int32_t threads; /* for one run; up to fv_thread_count() runs come at once */
    /* The first input must take any height and width, whatever the file declares. */
    bool dynamic_shapes;
    const char *cache; /* a folder for what is costly to make; it may not exist yet */

    /* Zero on the CPU. */
    const char *gpu; /* its name and compute capability */
    fv_provider provider;
    fv_precision precision;
    fv_rect smallest, largest; /* the sizes of the images that will come; zero if unknown */
} fv_engine_options;

/* What a loaded model declares. Its tensors have names, no data, and -1 for a dynamic dimension. */
typedef struct fv_signature {
    const fv_tensor *inputs, *outputs;
    size_t input_count, output_count;
    bool on_gpu; /* it runs on the GPU that was asked for, and takes inputs that are there */
} fv_signature;

/* Whether every input and output leads with a dynamic axis. */
FV_API bool fv_signature_has_batch_axis(const fv_signature *signature);

/* Where an engine sends what a file says of itself. */
typedef struct fv_model_metadata {
    void (*add)(void *user, const char *key, const char *value);
    void *user;
    int64_t output_columns; /* set it to the length of the first output's last axis, if fixed */
} fv_model_metadata;

typedef struct fv_engine {
    size_t struct_size;
    const char *name;
    const char *help;
    const char *title;           /* its name in `fovea doctor`, if that differs */
    const char *const *suffixes; /* with FV_CHOICES, of the files that it reads: ".onnx" */
    bool uses_gpu;               /* otherwise its options always have FV_CPU */

    /* For an engine that was left out of a build: how to get it. It then needs no callbacks. */
    const char *unavailable;

    /* For `fovea doctor`: loads its libraries, and gives a line with their version, for free().
     * An engine that uses a GPU is also asked about each provider, with a `gpu` if one answers. It
     * should then run something small there, since `device: auto` goes by the outcome. */
    fv_status (*probe)(const fv_engine_options *options, char **detail);

    /* Required. Sets `*model`, which the calls below get, and fills the zeroed `signature` with
     * what lasts as long. Heavy libraries are best loaded here, with fv_load_symbol(). */
    fv_status (*load)(const char *path, const fv_engine_options *options, void **model,
                      fv_signature *signature);

    /* Called whenever `load` set `*model`, even if it then failed. */
    void (*unload)(void *model);

    /* Makes the state of one run, for the three calls below. It must not block. */
    fv_status (*begin)(void *model, void **run);

    /* Required, and called from several threads at once. Inputs and outputs are in the signature's
     * order; `outputs` come as declared, and need their shapes, and data that lasts until `end`.
     * On a GPU, an input with a `queue` is ready in that queue's order, so either launch on it or
     * call fv_queue_finish(). An output may be left on such a queue, and core downloads it. */
    fv_status (*run)(void *model, void *run, const fv_tensor *inputs, fv_tensor *outputs);

    /* From another thread, before or during `run`: makes that fail soon. It must not block. */
    void (*abort)(void *model, void *run);
    void (*end)(void *model, void *run);

    /* The path of a second file that holds the model's weights, for free(); or NULL. */
    char *(*weights_file)(const char *path);

    /* Reads a file's metadata without loading it, so that an export that describes itself needs no
     * card. Every engine that reads the file's kind is asked. */
    void (*read_metadata)(const char *path, fv_model_metadata *metadata);

    /* All three or none, for a GPU. Each worker then has instances of the model to itself, which
     * work in the order of its `queue`, and `run` is not called.
     *
     * With `inputs`, which have no data yet, the instance only ever gets those shapes, and those
     * with a queue at one address; FV_SKIP if that would gain nothing. With NULL it gets any.
     * Outputs on the queue need last only until the instance's next run. */
    fv_status (*instantiate)(void *model, fv_queue *queue, const fv_tensor *inputs,
                             void **instance);
    fv_status (*run_instance)(void *instance, void *run, const fv_tensor *inputs,
                              fv_tensor *outputs);
    void (*close_instance)(void *instance);
} fv_engine;

/* For an engine's own operators: to[i] = table[from[i]], with the CPU's vector instructions. */
FV_API void fv_look_up_bytes(const uint8_t table[256], const uint8_t *from, uint8_t *to,
                             int32_t count);

FV_END_DECLS

#endif
