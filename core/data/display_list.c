
#include "data/display_list.h"

#include "base/base.h"

#define SHAPE_COLOR 0xffffffffU
#define ACTIVE_COLOR 0xffff5c5cU

/* From the bottom up. */
enum layer {
    MASKS,
    FRAME_OUTLINES,
    OBJECT_OUTLINES,
    OBJECT_TEXT,
    FRAME_TEXT,
    LAYER_COUNT,
};

struct fv_display_list {
    GArray *layers[LAYER_COUNT]; /* fv_shape */
    uint32_t owner_color;
};

uint32_t fv_palette_color(uint64_t key)
{
    static const uint32_t palette[] = {
        0x3ddc84, 0xffb000, 0x40c4ff, 0xff7a90, 0xeeee44, 0xc79bff,
        0x2ee6d6, 0xff8a4c, 0xb2e65a, 0xff8ae2, 0x94b0ff, 0xe6c9a0,
    };
    return 0xff000000U | palette[key % G_N_ELEMENTS(palette)];
}

uint32_t fv_object_color(const fv_object *object)
{
    return fv_palette_color(object->track ? (uint64_t)object->track
                            : object->class_id >= 0
                                ? (uint64_t)object->class_id + (object->parent != 0)
                                : g_str_hash(object->label ? object->label : ""));
}

bool fv_shape_is_complete(const fv_shape *shape)
{
    const size_t points = shape->points ? shape->point_count : 0;
    switch (shape->kind) {
    case FV_SHAPE_LINE:
    case FV_SHAPE_POLYGON:
    case FV_SHAPE_BOX:
        return points >= 2;
    case FV_SHAPE_DOTS:
        return points >= 1;
    case FV_SHAPE_TEXT:
        return points >= 1 && shape->caption;
    case FV_SHAPE_NOTE:
        return shape->caption;
    case FV_SHAPE_MASK:
        return shape->mask && fv_image_describe(shape->mask)->format == FV_GRAY8;
    }
    return false;
}

void fv_shape_own(void *value)
{
    fv_shape *shape = value;
    shape->points = g_memdup2(shape->points, shape->point_count * sizeof *shape->points);
    shape->point_count = shape->points ? shape->point_count : 0;
    shape->caption = g_strdup(shape->caption);
    fv_image_ref(shape->mask);
}

void fv_shape_clear(void *value)
{
    const fv_shape *shape = value;
    g_free((void *)shape->points);
    g_free((void *)shape->caption);
    fv_image_unref((fv_image *)shape->mask);
}

fv_display_list *fv_display_list_new_empty(void)
{
    fv_display_list *list = g_new0(fv_display_list, 1);
    for (size_t i = 0; i < LAYER_COUNT; i++) {
        list->layers[i] = g_array_new(FALSE, FALSE, sizeof(fv_shape));
        g_array_set_clear_func(list->layers[i], fv_shape_clear);
    }
    return list;
}

void fv_display_list_free(fv_display_list *list)
{
    for (size_t i = 0; list && i < LAYER_COUNT; i++)
        g_array_unref(list->layers[i]);
    g_free(list);
}

void fv_display_list_set_owner(fv_display_list *list, uint32_t color)
{
    list->owner_color = color;
}

static void append(fv_display_list *list, enum layer layer, fv_shape shape)
{
    fv_shape_own(&shape);
    g_array_append_val(list->layers[layer], shape);
}

void fv_display_list_add(fv_display_list *list, const fv_shape *given)
{
    fv_shape shape;
    if (fv_copy_sized(&shape, sizeof shape, given) != FV_OK || !fv_shape_is_complete(&shape))
        return;
    const bool of_object = list->owner_color != 0;
    shape.width = shape.width > 0 ? MIN(shape.width, 100) : 1;
    shape.color = shape.color ? shape.color : list->owner_color;
    if (shape.kind == FV_SHAPE_MASK) {
        shape.caption = NULL;
        append(list, MASKS, shape);
        return;
    }
    shape.edged |= !shape.color;
    shape.color = shape.color ? shape.color : shape.active ? ACTIVE_COLOR : SHAPE_COLOR;
    fv_shape text = shape;
    if (shape.kind != FV_SHAPE_TEXT && shape.kind != FV_SHAPE_NOTE) {
        shape.caption = NULL;
        append(list, of_object ? OBJECT_OUTLINES : FRAME_OUTLINES, shape);
        text.kind = FV_SHAPE_TEXT;
        text.point_count = shape.kind == FV_SHAPE_BOX ? shape.point_count : 1;
    }
    if (text.caption)
        append(list, of_object ? OBJECT_TEXT : FRAME_TEXT, text);
}

const fv_shape *fv_display_list_item(const fv_display_list *list, size_t index)
{
    for (size_t i = 0; i < LAYER_COUNT; index -= list->layers[i++]->len) {
        if (index < list->layers[i]->len)
            return &g_array_index(list->layers[i], fv_shape, index);
    }
    return NULL;
}
