#include "model/model.h"

#include "data/image.h"
#include "data/tensor.h"
#include "model/batcher.h"
#include "model/store.h"

#include <string.h>

struct fv_model {
    const fv_card *card;
    fv_arena *arena;
    fv_session *session;
    fv_queue *queue; /* where its inputs are made */
    float min_score;
    atomic_bool interrupted;
    struct fv_output_kinds output_kinds;
};

/* What an inference keeps alive. */
struct backing {
    fv_model *model;
    fv_run *run;
};

fv_model *fv_model_new(const fv_card *card, fv_arena *arena)
{
    fv_model *model = g_atomic_rc_box_new0(fv_model);
    model->card = card;
    model->min_score = -1;
    model->arena = fv_arena_ref(arena);
    model->output_kinds.kinds = g_array_new(FALSE, TRUE, sizeof(uint8_t));
    return model;
}

static void clear_model(void *data)
{
    fv_model *model = data;
    fv_session_release(model->session);
    fv_queue_unref(model->queue);
    fv_arena_unref(model->arena);
    g_array_unref(model->output_kinds.kinds);
    g_mutex_clear(&model->output_kinds.lock);
}

void fv_model_unref(fv_model *model)
{
    if (model)
        g_atomic_rc_box_release_full(model, clear_model);
}

static bool trims_letterbox(const fv_card *card)
{
    return card->input.fit == FV_CARD_LETTERBOX && card->input.multiple_of;
}

fv_status fv_model_load(fv_model *model, fv_queue *queue)
{
    g_autofree char *path = NULL;
    FV_TRY(fv_store_check(model->card));
    FV_TRY(fv_store_fetch(model->card, &model->interrupted, &path));
    const fv_card *card = model->card;
    fv_engine_options options = {.dynamic_shapes = trims_letterbox(card),
                                 .device = fv_queue_device(queue),
                                 .threads = card->threads};
    if (queue) {
        options.provider = card->provider;
        options.precision = card->precision;
        fv_plan_bounds(card, &options.smallest, &options.largest);
    }
    model->queue = fv_queue_ref(queue);
    const fv_status status = fv_session_acquire(card->engine, path, options, &model->session);
    if (status != FV_OK && card->source_count && options.provider == FV_PROVIDER_AUTO)
        return fv_fail(status, "%s; if that file is damaged, delete it, and it is fetched again",
                       fv_error_message());
    return status;
}

int32_t fv_model_device(const fv_model *model)
{
    return fv_session_device(model->session);
}

void fv_model_set_min_score(fv_model *model, float min_score)
{
    model->min_score = min_score;
}

void fv_model_interrupt(fv_model *model)
{
    model->interrupted = true;
    fv_batcher_notice_cancellation();
}

const fv_card *fv_model_card(const fv_model *model)
{
    return model->card;
}

const fv_signature *fv_model_signature(const fv_model *model)
{
    return model->session ? fv_session_signature(model->session) : NULL;
}

struct fv_output_kinds *fv_model_output_kinds(const fv_model *model)
{
    return (struct fv_output_kinds *)&model->output_kinds;
}

const char *fv_model_name(const fv_model *model)
{
    return model->card->name;
}

fv_texts fv_model_labels(const fv_model *model)
{
    return model->card->labels;
}

const fv_decoder *fv_model_decoder(const fv_model *model)
{
    return model ? model->card->decoder : NULL;
}

fv_status fv_model_input_sizes(const fv_model *model, fv_input_sizes *sizes)
{
    if (sizes->struct_size < sizeof *sizes)
        return fv_fail(FV_INVALID, "set 'struct_size' before asking for a model's input sizes");
    fv_plan_input_sizes(model->card, fv_session_signature(model->session), sizes);
    return FV_OK;
}

fv_status fv_model_check_classes(const fv_model *model, int64_t classes)
{
    const int64_t labels = (int64_t)model->card->labels.count;
    /* Only in a dictionary for OCR is a last line of one space meant. */
    if (labels == 0 || labels == classes ||
        (labels == classes + 1 && strcmp(model->card->labels.items[classes], " ") == 0))
        return FV_OK;
    return fv_fail(FV_FAILED,
                   "'%s' tells %" G_GINT64_FORMAT
                   " classes apart, but its card has %" G_GINT64_FORMAT " labels; %s",
                   model->card->name, classes, labels,
                   labels == classes + 1
                       ? "if the first is for the background, add 'skip_labels: 1' to its 'output'"
                       : "correct the 'labels' or the 'decoder' of its 'output'");
}

