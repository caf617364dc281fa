#include "model/store.h"

#include "base/folders.h"
#include "model/download.h"

/* The checksum in the folder's name keeps apart two cards, or two versions, with one file name. */
static char *cached_path(const fv_card *card, const char *file)
{
    g_autofree char *cache = fv_weights_cache();
    g_autofree char *folder = g_strdup_printf("%s-%.8s", card->name, card->sources[0].sha256);
    return g_build_filename(cache, folder, file, NULL);
}

static char *find_file(const fv_card *card, const char *file)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const bool as_given = !card->folder || g_path_is_absolute(file);
    g_ptr_array_add(paths, as_given ? g_strdup(file) : g_build_filename(card->folder, file, NULL));
    g_autoptr(GPtrArray) folders = fv_folders_in("FOVEA_MODEL_PATH");
    for (guint i = 0; i < folders->len && !g_path_is_absolute(file); i++)
        g_ptr_array_add(paths, g_build_filename(folders->pdata[i], file, NULL));
    if (card->source_count)
        g_ptr_array_add(paths, cached_path(card, file));

    for (guint i = 0; i < paths->len; i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return g_ptr_array_steal_index(paths, i);
    }
    return NULL;
}

char *fv_store_find(const fv_card *card)
{
    return find_file(card, card->file);
}

char *fv_store_weights_file(const fv_card *card, const char *path)
{
    const fv_engine *engine = card->engine;
    return path && engine && engine->weights_file ? engine->weights_file(path) : NULL;
}

fv_status fv_store_check(const fv_card *card)
{
    g_autofree char *path = fv_store_find(card);
    if (path || (card->source_count && !card->convert.from))
        return FV_OK;
    if (card->convert.from)
        return fv_fail(FV_INVALID, "%s must first be built from its published weights; run: %s",
                       card->file, card->convert.command);
    if (!card->path)
        return fv_fail(FV_INVALID,
                       "there is no file '%s'; correct the path, or name its folder in "
                       "FOVEA_MODEL_PATH",
                       card->file);
    return fv_fail(FV_INVALID,
                   "the weights of '%s' are missing; put %s beside %s or in a folder of "
                   "FOVEA_MODEL_PATH",
                   card->name, card->file, card->path);
}

static fv_status download_any(const fv_card *card, const char *file, const atomic_bool *cancelled,
                              char **path)
{
    g_autofree char *target = cached_path(card, file);
    g_autoptr(GString) causes = g_string_new(NULL);
    for (size_t i = 0; i < card->source_count; i++) {
        const struct fv_card_source *source = &card->sources[i];
        const fv_status status = fv_download_until(source->url, source->sha256, target, cancelled);
        if (status == FV_OK)
            *path = g_steal_pointer(&target);
        if (status == FV_OK || status == FV_END)
            return status;
        g_string_append_printf(causes, " %s;", fv_error_message());
    }
    return fv_fail(FV_FAILED,
                   "cannot download the weights of '%s':%s get that file some other way and save "
                   "it as %s, or as %s in a folder named by FOVEA_MODEL_PATH",
                   card->name, causes->str, target, file);
}

fv_status fv_store_fetch(const fv_card *card, const atomic_bool *cancelled, char **path)
{
    if ((*path = fv_store_find(card)))
        return FV_OK;
    if (!card->source_count)
        return fv_store_check(card);

    const char *file = card->convert.from ? card->convert.from : card->file;
    *path = find_file(card, file);
    return *path ? FV_OK : download_any(card, file, cancelled, path);
}
