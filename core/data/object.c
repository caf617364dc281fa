#include "data/object.h"

#include "base/base.h"
#include "data/notes.h"

#include <string.h>

struct held_object {
    fv_object object;
    /* A plugin may point `label` at a literal, so what we own is kept apart. */
    char *own_label;
    fv_keypoint *own_keypoints;
    GPtrArray *attributes; /* NULL until it has one */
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
    held->object.keypoint_count = 0;
    fv_object_set_label(&held->object, object->label);
    fv_object_merge(&held->object, object);
    return &held->object;
}

void fv_object_free(fv_object *object)
{
    struct held_object *held = holder(object);
    g_clear_pointer(&held->attributes, g_ptr_array_unref);
    g_free(held->own_keypoints);
    g_free(held->own_label);
    g_free(held);
}

void fv_object_set_label(fv_object *object, const char *label)
{
    char *copy = g_strdup(label ? label : "");
    g_free(holder(object)->own_label);
    object->label = holder(object)->own_label = copy;
}

void fv_object_set_keypoints(fv_object *object, const fv_keypoint *keypoints, size_t count)
{
    fv_keypoint *copy = g_memdup2(keypoints, count * sizeof *keypoints);
    g_free(holder(object)->own_keypoints);
    object->keypoints = holder(object)->own_keypoints = copy;
    object->keypoint_count = copy ? count : 0;
}

const fv_attribute *fv_object_attribute(const fv_object *object, size_t index)
{
    return fv_item_at(holder(object)->attributes, index);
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

/* Consumes the note. */
static void put_attribute(fv_object *object, const fv_attribute *note)
{
    struct held_object *held = holder(object);
    const fv_attribute *old = fv_object_find_attribute(object, note->name);
    if (!held->attributes)
        held->attributes = fv_note_list_new();
    if (old)
        g_ptr_array_remove(held->attributes, (void *)old);
    g_ptr_array_add(held->attributes, (void *)note);
}

fv_status fv_object_set_attribute(fv_object *object, const fv_attribute *attribute)
{
    const fv_attribute *note = NULL;
    FV_TRY(fv_attribute_note(attribute, &note));
    put_attribute(object, note);
    return FV_OK;
}

void fv_object_merge(fv_object *object, const fv_object *other)
{
    if (!object->track)
        object->track = other->track;
    if (!object->keypoint_count)
        fv_object_set_keypoints(object, other->keypoints, other->keypoint_count);
    const fv_attribute *theirs;
    for (size_t i = 0; (theirs = fv_object_attribute(other, i)); i++) {
        if (!fv_object_find_attribute(object, theirs->name))
            put_attribute(object, fv_note_ref(theirs));
    }
}