fv_status fv_inference_decode(const fv_inference *inference, const fv_candidate_sink *sink)
{
    const fv_decoder *decoder = fv_model_decoder(inference->model);
    if (!decoder)
        return fv_fail(FV_FAILED, "these tensors are not from a model whose card names a decoder");
    const fv_card *card = inference->model->card;
    /* On any device, so that a plugin's author finds out without a GPU. */
    if (sink->min_score < inference->model->min_score)
        return fv_fail(FV_FAILED, "it reads scores below what it gave fv_node_set_min_score()");
    const fv_status status = decoder->decode(card->decoder_state, inference, sink);
    if (status != FV_OK)
        return fv_fail(status, "decoder '%s' cannot read '%s': %s", decoder->name, card->name,
                       fv_error_message());
    if (!decoder->count_classes)
        return FV_OK;
    return fv_model_check_classes(inference->model,
                                  decoder->count_classes(card->decoder_state, inference));
}

bool fv_inference_is_distinct(const fv_inference *inference)
{
    const fv_decoder *decoder = fv_model_decoder(inference->model);
    return decoder && decoder->is_distinct
               ? decoder->is_distinct(inference->model->card->decoder_state, inference)
               : decoder && decoder->distinct;
}

fv_status fv_inference_finish(const fv_inference *inference, const fv_candidate *candidate,
                              fv_object *object)
{
    const fv_decoder *decoder = fv_model_decoder(inference->model);
    return decoder && decoder->finish ? decoder->finish(inference->model->card->decoder_state,
                                                        inference, candidate, object)
                                      : FV_OK;
}

static void release_backing(void *data)
{
    struct backing *backing = data;
    fv_run_unref(backing->run);
    fv_model_unref(backing->model);
    g_free(backing);
}

/* The request's own rows of its batch's outputs. */
static fv_inference *inference_of(fv_model *model, const struct fv_request *request)
{
    struct backing *backing = g_new(struct backing, 1);
    *backing = (struct backing){g_atomic_rc_box_acquire(model), fv_run_ref(request->run)};
    const size_t count = fv_session_signature(model->session)->output_count;
    fv_tensor *tensors;
    fv_inference *inference = fv_inference_new(count, &tensors, release_backing, backing);
    inference->model = model;
    for (size_t i = 0; i < count; i++) {
        tensors[i] = request->outputs[i];
        if (request->batch_size > 1) {
            tensors[i].shape[0] = 1;
            tensors[i].data = (const uint8_t *)tensors[i].data +
                              request->batch_index * fv_tensor_bytes(&tensors[i]);
        }
    }
    return inference;
}

/* Gives every result or none. */
static fv_status serve(fv_model *model, struct fv_request *requests, size_t count,
                       fv_inference **results)
{
    for (size_t i = 0; i < count; i++) {
        requests[i].session = model->session;
        requests[i].card = model->card;
        requests[i].min_score = model->min_score;
        requests[i].cancelled = &model->interrupted;
    }
    fv_batcher_serve(requests, count);

    fv_status status = FV_OK;
    for (size_t i = 0; i < count && status == FV_OK; i++) {
        status = requests[i].status;
        if (requests[i].error)
            fv_fail(status, "'%s' failed: %s%s", model->card->name, requests[i].error,
                    trims_letterbox(model->card)
                        ? "; if it takes only one size, give its step 'input: {multiple_of: 0}'"
                        : "");
    }
    for (size_t i = 0; i < count; i++) {
        results[i] = status == FV_OK ? inference_of(model, &requests[i]) : NULL;
        if (results[i] && fv_model_device(model) != FV_CPU)
            fv_meter_count(fv_meter_in_use(), false,
                           fv_run_downloaded(requests[i].run) / requests[i].batch_size);
        fv_run_unref(requests[i].run);
        g_free(requests[i].error);
    }
    return status;
}

