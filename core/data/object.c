
#include "data/object.h"

#include "base/base.h"
#include "data/outline.h"
#include "data/results.h"

#include <string.h>

struct held_object {
    fv_object object;
    char *own_label; /* apart, since a plugin may point `label` at a literal */
    GPtrArray *metadata;
};

static struct held_object *holder(const fv_object *object)
{
    return (struct held_object *)object;
}

fv_object *fv_object_new(uint32_t id, const char *label)
{
    struct held_object *held = g_new(struct held_object, 1);
    *held = (struct held_object){.object = {.id = id, .class_id = -1}};
    fv_object_set_label(&held->object, label);
    return &held->object;
}

fv_object *fv_object_copy(const fv_object *object)
{
    struct held_object *held = g_new(struct held_object, 1);
    *held = (struct held_object){.object = *object};
    fv_object_set_label(&held->object, object->label);
    fv_object_merge(&held->object, object, true);
    return &held->object;
}

void fv_object_free(fv_object *object)
{
    struct held_object *held = holder(object);
    g_clear_pointer(&held->metadata, g_ptr_array_unref);
    g_free(held->own_label);
    g_free(held);
}

void fv_object_set_label(fv_object *object, const char *label)
{
    char *copy = g_strdup(label ? label : "");
    g_free(holder(object)->own_label);
    object->label = holder(object)->own_label = copy;
}

GPtrArray *fv_object_metadata(const fv_object *object)
{
    return holder(object)->metadata;
}

fv_status fv_object_add_meta(fv_object *object, const fv_meta_type *type, const void *value,
                             const fv_transform *to_source)
{
    return fv_meta_list_add(&holder(object)->metadata, type, value, to_source);
}

const void *fv_object_meta(const fv_object *object, const fv_meta_type *type, size_t index)
{
    return fv_meta_list_get(holder(object)->metadata, type, index);
}

static void point_at_keypoints(fv_object *object)
{
    const struct fv_keypoints *all = fv_object_meta(object, &fv_keypoints_type, 0);
    object->keypoints = all ? all->points : NULL;
    object->keypoint_count = all ? all->count : 0;
}

void fv_object_set_keypoints(fv_object *object, const fv_keypoint *keypoints, size_t count)
{
    if (keypoints && count)
        fv_meta_list_put(&holder(object)->metadata,
                         fv_meta_new(&fv_keypoints_type,
                                     &(struct fv_keypoints){.points = keypoints, .count = count},
                                     NULL));
    else
        fv_meta_list_remove(holder(object)->metadata, &fv_keypoints_type);
    point_at_keypoints(object);
}

void fv_object_set_skeleton(fv_object *object, const fv_limb *limbs, size_t count)
{
    g_autofree fv_limb *known = g_new(fv_limb, count);
    struct fv_keypoints all = {object->keypoints, object->keypoint_count, known, 0};
    for (size_t i = 0; i < count; i++) {
        if ((size_t)limbs[i].from < all.count && (size_t)limbs[i].to < all.count)
            known[all.limb_count++] = limbs[i];
    }
    if (all.count)
        fv_meta_list_put(&holder(object)->metadata, fv_meta_new(&fv_keypoints_type, &all, NULL));
    point_at_keypoints(object);
}

const fv_limb *fv_object_limb(const fv_object *object, size_t index)
{
    const struct fv_keypoints *all = fv_object_meta(object, &fv_keypoints_type, 0);
    return all && index < all->limb_count ? &all->limbs[index] : NULL;
}

const fv_point *fv_object_corners(const fv_object *object)
{
    return fv_object_meta(object, &fv_corners_type, 0);
}

void fv_object_set_corners(fv_object *object, const fv_point *corners)
{
    if (corners)
        fv_meta_list_put(&holder(object)->metadata, fv_meta_new(&fv_corners_type, corners, NULL));
    else
        fv_meta_list_remove(holder(object)->metadata, &fv_corners_type);
}

const fv_mask *fv_object_mask(const fv_object *object)
{
    return fv_object_meta(object, &fv_mask_type, 0);
}

fv_status fv_object_set_mask(fv_object *object, fv_mask mask)
{
    fv_mask_run last = {0};
    for (size_t i = 0; i < mask.count; last = mask.runs[i++]) {
        const fv_mask_run run = mask.runs[i];
        if (run.x < last.x || run.y0 < (run.x == last.x ? last.y1 : 0) || run.y1 <= run.y0 ||
            run.x >= FV_MAX_IMAGE_SIDE || run.y1 > FV_MAX_IMAGE_SIDE)
            return fv_fail(FV_INVALID, "run %zu of the mask is empty, out of order or in no image",
                           i);
    }
    fv_meta_list_put(&holder(object)->metadata, fv_meta_new(&fv_mask_type, &mask, NULL));
    return FV_OK;
}

const fv_attribute *fv_object_attribute(const fv_object *object, size_t index)
{
    return fv_object_meta(object, &fv_attribute_type, index);
}

const fv_attribute *fv_object_find_attribute(const fv_object *object, const char *name)
{
    const fv_attribute *attribute;
    for (size_t i = 0; (attribute = fv_object_attribute(object, i)); i++) {
        if (strcmp(attribute->name, name) == 0)
            break;
    }
    return attribute;
}

fv_status fv_object_set_attribute(fv_object *object, const fv_attribute *attribute)
{
    fv_attribute given;
    FV_TRY(fv_copy_sized(&given, sizeof given, attribute));
    if (!given.name)
        return fv_fail(FV_INVALID, "an attribute needs a name");
    fv_meta_list_put(&holder(object)->metadata, fv_meta_new(&fv_attribute_type, &given, NULL));
    return FV_OK;
}

void fv_object_merge(fv_object *object, const fv_object *other, bool with_pixels)
{
    if (!object->track)
        object->track = other->track;
    fv_meta_list_merge(&holder(object)->metadata, holder(other)->metadata, with_pixels);
    point_at_keypoints(object);
}
