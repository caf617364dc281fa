/* Labels in COCO's JSON format. */
#include "measure/dataset.h"
#include "measure/json.h"

#include <string.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)
#define LEFT_OUT G_MAXUINT

struct reader {
    dataset_t *dataset;
    const char *path;
    GHashTable *pictures, *classes; /* from an id to its index */
    enum outline_kind outlines;
};

/* NaN if it is none. Some tools put their numbers in quotes. */
static double number_of(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text)
        return json_is_number(value) ? json_number_value(value) : NAN;
    char *end;
    const double number = g_ascii_strtod(text, &end);
    return *text && !*end && isfinite(number) ? number : NAN;
}

static char *id_of(const json_t *item, const char *key)
{
    const json_t *id = json_object_get(item, key);
    if (json_is_integer(id))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(id));
    return json_is_real(id) ? g_strdup_printf("%.17g", json_real_value(id))
                            : g_strdup(json_string_value(id));
}

static const char *text_of(const json_t *item, const char *key)
{
    return json_string_value(json_object_get(item, key));
}

/* Equal scores rank by their pictures' ids, as in COCO's own evaluation. */
static int by_id(const void *left, const void *right)
{
    const json_t *a = json_object_get(*(json_t *const *)left, "id");
    const json_t *b = json_object_get(*(json_t *const *)right, "id");
    if (json_is_string(a) || json_is_string(b))
        return g_strcmp0(json_string_value(a), json_string_value(b));
    return (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

/* The items of a list by id, once each has an id of its own and the text `key`. */
static fv_status index_list(const struct reader *reader, const json_t *root, const char *list,
                            const char *key, GHashTable *indices, GPtrArray *items)
{
    size_t at;
    json_t *item;
    json_array_foreach(json_object_get(root, list), at, item)
    {
        char *id = id_of(item, "id");
        if (!id || !g_hash_table_insert(indices, id, NULL) || !text_of(item, key))
            return fv_fail(FV_INVALID, "%s: %s[%zu] needs an 'id' of its own and a '%s'",
                           reader->path, list, at, key);
        g_ptr_array_add(items, item);
    }
    g_ptr_array_sort(items, by_id);
    return FV_OK;
}

/* Labelling tools leave the folders of their own machine in the name, or their URL for it. */
static char *locate(const char *folder, const json_t *image, bool *there)
{
    g_autofree char *name = g_strdelimit(g_strdup(text_of(image, "file_name")), "\\", '/');
    g_autofree char *unescaped = g_uri_unescape_string(name, NULL);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *plain_base = g_path_get_basename(unescaped ? unescaped : name);
    *there = true;
    for (const char *const *each = FV_CHOICES(name, base, plain_base); *each; each++) {
        g_autofree char *path = g_canonicalize_filename(*each, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    *there = false;
    return g_canonicalize_filename(base, folder);
}

/* Of the usual places, the one that has the most of the pictures. */
static char *find_folder(const char *labels, const GPtrArray *images)
{
    g_autofree char *whole = g_canonicalize_filename(labels, NULL);
    g_autofree char *beside = g_path_get_dirname(whole);
    g_autofree char *name = g_path_get_basename(whole);
    *strrchr(name, '.') = '\0';
    const char *split = strrchr(name, '_') ? strrchr(name, '_') + 1 : name;
    g_autofree char *sibling = g_strconcat("../", split, NULL);
    g_autofree char *below = g_strconcat("images/", split, NULL);
    g_autofree char *cousin = g_strconcat("../images/", split, NULL);
    char *best = NULL;
    guint most = 0;
    for (const char *const *place =
             FV_CHOICES(below, cousin, split, sibling, "images", ".", "data", "../images", "..");
         *place && most < images->len; place++) {
        g_autofree char *folder = g_canonicalize_filename(*place, beside);
        guint count = 0;
        for (guint i = 0; i < images->len; i++) {
            bool there;
            g_free(locate(folder, images->pdata[i], &there));
            count += there;
        }
        if (count > most) {
            g_free(best);
            best = g_steal_pointer(&folder);
            most = count;
        }
    }
    return best ? best : g_steal_pointer(&beside);
}

static int32_t side_of(const json_t *image, const char *key)
{
    const double side = number_of(json_object_get(image, key));
    return side > 0 && side <= FV_MAX_IMAGE_SIDE ? (int32_t)side : 0;
}

static fv_status read_pictures(const struct reader *reader, const json_t *root,
                               const struct dataset_options *options)
{
    g_autoptr(GPtrArray) images = g_ptr_array_new();
    FV_TRY(index_list(reader, root, "images", "file_name", reader->pictures, images));
    g_autofree char *folder = options->images ? g_canonicalize_filename(options->images, NULL)
                                              : find_folder(reader->path, images);
    g_autofree char *absent = NULL;
    for (guint i = 0; i < images->len; i++) {
        const json_t *image = images->pdata[i];
        bool there;
        g_autofree char *path = locate(folder, image, &there);
        g_hash_table_insert(reader->pictures, id_of(image, "id"),
                            GUINT_TO_POINTER(there ? reader->dataset->paths->len : LEFT_OUT));
        const struct picture_size size = {side_of(image, "width"), side_of(image, "height")};
        if (there)
            dataset_add_picture(reader->dataset, path, size);
        else if (!absent)
            absent = g_steal_pointer(&path);
    }
    return dataset_check_missing(options, images->len - reader->dataset->paths->len, images->len,
                                 absent);
}

static fv_status read_classes(const struct reader *reader, const json_t *root)
{
    g_autoptr(GPtrArray) categories = g_ptr_array_new();
    FV_TRY(index_list(reader, root, "categories", "name", reader->classes, categories));
    for (guint i = 0; i < categories->len; i++) {
        const char *name = text_of(categories->pdata[i], "name");
        /* Categories of one name are one class, since a model's label could not tell them apart. */
        const guint index = dataset_add_class(reader->dataset, name);
        g_hash_table_insert(reader->classes, id_of(categories->pdata[i], "id"),
                            GUINT_TO_POINTER(index));
    }
    return FV_OK;
}

static bool look_up(GHashTable *indices, const json_t *item, const char *key, guint *index)
{
    g_autofree char *id = id_of(item, key);
    void *found = NULL;
    const bool known = id && g_hash_table_lookup_extended(indices, id, NULL, &found);
    *index = GPOINTER_TO_UINT(found);
    return known;
}

/* NULL unless it is a list of numbers, and of a multiple of `group`. */
static GArray *numbers_of(const json_t *list, size_t group)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const double number = number_of(json_array_get(list, i));
        if (isnan(number))
            return NULL;
        g_array_append_val(numbers, number);
    }
    return json_is_array(list) && numbers->len % group == 0 ? g_steal_pointer(&numbers) : NULL;
}

/* These give what the annotation needs, if it is wrong. */

static const char *read_keypoints(const json_t *list, struct outline *outline)
{
    g_autoptr(GArray) numbers = numbers_of(list, 3);
    for (guint i = 0; numbers && i < numbers->len; i += 3) {
        const double *point = &g_array_index(numbers, double, i);
        outline_add_point(outline, point[2] > 0 ? point[0] : NAN, point[1]);
    }
    return numbers ? NULL : "'keypoints' of x, y and visibility";
}

static const char *read_polygons(const json_t *list, bool as_corners, struct outline *outline)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autoptr(GArray) numbers = numbers_of(json_array_get(list, i), 2);
        if (!numbers)
            return "a 'segmentation' whose polygons are lists of x and y";
        const double *all = (double *)numbers->data;
        /* Some tools close a polygon with its first point. */
        const bool closed = numbers->len == 10 && all[0] == all[8] && all[1] == all[9];
        if (as_corners && (i > 0 || (numbers->len != 8 && !closed)))
            return "a 'segmentation' of one polygon with four corners";
        for (guint j = 0; as_corners && j < 8; j += 2)
            outline_add_point(outline, all[j], all[j + 1]);
        if (!as_corners)
            outline_add_polygon(outline, all, numbers->len);
    }
    return NULL;
}

