#include "engines/onnxruntime/batch_axis.h"

#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/tensors.h"

#include <fovea/property.h>

#include <math.h>
#include <string.h>

enum {
    REVISION = 1, /* raise it when the rewrite or the trial changes */
    IMAGES = 2,
    MAX_IMAGE_BYTES = 1 << 27,
};

/* The shape that a Reshape is given, with 0 in place of a leading 1, which keeps the batch axis. */
static Onnx__TensorProto *open_shape(onnx_file *file, const Onnx__TensorProto *old, size_t number)
{
    int64_t shape[FV_MAX_RANK];
    const size_t bytes = !old ? 0 : old->raw_data.len ? old->raw_data.len : 8 * old->n_int64_data;
    if (bytes < 2 * sizeof *shape || bytes > sizeof shape ||
        old->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__INT64)
        return NULL;
    memcpy(shape, old->raw_data.len ? old->raw_data.data : (void *)old->int64_data, bytes);
    if (shape[0] != 1)
        return NULL;
    shape[0] = 0;
    Onnx__TensorProto *opened = onnx_keep(file, old, sizeof *old);
    opened->name = onnx_keep_text(file, "fovea.shape.%zu", number);
    opened->n_int64_data = 0;
    opened->has_raw_data = true;
    opened->raw_data = (ProtobufCBinaryData){bytes, onnx_keep(file, shape, bytes)};
    return opened;
}

void onnx_open_batch_axis(onnx_file *file, const char *input)
{
    Onnx__GraphProto *graph = file->model->graph;
    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__TensorShapeProto *shape = onnx_shape(graph->input[i]);
        if (g_strcmp0(graph->input[i]->name, input) == 0 && shape && shape->n_dim)
            shape->dim[0]->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET;
    }
    graph->n_value_info = 0;
    onnx_forget_output_shapes(graph);

    g_autoptr(GHashTable) values = onnx_index_values(graph);
    g_autoptr(GHashTable) batched = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(batched, (char *)input);
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        bool fed = false;
        for (size_t j = 0; j < node->n_input; j++)
            fed |= g_hash_table_contains(batched, node->input[j]);
        for (size_t j = 0; fed && j < node->n_output; j++)
            g_hash_table_add(batched, node->output[j]);
        if (!fed || !onnx_is_node(node, "", "Reshape"))
            continue;
        Onnx__TensorProto *shape = open_shape(file, onnx_constant(onnx_input(values, node, 1)), i);
        if (!shape)
            continue;
        graph->initializer = onnx_append(file, graph->initializer, &graph->n_initializer, shape);
        node->input[1] = shape->name;
        node->n_attribute = 0; /* `allowzero` */
    }
    /* Before that version, an initializer had to be an input too. */
    if (file->model->ir_version < 4) {
        file->model->ir_version = 4;
        size_t kept = 0;
        for (size_t i = 0; i < graph->n_input; i++) {
            if (g_strcmp0(graph->input[i]->name, input) == 0)
                graph->input[kept++] = graph->input[i];
        }
        graph->n_input = kept;
    }
}

/* What these do depends on what is in the picture, so noise shows nothing about them. */
static bool depends_on_content(const Onnx__GraphProto *graph)
{
    bool found = onnx_has_subgraphs(graph);
    for (size_t i = 0; i < graph->n_node; i++) {
        const char *type = graph->node[i]->op_type;
        found |=
            type &&
            g_strv_contains(FV_CHOICES("NonMaxSuppression", "NonZero", "Compress", "Unique"), type);
    }
    return found;
}

/* One image at a size that the model takes; a small one, if it takes any. */
static bool shape_sample(const fv_signature *signature, const fv_engine_options *options,
                         fv_tensor *image)
{
    if (signature->input_count != 1)
        return false;
    *image = signature->inputs[0];
    const int32_t sides[] = {MIN(3 * options->smallest.height, options->largest.height),
                             MIN(4 * options->smallest.width, options->largest.width)};
    size_t sides_used = 0, bytes = 1;
    bool usable = image->rank == 4 && image->shape[0] == 1 && image->dtype <= FV_UINT8;
    for (int32_t axis = 1; usable && axis < image->rank; axis++) {
        if (image->shape[axis] < 0 && sides_used < 2)
            image->shape[axis] = sides[sides_used++];
        usable = image->shape[axis] > 0 && g_size_checked_mul(&bytes, bytes, image->shape[axis]);
    }
    return usable && bytes < MAX_IMAGE_BYTES / sizeof(float);
}

