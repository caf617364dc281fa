
#include "data/object.h"

#include "base/base.h"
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
        fv_meta_list_put(
            &holder(object)->metadata,
            fv_meta_new(&fv_keypoints_type, &(struct fv_keypoints){keypoints, count}, NULL));
    else
        fv_meta_list_remove(holder(object)->metadata, &fv_keypoints_type);
    point_at_keypoints(object);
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
