#include "data/display_list.h"

#include "base/base.h"
#include "data/colors.h"
#include "data/hidden.h"
#include "data/image.h"

#include <string.h>

enum {
    MOST_PLAIN_CORNERS = 4, /* a polygon with more may be the outline of something */
};

bool fv_shape_is_complete(const fv_shape *shape)
{
    const size_t points = shape->points ? shape->point_count : 0;
    switch (shape->kind) {
    case FV_SHAPE_LINE:
    case FV_SHAPE_POLYGON:
    case FV_SHAPE_BOX:
    case FV_SHAPE_ARROW:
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

fv_display_list *fv_display_list_new_empty(GPtrArray *hidden)
{
    fv_display_list *list = g_new0(fv_display_list, 1);
    for (size_t i = 0; i < FV_LAYER_COUNT; i++) {
        list->layers[i] = g_array_new(FALSE, FALSE, sizeof(struct fv_display_item));
        g_array_set_clear_func(list->layers[i], fv_shape_clear);
    }
    list->faces = g_array_new(FALSE, FALSE, sizeof(fv_box));
    list->hidden = hidden;
    return list;
}

void fv_display_list_free(fv_display_list *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < FV_LAYER_COUNT; i++)
        g_array_unref(list->layers[i]);
    g_array_unref(list->faces);
    g_clear_pointer(&list->hidden, g_ptr_array_unref);
    g_free(list);
}

static void append(fv_display_list *list, enum fv_layer layer, fv_shape shape, bool at_tip)
{
    fv_shape_own(&shape);
    g_array_append_vals(
        list->layers[layer],
        &(struct fv_display_item){shape, list->owner.track, list->owner.color != 0, at_tip}, 1);
}

static void add_mask(fv_display_list *list, fv_shape shape)
{
    g_autoptr(fv_image) visible =
        fv_mask_without_hidden(list->hidden, shape.mask, &shape.mask_to_source);
    shape.mask = visible;
    shape.caption = NULL;
    if (visible)
        append(list, FV_LAYER_MASKS, shape, false);
}

static void append_outline(fv_display_list *list, fv_shape shape)
{
    shape.caption = NULL;
    if (fv_shape_is_complete(&shape))
        append(list, list->owner.color ? FV_LAYER_OBJECT_OUTLINES : FV_LAYER_FRAME_OUTLINES, shape,
               false);
}

/* Landmarks and contours would redraw a hidden face, so only their runs outside it are added. */
static void add_visible_runs(fv_display_list *list, fv_shape shape)
{
    fv_shape run = shape;
    run.kind = shape.kind == FV_SHAPE_DOTS ? FV_SHAPE_DOTS : FV_SHAPE_LINE;
    for (size_t first = 0, past = 0; first < shape.point_count; first = ++past) {
        while (past < shape.point_count && !fv_hides_point(list->hidden, shape.points[past]))
            past++;
        run.points = shape.points + first;
        run.point_count = past - first;
        append_outline(list, run.point_count == shape.point_count ? shape : run);
    }
}

static void add_arrow(fv_display_list *list, fv_shape shape)
{
    const fv_point tail = shape.points[0], tip = shape.points[shape.point_count - 1];
    const fv_point third = {(tip.x - tail.x) / 3, (tip.y - tail.y) / 3};
    const fv_point neck = {tip.x - third.x, tip.y - third.y};
    const fv_point head[] = {tip,
                             {neck.x + 0.6 * third.y, neck.y - 0.6 * third.x},
                             {neck.x - 0.6 * third.y, neck.y + 0.6 * third.x}};
    const fv_point shaft[] = {tail, neck};
    shape.kind = FV_SHAPE_LINE;
    shape.points = shaft;
    shape.point_count = G_N_ELEMENTS(shaft);
    append_outline(list, shape);
    shape.kind = FV_SHAPE_POLYGON;
    shape.points = head;
    shape.point_count = G_N_ELEMENTS(head);
    shape.fill = shape.color | FV_BLACK;
    append_outline(list, shape);
}

static void add_outline(fv_display_list *list, fv_shape shape)
{
    const bool is_roi = !list->owner.color && shape.caption && shape.kind != FV_SHAPE_DOTS;
    const bool is_plain = shape.kind == FV_SHAPE_BOX || (shape.kind == FV_SHAPE_POLYGON &&
                                                         shape.point_count <= MOST_PLAIN_CORNERS);
    if (shape.kind == FV_SHAPE_ARROW)
        add_arrow(list, shape);
    else if (is_roi || is_plain)
        append_outline(list, shape);
    else
        add_visible_runs(list, shape);
}

static void add_caption(fv_display_list *list, fv_shape shape)
{
    const bool at_tip = shape.kind == FV_SHAPE_ARROW;
    if (shape.kind == FV_SHAPE_LINE || shape.kind == FV_SHAPE_POLYGON ||
        shape.kind == FV_SHAPE_DOTS)
        shape.point_count = 1;
    shape.kind = shape.kind == FV_SHAPE_NOTE ? FV_SHAPE_NOTE : FV_SHAPE_TEXT;
    shape.fill = fv_text_color_on(shape.color);
    append(list, list->owner.color ? FV_LAYER_OBJECT_TEXT : FV_LAYER_FRAME_TEXT, shape, at_tip);
}

static uint32_t choose_color(const fv_display_list *list, const fv_shape *shape)
{
    const bool may_be_named = list->options && !list->owner.color && shape->caption;
    g_autofree char *name =
        may_be_named ? g_strndup(shape->caption, strcspn(shape->caption, ":\t")) : NULL;
    const uint32_t named = name ? fv_named_color_of(list->options, name) : 0;
    if (named || shape->color)
        return named ? named : shape->color;
    /* Red is for what is wrong, and not for a zone that merely has someone in it. */
    if (shape->active)
        return list->owner.color ? FV_RED : FV_YELLOW;
    return list->owner.color ? list->owner.color : FV_WHITE;
}

static void grow(const fv_shape *box, double margin, fv_point corners[2])
{
    corners[0] = corners[1] = box->points[0];
    for (const fv_point *at = box->points; at < box->points + box->point_count; at++) {
        corners[0] =
            (fv_point){MIN(corners[0].x, at->x - margin), MIN(corners[0].y, at->y - margin)};
        corners[1] =
            (fv_point){MAX(corners[1].x, at->x + margin), MAX(corners[1].y, at->y + margin)};
    }
}

void fv_display_list_add(fv_display_list *list, const fv_shape *given)
{
    fv_shape shape;
    if (fv_copy_sized(&shape, sizeof shape, given) != FV_OK || !fv_shape_is_complete(&shape))
        return;
    shape.width = shape.width > 0 ? MIN(shape.width, 100) : 1;
    if (shape.kind == FV_SHAPE_MASK) {
        shape.color = shape.color ? shape.color : list->owner.color;
        add_mask(list, shape);
        return;
    }
    shape.edged |= !shape.color && !list->owner.color;
    shape.color = choose_color(list, &shape);
    if (list->owner.halo > 0 || (shape.active && !list->owner.color))
        shape.width *= shape.kind == FV_SHAPE_BOX ? 2 : 1.5f;
    fv_point corners[2];
    if (list->owner.halo > 0 && shape.kind == FV_SHAPE_BOX) {
        grow(&shape, list->owner.halo, corners);
        shape.points = corners;
        shape.point_count = G_N_ELEMENTS(corners);
    }
    if (shape.kind != FV_SHAPE_TEXT && shape.kind != FV_SHAPE_NOTE)
        add_outline(list, shape);
    /* What was read on a hidden plate is the plate. An alert's name tells nothing of it. */
    if (shape.caption && (!list->owner.hidden || shape.active))
        add_caption(list, shape);
}

const fv_shape *fv_display_list_item(const fv_display_list *list, size_t index)
{
    for (size_t i = 0; i < FV_LAYER_COUNT; index -= list->layers[i++]->len) {
        if (index < list->layers[i]->len)
            return &g_array_index(list->layers[i], struct fv_display_item, index).shape;
    }
    return NULL;
}