/* Nothing says whether a model wants levels up to 1 or up to 255, so it gets an image of each. */
static void *make_noise(const fv_tensor *image)
{
    const size_t count = fv_tensor_bytes(image) / fv_dtype_size(image->dtype);
    void *data = g_malloc(IMAGES * fv_tensor_bytes(image));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < IMAGES * count; i++) {
        const uint32_t level = g_rand_int(random) & 255, large = i >= count;
        if (image->dtype == FV_FLOAT32)
            ((float *)data)[i] = (float)level / (large ? 1 : 255);
        else if (image->dtype == FV_FLOAT16) /* four powers of two, up to 1 or to 256 */
            ((uint16_t *)data)[i] = (uint16_t)(((large ? 19 : 11) << 10) + (level << 4));
        else
            ((uint8_t *)data)[i] = (uint8_t)(large ? level : level / 4);
    }
    return data;
}

/* Whether `alone` is row `index` of `batch`. */
static bool is_row_of(const fv_tensor *alone, const fv_tensor *batch, size_t index)
{
    fv_tensor row = *batch;
    row.shape[0] = 1;
    if (batch->rank < 1 || batch->shape[0] != IMAGES || alone->rank != row.rank ||
        memcmp(alone->shape, row.shape, row.rank * sizeof *row.shape) != 0)
        return false;
    const size_t count = fv_tensor_bytes(alone) / fv_dtype_size(alone->dtype);
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(fv_tensor_value(alone, i));
        largest = isfinite(size) ? MAX(largest, size) : largest;
    }
    bool same = true;
    for (size_t i = 0; same && i < count; i++) {
        const double ours = fv_tensor_value(alone, i);
        const double theirs = fv_tensor_value(batch, index * count + i);
        same = ours == theirs || (isnan(ours) && isnan(theirs)) ||
               fabs(ours - theirs) < 1e-3 * fabs(ours) + 1e-5 * largest;
    }
    return same;
}

/* FV_BAD_DATA if the two differ. */
static fv_status try_batch(const struct ort_single *single, const fv_signature *signature,
                           fv_tensor image)
{
    g_autoptr(onnx_file) copy = onnx_read(single->bytes);
    if (!copy)
        return fv_fail(FV_BAD_DATA, "it is nested too deeply");
    onnx_open_batch_axis(copy, image.name);
    g_autoptr(GBytes) bytes = onnx_write(copy->model);
    g_clear_pointer(&copy, onnx_file_free);

    const size_t count = signature->output_count;
    g_autofree uint8_t *noise = make_noise(&image);
    g_autofree fv_tensor *together = g_memdup2(signature->outputs, count * sizeof *together);
    g_autofree fv_tensor *alone = g_memdup2(signature->outputs, count * sizeof *alone);
    g_autoptr(OrtSession) session = NULL;
    g_autoptr(GPtrArray) values = ort_values_new();
    fv_tensor both = image;
    both.shape[0] = IMAGES;
    both.data = noise;
    if (ort_session_from_bytes(bytes, single->settings, &session) != FV_OK ||
        ort_run(single->runtime, session, signature, NULL, &both, together, values) != FV_OK)
        return FV_BAD_DATA;
    bool told_apart = false;
    for (size_t index = 0; index < IMAGES; index++) {
        image.data = noise + index * fv_tensor_bytes(&image);
        FV_TRY(ort_run(single->runtime, single->session, signature, NULL, &image, alone, values));
        for (size_t i = 0; i < count; i++) {
            if (!is_row_of(&alone[i], &together[i], index))
                return fv_fail(FV_BAD_DATA, "output '%s' would differ", alone[i].name);
            told_apart |= !is_row_of(&alone[i], &together[i], 1 - index);
        }
    }
    return told_apart ? FV_OK : fv_fail(FV_BAD_DATA, "two images of noise give the same outputs");
}

static bool passes_trial(const struct ort_single *single, const fv_signature *signature,
                         const fv_tensor *image)
{
    g_autofree char *digest = onnx_digest(single->bytes), *verdict = NULL;
    g_autofree char *path =
        g_strdup_printf("%s/%s-batch-axis.%d", single->options->cache, digest, REVISION);
    if (!g_file_get_contents(path, &verdict, NULL, NULL)) {
        const fv_status status = try_batch(single, signature, *image);
        verdict = g_strdup(status == FV_OK ? "same" : fv_error_message());
        if (status != FV_FAILED && g_mkdir_with_parents(single->options->cache, 0700) == 0)
            g_file_set_contents(path, verdict, -1, NULL);
    }
    const bool same = strcmp(verdict, "same") == 0;
    if (!same)
        fv_log(FV_LOG_DEBUG, "%s gets no batch axis: %s", single->name, verdict);
    return same;
}

void ort_add_batch_axis(const struct ort_single *single, onnx_file *file, fv_signature *signature)
{
    fv_tensor image;
    if (!shape_sample(signature, single->options, &image) ||
        depends_on_content(file->model->graph) || !passes_trial(single, signature, &image))
        return;
    onnx_open_batch_axis(file, image.name);
    fv_tensor *tensors = (fv_tensor *)signature->inputs;
    for (size_t i = 0; i < signature->input_count + signature->output_count; i++)
        tensors[i].shape[0] = -1;
}
