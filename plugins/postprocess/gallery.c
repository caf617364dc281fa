#include "postprocess/gallery.h"

#include "common/cleanup.h"
#include "common/pictures.h"
#include "postprocess/outputs.h"
#include "postprocess/vectors.h"

#include <math.h>
#include <string.h>

enum {
    PICTURES_A_ROUND = 16,
};

struct entry {
    char *name;
    fv_embedding embedding;
};

struct gallery {
    GArray *entries;
};

static void clear_entry(void *data)
{
    struct entry *entry = data;
    g_free(entry->name);
    g_free((void *)entry->embedding.values);
}

void gallery_free(struct gallery *gallery)
{
    if (gallery)
        g_array_unref(gallery->entries);
    g_free(gallery);
}

static fv_status list_pictures(const char *folder, GPtrArray *paths)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fv_fail(FV_FAILED, "the gallery %s is not a folder", folder);
    g_autofree char *pattern = g_build_filename(folder, "**", "*", NULL);
    if (pictures_find(pattern, paths) != FV_OK)
        return fv_fail(FV_FAILED,
                       "the gallery %s has no pictures; put in NAME.jpg, or several in NAME/",
                       folder);
    return FV_OK;
}

static char *name_in(const char *folder, const char *path)
{
    g_autofree char *root = g_canonicalize_filename(folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *inside = whole + strlen(root);
    inside += *inside == '/';
    const char *slash = strchr(inside, '/'), *end = slash ? slash : strrchr(inside, '.');
    return g_strndup(inside, end ? (size_t)(end - inside) : strlen(inside));
}

static fv_status read_picture(fv_node *node, const char *path, GPtrArray *images)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    if (!file)
        return fv_fail(FV_FAILED, "%s", error->message);
    fv_image *image;
    if (fv_picture_decode(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                          &image) != FV_OK)
        return fv_fail(FV_FAILED, "%s in the gallery: %s", path, fv_error_message());
    g_ptr_array_add(images, image);
    fv_node_protect_input(node, path);
    return FV_OK;
}

static fv_status add_entry(struct gallery *self, char *name, const fv_inference *inference,
                           const char *output)
{
    g_array_append_vals(self->entries, &(struct entry){.name = name}, 1);
    fv_embedding *embedding =
        &g_array_index(self->entries, struct entry, self->entries->len - 1).embedding;
    float *values;
    FV_TRY(output_vector(inference, output, &values, &embedding->count));
    embedding->values = values;
    const float norm = sqrtf(fv_embedding_similarity(embedding, embedding));
    for (size_t i = 0; norm > 0 && i < embedding->count; i++)
        values[i] /= norm;
    return isfinite(norm) ? FV_OK : fail_for_bad_numbers(inference);
}

static fv_status add_round(struct gallery *self, fv_node *node, const char *folder, fv_model *model,
                           const char *output, char **paths, size_t count)
{
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)fv_image_unref);
    g_autofree fv_region *regions = g_new(fv_region, count);
    for (size_t i = 0; i < count; i++) {
        FV_TRY(read_picture(node, paths[i], images));
        regions[i] =
            *FV_OPTIONS(fv_region, .image = images->pdata[i], .to_source = fv_transform_identity());
    }
    const fv_inference *results[PICTURES_A_ROUND];
    FV_TRY(fv_model_run(model, regions, count, results));
    fv_status status = FV_OK;
    for (size_t i = 0; i < count; i++) {
        if (status == FV_OK)
            status = add_entry(self, name_in(folder, paths[i]), results[i], output);
        fv_inference_unref(results[i]);
    }
    return status;
}

fv_status gallery_load(fv_node *node, const char *folder, fv_model *model, const char *output,
                       struct gallery **gallery)
{
    struct gallery *self = *gallery = g_new(struct gallery, 1);
    self->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    g_array_set_clear_func(self->entries, clear_entry);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    FV_TRY(list_pictures(folder, paths));
    for (guint done = 0; done < paths->len; done += PICTURES_A_ROUND)
        FV_TRY(add_round(self, node, folder, model, output, (char **)paths->pdata + done,
                         MIN(PICTURES_A_ROUND, paths->len - done)));
    return FV_OK;
}

const char *gallery_nearest(const struct gallery *gallery, const fv_embedding *embedding,
                            float *similarity)
{
    const char *name = NULL;
    *similarity = -INFINITY;
    for (guint i = 0; i < gallery->entries->len; i++) {
        const struct entry *entry = &g_array_index(gallery->entries, struct entry, i);
        const float cosine = fv_embedding_similarity(&entry->embedding, embedding);
        if (cosine > *similarity) {
            *similarity = cosine;
            name = entry->name;
        }
    }
    return name;
}