/* A picture whose size the labels leave out takes that of its masks. */
static const char *read_rle(const json_t *rle, struct picture_size *size, struct outline *outline)
{
    const json_t *sides = json_object_get(rle, "size"), *counts = json_object_get(rle, "counts");
    const double height = number_of(json_array_get(sides, 0)),
                 width = number_of(json_array_get(sides, 1));
    if (!size->height && MIN(width, height) >= 1 && MAX(width, height) <= FV_MAX_IMAGE_SIDE)
        *size = (struct picture_size){(int32_t)width, (int32_t)height};
    if (width != size->width || height != size->height)
        return "a 'segmentation' whose 'size' is its image's height and width";
    const int64_t pixels = (int64_t)size->width * size->height;
    g_autofree int64_t *lengths = g_new(int64_t, json_array_size(counts));
    for (size_t i = 0; i < json_array_size(counts); i++) {
        const double length = number_of(json_array_get(counts, i));
        lengths[i] = length >= 0 && length <= (double)pixels ? (int64_t)length : -1;
    }
    outline->mask = json_is_string(counts)
                        ? spans_of_rle(json_string_value(counts), pixels)
                        : spans_of_lengths(lengths, json_array_size(counts), pixels);
    return outline->mask ? NULL : "a 'segmentation' whose 'counts' add up to its 'size'";
}