static void describe_input(fv_inference *inference, const struct fv_preprocess_plan *plan,
                           const fv_image *image)
{
    const fv_rect target = plan->options.target;
    inference->input_width = plan->options.width;
    inference->input_height = plan->options.height;
    inference->to_source = plan->to_source;
    inference->content =
        (fv_box){(float)target.x, (float)target.y, (float)(target.x + target.width),
                 (float)(target.y + target.height)};
    inference->parent = plan->parent;
    fv_inference_set_origin(inference, image, plan->region);
}

static bool fits(const fv_tensor *given, const fv_tensor *declared)
{
    bool same = given->dtype == declared->dtype && given->rank == declared->rank;
    for (int32_t i = 0; same && i < given->rank; i++)
        same = declared->shape[i] < 0 || declared->shape[i] == given->shape[i];
    return same;
}

static fv_status match_input(const fv_tensor *declared, const fv_tensor *inputs, size_t count,
                             size_t position, fv_tensor *matched)
{
    const fv_tensor *given = inputs[position].name ? NULL : &inputs[position];
    for (size_t i = 0; i < count; i++) {
        if (g_strcmp0(inputs[i].name, declared->name) == 0)
            given = &inputs[i];
    }
    if (!given)
        return fv_fail(FV_BAD_DATA, "no tensor is named '%s'", declared->name);
    if (!fits(given, declared)) {
        g_autofree char *wanted = fv_tensor_describe(declared);
        g_autofree char *found = fv_tensor_describe(given);
        return fv_fail(FV_BAD_DATA, "input '%s' must be %s, not %s", declared->name, wanted, found);
    }
    *matched = *given;
    matched->name = declared->name;
    return FV_OK;
}

static fv_status match_inputs(const fv_model *model, const fv_tensor *inputs, size_t count,
                              fv_tensor *matched)
{
    const fv_signature *signature = fv_session_signature(model->session);
    if (count != signature->input_count || count == 0)
        return fv_fail(FV_BAD_DATA, "'%s' takes %zu tensors, not %zu", model->card->name,
                       signature->input_count, count);
    for (size_t i = 0; i < count; i++)
        FV_TRY(match_input(&signature->inputs[i], inputs, count, i, &matched[i]));
    /* The engine makes these uploads itself. */
    for (size_t i = 0; i < count && fv_model_device(model) != FV_CPU; i++)
        fv_meter_count(fv_meter_in_use(), true, fv_tensor_bytes(&matched[i]));
    return FV_OK;
}

/* What the requests of one call point to. */
struct batch {
    fv_model *model;
    GPtrArray *images, *memory;
    const fv_image *given, *moved; /* the last image, and the same on the model's queue */
};

static void *keep(const struct batch *batch, void *memory)
{
    g_ptr_array_add(batch->memory, memory);
    return memory;
}

static fv_status straighten(const struct batch *batch, fv_region *region)
{
    fv_warp_options options = {.struct_size = sizeof options,
                               .pad = (uint8_t)batch->model->card->input.pad.items[0]};
    memcpy(options.corners, region->corners, sizeof options.corners);
    fv_image *straight;
    fv_transform to_image;
    if (fv_image_warp(region->image, &options, &straight, &to_image) != FV_OK)
        return FV_BAD_DATA;
    g_ptr_array_add(batch->images, straight);
    region->image = straight;
    region->rect = (fv_rect){0};
    region->to_source = fv_transform_chain(&to_image, &region->to_source);
    return FV_OK;
}

static fv_status request_image(struct batch *batch, fv_region region, struct fv_request *request)
{
    const fv_model *model = batch->model;
    if (region.image != batch->given) {
        fv_image *moved;
        FV_TRY(fv_image_move(region.image, model->queue, &moved));
        g_ptr_array_add(batch->images, moved);
        batch->given = region.image;
        batch->moved = moved;
    }
    region.image = batch->moved;
    if (region.corners)
        FV_TRY(straighten(batch, &region));
    FV_TRY(fv_plan_preprocessing(model->card, fv_session_signature(model->session), &region,
                                 &request->plan));
    if (region.unscaled && fv_model_device(model) != FV_CPU && trims_letterbox(model->card))
        fv_plan_pad_mosaic(model->card, &request->plan);
    return fv_plan_attach(&request->plan, region.image, batch->images);
}

