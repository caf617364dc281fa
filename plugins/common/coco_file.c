#include "common/coco_file.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 1 << 30,
};

fv_status coco_file_load(const char *path, json_t **labels)
{
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size > MAX_FILE_BYTES)
        return fv_fail(FV_FAILED, "%s is past the limit of 1 GiB for a COCO file", path);
    g_autoptr(GError) problem = NULL;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &problem))
        return fv_fail(FV_FAILED, "%s", problem->message);
    json_error_t error;
    json_auto_t *root =
        json_loads(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), 0, &error);
    if (!root)
        return fv_fail(FV_FAILED, "%s:%d:%d: %s", path, error.line, error.column, error.text);
    if (!json_array_size(json_object_get(root, "images")) ||
        !json_array_size(json_object_get(root, "categories")))
        return fv_fail(FV_FAILED, "%s has no 'images' or no 'categories'; give a COCO label file",
                       path);
    *labels = json_incref(root);
    return FV_OK;
}

/* The path less its first folder, or NULL. */
static const char *inside(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* An image is also known by each ending of its path. One that several share gives null. */
json_t *coco_index_images(const json_t *labels)
{
    const json_t *images = json_object_get(labels, "images");
    json_t *ids = json_object(), *id;
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *image = json_array_get(images, i);
        g_autofree char *name = g_strdup(json_string_value(json_object_get(image, "file_name")));
        if (name)
            json_object_set(ids, g_strdelimit(name, "\\", '/'), json_object_get(image, "id"));
    }
    json_auto_t *endings = json_object();
    const char *path;
    json_object_foreach(ids, path, id)
    {
        for (const char *end = inside(path); end; end = inside(end))
            json_object_set(endings, end, json_object_get(endings, end) ? json_null() : id);
    }
    json_object_update_missing(ids, endings);
    return ids;
}

fv_status coco_find_image(const json_t *index, const char *file, const char *path, json_t **id)
{
    json_t *found = NULL;
    for (const char *end = path; end && !found; end = inside(end))
        found = json_object_get(index, end);
    if (!found)
        return fv_fail(FV_BAD_DATA, "%s has no image '%s'", file, path);
    if (json_is_null(found))
        return fv_fail(FV_BAD_DATA,
                       "%s has several images that could be '%s'; put it in the folder that its "
                       "'file_name' has",
                       file, path);
    *id = json_incref(found);
    return FV_OK;
}

char *coco_path_of(const fv_frame *frame)
{
    if (!frame->source || !isnan(frame->time))
        return g_strdup_printf("%06" G_GINT64_FORMAT ".jpg", frame->index);
    return g_utf8_validate(frame->source, -1, NULL) ? g_strdup(frame->source)
                                                    : g_uri_escape_string(frame->source, "/", TRUE);
}