static const char *read_outline(const struct reader *reader, const json_t *item,
                                struct annotation *annotation)
{
    const enum outline_kind kind = reader->outlines;
    const json_t *given =
        json_object_get(item, kind == OUTLINE_KEYPOINTS ? "keypoints" : "segmentation");
    const bool is_rle = kind == OUTLINE_MASK && json_is_object(given);
    if (kind == OUTLINE_NONE || annotation->picture == LEFT_OUT ||
        (!is_rle && !json_array_size(given)))
        return NULL;
    struct outline *outline = outline_new(reader->dataset->outlines);
    annotation->outline = outline;
    if (is_rle)
        return read_rle(
            given, &g_array_index(reader->dataset->sizes, struct picture_size, annotation->picture),
            outline);
    return kind == OUTLINE_KEYPOINTS ? read_keypoints(given, outline)
                                     : read_polygons(given, kind == OUTLINE_CORNERS, outline);
}

/* CVAT writes an oriented box as it is before its turn, which is clockwise about its centre. */
static void turn(const struct reader *reader, double degrees, struct annotation *box)
{
    const double cosine = cos(degrees * G_PI / 180), sine = sin(degrees * G_PI / 180);
    const double x = box->x + box->width / 2, y = box->y + box->height / 2;
    if (reader->outlines == OUTLINE_CORNERS && !box->outline) {
        struct outline *outline = outline_new(reader->dataset->outlines);
        for (int i = 0; i < 4; i++) {
            const double dx = box->width * (i == 1 || i == 2 ? 0.5 : -0.5);
            const double dy = box->height * (i >= 2 ? 0.5 : -0.5);
            outline_add_point(outline, x + dx * cosine - dy * sine, y + dx * sine + dy * cosine);
        }
        box->outline = outline;
    }
    if (degrees == 0)
        return;
    const double width = fabs(box->width * cosine) + fabs(box->height * sine);
    box->height = fabs(box->width * sine) + fabs(box->height * cosine);
    box->width = width;
    box->x = x - box->width / 2;
    box->y = y - box->height / 2;
}

static fv_status read_annotation(const struct reader *reader, const json_t *item, size_t at)
{
    const json_t *box = json_object_get(item, "bbox"), *crowd = json_object_get(item, "iscrowd");
    struct annotation annotation = {.x = number_of(json_array_get(box, 0)),
                                    .y = number_of(json_array_get(box, 1)),
                                    .width = number_of(json_array_get(box, 2)),
                                    .height = number_of(json_array_get(box, 3)),
                                    .area = number_of(json_object_get(item, "area")),
                                    .crowd = json_is_true(crowd) || number_of(crowd) > 0};
    const char *lack = NULL;
    if (!look_up(reader->pictures, item, "image_id", &annotation.picture))
        lack = "an 'image_id' that is among the 'images'";
    else if (!look_up(reader->classes, item, "category_id", &annotation.class_id))
        lack = "a 'category_id' that is among the 'categories'";
    else if (isnan(annotation.x + annotation.y) ||
             !(annotation.width >= 0 && annotation.height >= 0))
        lack = "a 'bbox' of x, y, width and height";
    else
        lack = read_outline(reader, item, &annotation);
    if (lack)
        return fv_fail(FV_INVALID, "%s: annotations[%zu] needs %s", reader->path, at, lack);
    const double degrees =
        number_of(json_object_get(json_object_get(item, "attributes"), "rotation"));
    if (!isnan(degrees))
        turn(reader, degrees, &annotation);
    if (isnan(annotation.area))
        annotation.area = annotation.width * annotation.height;
    if (annotation.picture != LEFT_OUT)
        g_array_append_val(reader->dataset->truths, annotation);
    return FV_OK;
}

fv_status dataset_read_coco(dataset_t *dataset, const char *path,
                            const struct dataset_options *options)
{
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_FILE_BYTES, &text));
    json_error_t error;
    g_autoptr(json_t) root = json_loads(text, 0, &error);
    if (!root)
        return fv_fail(FV_INVALID, "%s:%d:%d: error: this is not JSON: %s", path, error.line,
                       error.column, error.text);
    for (const char *const *key = FV_CHOICES("images", "categories", "annotations"); *key; key++) {
        if (!json_is_array(json_object_get(root, *key)))
            return fv_fail(FV_INVALID, "%s has no list '%s', so it does not hold COCO's labels",
                           path, *key);
    }
    g_autoptr(GHashTable) pictures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct reader reader = {dataset, path, pictures, classes, options->outlines};
    FV_TRY(read_classes(&reader, root));
    FV_TRY(read_pictures(&reader, root, options));
    const json_t *annotations = json_object_get(root, "annotations");
    for (size_t i = 0; i < json_array_size(annotations); i++)
        FV_TRY(read_annotation(&reader, json_array_get(annotations, i), i));
    return FV_OK;
}
