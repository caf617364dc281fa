#include "model/prepared.h"

#include "base/folders.h"
#include "model/focus.h"
#include "model/fuse.h"
#include "model/silu.h"
#include "model/silu_operator.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <libavutil/mem.h>
#include <libavutil/murmur3.h>
#include <string.h>

#define ORT_TRY(call) FV_TRY(fv_runtime_check(call))

enum {
    REVISION = 4,              /* raise it when focus.c or fuse.c makes anything else of a model */
    MAX_MODEL_BYTES = 1 << 30, /* preparing holds several copies */
    SEAL_FIELD = 9,            /* which ONNX does not use */
    SEAL_SIZE = 2 + 16,
};

struct digest {
    uint64_t halves[2];
};

static fv_status digest_of(const void *bytes, size_t size, struct digest *digest)
{
    struct AVMurMur3 *hash = av_murmur3_alloc();
    if (!hash)
        return fv_fail(FV_FAILED, "out of memory");
    av_murmur3_init(hash);
    av_murmur3_update(hash, bytes, size);
    av_murmur3_final(hash, (uint8_t *)digest);
    av_free(hash);
    return FV_OK;
}

/* By all that shapes it. The blocked layout depends on the processor. */
static char *cache_path(const struct fv_runtime *runtime, struct digest model)
{
    g_autofree char *folder = fv_engine_cache();
    return g_strdup_printf("%s/%016" PRIx64 "%016" PRIx64 "-%s.%d-%s-%s.onnx", folder,
                           model.halves[0], model.halves[1], FOVEA_VERSION, REVISION,
                           runtime->version, fv_silu_instructions());
}

static fv_status optimise(const struct fv_runtime *runtime, struct fv_span model,
                          OrtSessionOptions *options, const char *path)
{
    g_autoptr(GByteArray) folded = g_byte_array_new();
    g_byte_array_append(folded, model.at, model.end - model.at);
    fv_fold_focus(folded);
    OrtSession *session;
    ORT_TRY(runtime->api->SetOptimizedModelFilePath(options, path));
    ORT_TRY(runtime->api->CreateSessionFromArray(runtime->environment, folded->data, folded->len,
                                                 options, &session));
    runtime->api->ReleaseSession(session);
    return FV_OK;
}

static fv_status prepare(const struct fv_runtime *runtime, struct fv_span model,
                         const OrtSessionOptions *options, GByteArray **prepared)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    const int file = g_file_open_tmp("fovea-XXXXXX.onnx", &path, &error);
    if (file < 0)
        return fv_fail(FV_FAILED, "%s", error->message);
    g_close(file, NULL);
    OrtSessionOptions *saving = NULL;
    char *bytes = NULL;
    size_t size = 0;
    fv_status status = fv_runtime_check(runtime->api->CloneSessionOptions(options, &saving));
    if (status == FV_OK)
        status = optimise(runtime, model, saving, path);
    if (status == FV_OK && !g_file_get_contents(path, &bytes, &size, &error))
        status = fv_fail(FV_FAILED, "%s", error->message);
    runtime->api->ReleaseSessionOptions(saving);
    g_unlink(path);
    FV_TRY(status);
    *prepared = g_byte_array_new_take((uint8_t *)bytes, size);
    if (!fv_fuse_silu(*prepared))
        return fv_fail(FV_FAILED, "no SiLU is in the blocked layout");
    return FV_OK;
}

/* It ends in its own digest, since weights that a power cut has spoilt would still load. */
static fv_status keep(const char *path, GByteArray *prepared)
{
    struct digest seal;
    FV_TRY(digest_of(prepared->data, prepared->len, &seal));
    fv_proto_append(prepared, SEAL_FIELD, &seal, sizeof seal);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents(path, (const char *)prepared->data, prepared->len, &error))
        return fv_fail(FV_FAILED, "%s", error->message);
    return FV_OK;
}

static bool open_kept(const struct fv_runtime *runtime, const char *path,
                      const OrtSessionOptions *options, OrtSession **session)
{
    g_autofree char *bytes = NULL;
    size_t size;
    struct digest seal;
    return g_file_get_contents(path, &bytes, &size, NULL) && size > SEAL_SIZE &&
           digest_of(bytes, size - SEAL_SIZE, &seal) == FV_OK &&
           memcmp(&seal, bytes + size - sizeof seal, sizeof seal) == 0 &&
           fv_runtime_check(runtime->api->CreateSessionFromArray(runtime->environment, bytes, size,
                                                                 options, session)) == FV_OK;
}

static fv_status open_prepared(const struct fv_runtime *runtime, struct fv_span model,
                               const OrtSessionOptions *options, OrtSessionOptions *as_it_is,
                               OrtSession **session)
{
    const OrtApi *api = runtime->api;
    ORT_TRY(api->SetSessionGraphOptimizationLevel(as_it_is, ORT_DISABLE_ALL));
    FV_TRY(fv_silu_register(runtime, as_it_is));
    struct digest before, after;
    FV_TRY(digest_of(model.at, model.end - model.at, &before));
    g_autofree char *path = cache_path(runtime, before);
    if (open_kept(runtime, path, as_it_is, session))
        return FV_OK;
    g_autoptr(GByteArray) prepared = NULL;
    FV_TRY(prepare(runtime, model, options, &prepared));
    /* `model` may be a mapped file, and another's outcome must not be kept under its name. */
    FV_TRY(digest_of(model.at, model.end - model.at, &after));
    if (memcmp(&before, &after, sizeof after) != 0)
        return fv_fail(FV_FAILED, "the file changed while it was read");
    ORT_TRY(api->CreateSessionFromArray(runtime->environment, prepared->data, prepared->len,
                                        as_it_is, session));
    if (keep(path, prepared) != FV_OK)
        fv_log(FV_LOG_DEBUG, "the prepared model is not kept: %s", fv_error_message());
    return FV_OK;
}

OrtSession *fv_prepared_session(const struct fv_runtime *runtime, struct fv_span model,
                                const OrtSessionOptions *options)
{
    if (!fv_silu_instructions() || model.end - model.at > MAX_MODEL_BYTES ||
        !fv_can_fuse_silu(model))
        return NULL;
    OrtSession *session = NULL;
    OrtSessionOptions *as_it_is = NULL;
    if (fv_runtime_check(runtime->api->CloneSessionOptions(options, &as_it_is)) != FV_OK ||
        open_prepared(runtime, model, options, as_it_is, &session) != FV_OK)
        fv_log(FV_LOG_DEBUG, "the model runs without fused SiLU: %s", fv_error_message());
    runtime->api->ReleaseSessionOptions(as_it_is);
    return session;
}
