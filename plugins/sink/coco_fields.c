#include "sink/coco_fields.h"

#include <fovea/embedding.h>
#include <fovea/outline.h>

#include <glib.h>
#include <math.h>

/* As `draw` has it. */
#define LEAST_KEYPOINT_SCORE 0.3f

enum visibility {
    UNLABELLED = 0,
    VISIBLE = 2,
};

/* As in a line of results, so that the two score the same, and as `fovea eval` does. */
static double round_to(double value, double scale)
{
    return isfinite(value) ? round(value * scale) / scale : 0;
}

static json_t *rounded(double value, double scale)
{
    return json_real(round_to(value, scale));
}

static void add_keypoints(json_t *fields, const fv_object *object, bool results)
{
    json_t *list = json_array();
    json_int_t visible = 0;
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const fv_keypoint point = object->keypoints[i];
        const bool sure = !(point.score < LEAST_KEYPOINT_SCORE);
        visible += sure;
        json_array_append_new(list, rounded(results || sure ? point.x : 0, 10));
        json_array_append_new(list, rounded(results || sure ? point.y : 0, 10));
        json_array_append_new(list, results ? rounded(isnan(point.score) ? 1 : point.score, 1e4)
                                            : json_integer(sure ? VISIBLE : UNLABELLED));
    }
    json_object_set_new(fields, "keypoints", list);
    json_object_set_new(fields, "num_keypoints", json_integer(visible));
}

static void add_corners(json_t *fields, const fv_point *corners)
{
    json_t *polygon = json_array();
    for (size_t i = 0; i < 8; i++)
        json_array_append_new(polygon, rounded(i % 2 ? corners[i / 2].y : corners[i / 2].x, 10));
    json_object_set_new(fields, "segmentation", json_pack("[o]", polygon));
    json_object_set_new(fields, "area", rounded(fv_corners_area(corners), 10));
}

static void add_mask(json_t *fields, fv_mask mask, const fv_image_info *frame)
{
    char *counts = fv_mask_to_rle(mask, frame->width, frame->height);
    json_object_set_new(
        fields, "segmentation",
        json_pack("{s[ii] ss}", "size", frame->height, frame->width, "counts", counts));
    json_object_set_new(fields, "area", json_integer(fv_mask_area(mask)));
    fv_free(counts);
}

/* By name, as CVAT reads and writes them. */
static void add_attributes(json_t *fields, const fv_object *object)
{
    json_t *values = json_object();
    const fv_attribute *attribute;
    for (size_t i = 0; (attribute = fv_object_attribute(object, i)); i++) {
        g_autofree char *label = attribute->label ? g_utf8_make_valid(attribute->label, -1) : NULL;
        json_object_set_new(values, attribute->name,
                            label ? json_string(label) : rounded(attribute->value, 1e4));
    }
    json_object_set_new(fields, "attributes", values);
}

static void add_embeddings(json_t *fields, const fv_object *object)
{
    json_auto_t *vectors = json_object();
    const fv_embedding *embedding;
    for (size_t i = 0; (embedding = fv_object_embedding(object, i)); i++) {
        if (embedding->unlisted)
            continue;
        json_t *numbers = json_array();
        for (size_t j = 0; j < embedding->count; j++)
            json_array_append_new(numbers, rounded(embedding->values[j], 1e5));
        json_object_set_new(vectors, embedding->name, numbers);
    }
    if (json_object_size(vectors))
        json_object_set(fields, "embeddings", vectors);
}

json_t *coco_annotation_fields(const fv_object *object, const fv_image_info *frame, bool results)
{
    const fv_box box = object->box;
    if (!isfinite(box.x0 + box.y0 + box.x1 + box.y1 + object->score))
        return NULL;
    const double x = round_to(box.x0, 10), y = round_to(box.y0, 10);
    const double width = round_to(box.x1, 10) - x, height = round_to(box.y1, 10) - y;
    json_t *fields = json_pack("{s[ffff] so sf si}", "bbox", x, y, width, height, "score",
                               rounded(object->score, 1e4), "area", width * height, "iscrowd", 0);
    if (fv_object_mask(object))
        add_mask(fields, *fv_object_mask(object), frame);
    else if (fv_object_corners(object))
        add_corners(fields, fv_object_corners(object));
    if (object->keypoint_count)
        add_keypoints(fields, object, results);
    if (fv_object_attribute(object, 0))
        add_attributes(fields, object);
    add_embeddings(fields, object);
    return fields;
}

json_t *coco_category_fields(const fv_object *object)
{
    if (!object->keypoint_count)
        return NULL;
    json_t *names = json_array(), *skeleton = json_array();
    for (size_t i = 0; i < object->keypoint_count; i++)
        json_array_append_new(names, json_sprintf("%zu", i + 1));
    const fv_limb *limb;
    for (size_t i = 0; (limb = fv_object_limb(object, i)); i++)
        json_array_append_new(skeleton, json_pack("[ii]", limb->from + 1, limb->to + 1));
    return json_pack("{so so}", "keypoints", names, "skeleton", skeleton);
}