/* The image, if there is one, is made into the first of them here. */
static fv_status request_tensors(const struct batch *batch, fv_region region,
                                 struct fv_request *request)
{
    const fv_model *model = batch->model;
    struct fv_preprocess_plan *plan = &request->plan;
    g_autofree fv_tensor *inputs = g_new(fv_tensor, region.tensor_count + 1);
    size_t count = 0;
    if (region.image) {
        fv_signature first_input = *fv_session_signature(model->session);
        first_input.input_count = MIN(first_input.input_count, 1);
        if (region.corners)
            FV_TRY(straighten(batch, &region));
        FV_TRY(fv_plan_preprocessing(model->card, &first_input, &region, plan));
        FV_TRY(fv_plan_attach(plan, region.image, batch->images));
        void *pixels = keep(batch, g_malloc(fv_tensor_bytes(&plan->tensor)));
        FV_TRY(fv_image_to_tensor(plan->image, &plan->options, pixels));
        inputs[count] = plan->tensor;
        inputs[count++].data = pixels;
    }
    for (size_t i = 0; region.tensors && i < region.tensor_count; i++)
        inputs[count++] = region.tensors[i];
    fv_tensor *matched = keep(batch, g_new0(fv_tensor, count));
    request->inputs = matched;
    return match_inputs(model, inputs, count, matched);
}

/* A model that is fed a picture answers in that picture's pixels. One that is fed features answers
 * in those of the first model's input, unless its card gives a size. */
static void describe_tensors(fv_inference *inference, const fv_region *region, const fv_tensor *fed)
{
    const bool spatial = fed->rank == 4, channels_last = spatial && fed->shape[3] < fed->shape[1];
    const int32_t height = spatial ? (int32_t)fed->shape[channels_last ? 1 : 2] : 0;
    const int32_t width = spatial ? (int32_t)fed->shape[channels_last ? 2 : 3] : 0;
    const int64_t channels = spatial ? fed->shape[channels_last ? 3 : 1] : 0;
    /* Pooled features, such as [1, 256, 3, 3], are no picture with its channels last. */
    const bool is_picture = (channels == 1 || channels == 3) && MIN(width, height) > 3;
    const struct fv_card_input *card = &inference->model->card->input;
    const fv_inference *origin = region->origin;
    inference->parent = origin ? origin->parent : region->parent;
    if (!origin || !origin->input_width) {
        inference->input_width = width;
        inference->input_height = height;
        inference->content = (fv_box){0, 0, (float)width, (float)height};
    } else if (is_picture) {
        fv_inference_inherit(inference, origin, width, height);
    } else {
        fv_inference_inherit(inference, origin, card->width ? card->width : origin->input_width,
                             card->width ? card->height : origin->input_height);
    }
}

fv_status fv_model_run(fv_model *model, const fv_region *regions, size_t count,
                       const fv_inference **results)
{
    g_autofree fv_region *known = g_new(fv_region, count);
    g_autofree struct fv_request *requests = g_new0(struct fv_request, count);
    g_autofree fv_inference **made = g_new0(fv_inference *, count);
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)fv_image_unref);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    struct batch batch = {.model = model, .images = images, .memory = memory};
    for (size_t i = 0; i < count; i++) {
        FV_TRY(fv_copy_sized(&known[i], sizeof *known,
                             (const char *)regions + i * regions->struct_size));
        FV_TRY(known[i].image && !known[i].tensors
                   ? request_image(&batch, known[i], &requests[i])
                   : request_tensors(&batch, known[i], &requests[i]));
    }
    FV_TRY(fv_queue_check(model->queue));
    FV_TRY(serve(model, requests, count, made));
    for (size_t i = 0; i < count; i++) {
        if (known[i].image)
            describe_input(made[i], &requests[i].plan, known[i].image);
        else
            describe_tensors(made[i], &known[i], requests[i].inputs);
        results[i] = made[i];
    }
    return FV_OK;
}
