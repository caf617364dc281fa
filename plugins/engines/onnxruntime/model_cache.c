#include "engines/onnxruntime/model_cache.h"

#include "engines/onnxruntime/conv_operator.h"
#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/silu.h"
#include "engines/onnxruntime/silu_operator.h"

#include <glib/gstdio.h>
#include <string.h>

enum {
    REVISION = 6,              /* raise it when fusions.h makes anything else of a model */
    MAX_MODEL_BYTES = 1 << 30, /* optimising holds several copies */
    TRAILER_SIZE = 2 + 32,
};

/* A cached model ends in its own digest, since weights that a power cut has corrupted would still
 * load. That is a second message, which readers merge with the first. */
static GBytes *trailer_of(GBytes *model)
{
    g_autofree char *digest = onnx_digest(model);
    Onnx__ModelProto trailer = ONNX__MODEL_PROTO__INIT;
    trailer.doc_string = digest;
    return onnx_write(&trailer);
}

static fv_status read_file(const char *path, GBytes **bytes)
{
    g_autoptr(GError) error = NULL;
    char *data;
    size_t size;
    if (!g_file_get_contents(path, &data, &size, &error))
        return fv_fail(FV_FAILED, "%s", error->message);
    *bytes = g_bytes_new_take(data, size);
    return FV_OK;
}

static fv_status save_optimised(const struct ort_runtime *runtime, GBytes *model, bool dynamic,
                                const OrtSessionOptions *settings, const char *path)
{
    g_autoptr(onnx_file) file = onnx_read(model);
    if (!file || (dynamic && !onnx_make_dynamic(file->model->graph)))
        return fv_fail(FV_FAILED, "it holds no graph with an input");
    onnx_fold_focus(file);
    g_autoptr(GBytes) folded = onnx_write(file->model);
    g_clear_pointer(&file, onnx_file_free);

    g_autoptr(OrtSessionOptions) saving = NULL;
    OrtSession *session;
    ORT_TRY(runtime->api->CloneSessionOptions(settings, &saving));
    ORT_TRY(runtime->api->SetOptimizedModelFilePath(saving, path));
    FV_TRY(ort_session_from_bytes(folded, saving, &session));
    runtime->api->ReleaseSession(session);
    return FV_OK;
}

static fv_status optimise(const struct ort_runtime *runtime, GBytes *model, bool dynamic,
                          const OrtSessionOptions *settings, GBytes **optimised)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    const int descriptor = g_file_open_tmp("fovea-XXXXXX.onnx", &path, &error);
    if (descriptor < 0)
        return fv_fail(FV_FAILED, "%s", error->message);
    g_close(descriptor, NULL);
    g_autoptr(GBytes) saved = NULL;
    fv_status status = save_optimised(runtime, model, dynamic, settings, path);
    if (status == FV_OK)
        status = read_file(path, &saved);
    g_unlink(path);
    FV_TRY(status);
    g_autoptr(onnx_file) file = onnx_read(saved);
    g_clear_pointer(&saved, g_bytes_unref);
    if (!file || !onnx_fuse_silu(file))
        return fv_fail(FV_FAILED, "no SiLU is in the blocked layout");
    const int64_t lanes = conv_lanes(runtime, settings);
    if (lanes)
        onnx_fuse_convolutions(file, lanes);
    *optimised = onnx_write(file->model);
    return FV_OK;
}

/* Consumes `model`. */
static void store(const char *path, GBytes *model)
{
    g_autoptr(GBytes) trailer = trailer_of(model);
    g_autoptr(GByteArray) whole = g_bytes_unref_to_array(model);
    g_byte_array_append(whole, g_bytes_get_data(trailer, NULL), g_bytes_get_size(trailer));
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents(path, (const char *)whole->data, whole->len, &error))
        fv_log(FV_LOG_DEBUG, "the optimised model is not cached: %s", error->message);
}

static bool open_cached(const char *path, const OrtSessionOptions *settings, OrtSession **session)
{
    g_autoptr(GBytes) whole = NULL;
    if (read_file(path, &whole) != FV_OK || g_bytes_get_size(whole) <= TRAILER_SIZE)
        return false;
    const size_t size = g_bytes_get_size(whole) - TRAILER_SIZE;
    g_autoptr(GBytes) model = g_bytes_new_from_bytes(whole, 0, size);
    g_autoptr(GBytes) found = g_bytes_new_from_bytes(whole, size, TRAILER_SIZE);
    g_autoptr(GBytes) expected = trailer_of(model);
    return g_bytes_equal(found, expected) &&
           ort_session_from_bytes(model, settings, session) == FV_OK;
}

static fv_status open_optimised(const struct ort_runtime *runtime, GBytes *model,
                                const fv_engine_options *options, const OrtSessionOptions *settings,
                                OrtSession **session)
{
    g_autoptr(OrtSessionOptions) as_it_is = NULL;
    ORT_TRY(runtime->api->CloneSessionOptions(settings, &as_it_is));
    ORT_TRY(runtime->api->SetSessionGraphOptimizationLevel(as_it_is, ORT_DISABLE_ALL));
    FV_TRY(silu_register(runtime, as_it_is));

    /* Named by all that shapes it. The blocked layout depends on the processor. */
    g_autofree char *before = onnx_digest(model);
    g_autofree char *path = g_strdup_printf("%s/%s%s-%s.%d-%s-%s.onnx", options->cache, before,
                                            options->dynamic_shapes ? "-dynamic" : "", fv_version(),
                                            REVISION, runtime->version, silu_instructions());
    if (open_cached(path, as_it_is, session))
        return FV_OK;
    g_autoptr(GBytes) optimised = NULL;
    FV_TRY(optimise(runtime, model, options->dynamic_shapes, settings, &optimised));
    /* `model` is a mapped file, and another's outcome must not be cached under its name. */
    g_autofree char *after = onnx_digest(model);
    if (strcmp(before, after) != 0)
        return fv_fail(FV_FAILED, "the file changed while it was read");
    FV_TRY(ort_session_from_bytes(optimised, as_it_is, session));
    store(path, g_steal_pointer(&optimised));
    return FV_OK;
}

static bool would_gain(GBytes *model)
{
    if (!silu_instructions() || g_bytes_get_size(model) > MAX_MODEL_BYTES)
        return false;
    g_autoptr(onnx_file) file = onnx_read_structure(model);
    return file && onnx_can_fuse_silu(file->model->graph);
}

OrtSession *ort_optimised_session(const struct ort_runtime *runtime, GBytes *model,
                                  const fv_engine_options *options,
                                  const OrtSessionOptions *settings)
{
    OrtSession *session = NULL;
    if (would_gain(model) && open_optimised(runtime, model, options, settings, &session) != FV_OK)
        fv_log(FV_LOG_DEBUG, "the model runs without fused SiLU: %s", fv_error_message());
    return session;
}
