/* Laying a display list out on a painter's image, which is mostly placing its captions. Each takes
 * the first free place of a few beside what it names, in an order that holds from frame to frame.
 */
#include "base/base.h"
#include "data/display_list.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PLACES = 8,
    FRAMES_TO_STAY = 30, /* in a place that is still free, before a better one is sought */
};

struct fv_caption_history {
    GHashTable *stays; /* struct stay, by its first member */
};

struct stay {
    int64_t key;
    size_t place;
    int32_t frames;
};

struct layout {
    fv_display_target target;
    const GArray *faces;
    GArray *tags; /* fv_box */
    float notes_bottom;
    GHashTable *stays; /* for the next frame */
};

static GHashTable *new_stays(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

fv_caption_history *fv_caption_history_new(void)
{
    return g_memdup2(&(fv_caption_history){new_stays()}, sizeof(fv_caption_history));
}

void fv_caption_history_free(fv_caption_history *history)
{
    if (history)
        g_hash_table_unref(history->stays);
    g_free(history);
}

static fv_shape *shape_at(GArray *layer, guint index)
{
    return &g_array_index(layer, struct fv_display_item, index).shape;
}

static fv_box bounds_of(const fv_shape *shape)
{
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < shape->point_count; i++) {
        const float x = (float)shape->points[i].x, y = (float)shape->points[i].y;
        box = (fv_box){fminf(box.x0, x), fminf(box.y0, y), fmaxf(box.x1, x), fmaxf(box.y1, y)};
    }
    return box;
}

static void set_points(fv_shape *shape, fv_point first, fv_point second)
{
    g_free((void *)shape->points);
    shape->points = g_memdup2((fv_point[]){first, second}, 2 * sizeof(fv_point));
    shape->point_count = 2;
}

static void move_item(struct fv_display_item *item, const fv_transform *map)
{
    fv_shape *shape = &item->shape;
    shape->mask_to_source = fv_transform_chain(&shape->mask_to_source, map);
    if (shape->kind == FV_SHAPE_BOX || (shape->kind == FV_SHAPE_TEXT && !item->at_tip)) {
        const fv_box box = fv_transform_box(map, bounds_of(shape));
        set_points(shape, (fv_point){box.x0, box.y0}, (fv_point){box.x1, box.y1});
        return;
    }
    for (size_t i = 0; i < shape->point_count; i++)
        ((fv_point *)shape->points)[i] = fv_transform_point(map, shape->points[i]);
}

/* Boxes that touch, give or take rounding, do not meet. */
static bool meets_any(const GArray *boxes, fv_box tag)
{
    for (guint i = 0; i < boxes->len; i++) {
        const fv_box *box = &g_array_index(boxes, fv_box, i);
        if (MIN(box->x1, tag.x1) - MAX(box->x0, tag.x0) > 0.01f &&
            MIN(box->y1, tag.y1) - MAX(box->y0, tag.y0) > 0.01f)
            return true;
    }
    return false;
}

static fv_box tag_at(const struct layout *layout, fv_point corner, fv_point size)
{
    const double x = fmax(fmin(corner.x, layout->target.width - size.x), 0);
    const double y = fmax(fmin(corner.y, layout->target.height - size.y), 0);
    return (fv_box){(float)x, (float)y, (float)(x + size.x), (float)(y + size.y)};
}

/* The top left corners that a tag may have, the best first. It always touches what it names. Gives
 * their number. */
static size_t list_places(const struct layout *layout, const struct fv_display_item *item,
                          fv_point size, fv_point places[MAX_PLACES])
{
    const fv_shape *shape = &item->shape;
    if (item->at_tip) {
        const fv_point tail = shape->points[0], tip = shape->points[shape->point_count - 1];
        const fv_point way = {tip.x - tail.x, tip.y - tail.y};
        const double clear = fmin((size.x + size.y / 2) / fabs(way.x), 1.5 * size.y / fabs(way.y));
        places[0] =
            (fv_point){tip.x + (way.x * clear - size.x) / 2, tip.y + (way.y * clear - size.y) / 2};
        return 1;
    }
    const fv_box box = bounds_of(shape);
    const double left = fmax(box.x0, 0), right = fmin(box.x1, layout->target.width) - size.x;
    const double above = box.y0 - size.y, top = fmax(box.y0, 0);
    const fv_point all[MAX_PLACES] = {
        {left, above},           {right, above}, {left, box.y1},         {right, box.y1},
        {left, box.y1 - size.y}, {box.x1, top},  {box.x0 - size.x, top}, {left, top}};
    memcpy(places, all, sizeof all);
    return MAX_PLACES;
}

static void take(struct layout *layout, fv_shape *shape, fv_box tag)
{
    g_array_append_val(layout->tags, tag);
    set_points(shape, (fv_point){tag.x0, tag.y1}, (fv_point){tag.x1, tag.y1});
}

enum avoid {
    AVOID_NOTHING,
    AVOID_TAGS,
    AVOID_TAGS_AND_FACES,
};

/* A caption is known by its track and its first word. */
static int64_t key_of(const struct fv_display_item *item)
{
    g_autofree char *word = g_strndup(item->shape.caption, strcspn(item->shape.caption, ":\t"));
    return (int64_t)((uint64_t)item->track << 32 | g_str_hash(word));
}

static bool try_places(struct layout *layout, struct fv_display_item *item, enum avoid avoid)
{
    const fv_point size = layout->target.measure(item->shape.caption, layout->target.user);
    fv_point places[MAX_PLACES];
    const size_t count = list_places(layout, item, size, places);
    const int64_t key = key_of(item);
    const fv_caption_history *history =
        item->track || !item->of_object ? layout->target.history : NULL;
    const struct stay *last = history ? g_hash_table_lookup(history->stays, &key) : NULL;
    const bool stays = last && last->frames < FRAMES_TO_STAY && last->place < count;
    for (size_t i = !stays; i <= count; i++) {
        const size_t place = i ? i - 1 : last->place;
        const fv_box tag = tag_at(layout, places[place], size);
        if ((avoid >= AVOID_TAGS && meets_any(layout->tags, tag)) ||
            (avoid >= AVOID_TAGS_AND_FACES && meets_any(layout->faces, tag)))
            continue;
        take(layout, &item->shape, tag);
        const struct stay stay = {key, place, i ? 1 : last->frames + 1};
        if (history)
            g_hash_table_add(layout->stays, g_memdup2(&stay, sizeof stay));
        return true;
    }
    return false;
}

/* To the track's number, or else to the first word. False if that is all that it has. */
static bool shorten(fv_shape *shape)
{
    const char *track = strstr(shape->caption, "\t#"), *kept = track ? track + 1 : shape->caption;
    if (!strchr(shape->caption, '\t'))
        return false;
    char *shorter = g_strndup(kept, strcspn(kept, "\t"));
    g_free((void *)shape->caption);
    shape->caption = shorter;
    return true;
}

static bool place_note(struct layout *layout, fv_shape *shape)
{
    if (layout->notes_bottom >= (float)layout->target.height)
        return false;
    const fv_point size = layout->target.measure(shape->caption, layout->target.user);
    const float top = layout->notes_bottom;
    layout->notes_bottom += (float)size.y;
    take(layout, shape, (fv_box){0, top, (float)size.x, layout->notes_bottom});
    return true;
}

/* The frame's own captions, and those of alerts, are shown however crowded it is. */
static bool place_text(struct layout *layout, struct fv_display_item *item, bool essential)
{
    const fv_box box = bounds_of(&item->shape);
    if (!(box.x1 >= 0 && box.y1 >= 0 && box.x0 <= (float)layout->target.width &&
          box.y0 <= (float)layout->target.height))
        return false;
    if (try_places(layout, item, AVOID_TAGS_AND_FACES))
        return true;
    if (essential)
        return try_places(layout, item, AVOID_TAGS) || try_places(layout, item, AVOID_NOTHING);
    return shorten(&item->shape) && try_places(layout, item, AVOID_TAGS_AND_FACES);
}

/* What takes its place first. */
enum rank {
    NOTES,
    ARROWS,
    ESSENTIALS,
    THE_REST,
};

static enum rank rank_of(const struct fv_display_item *item)
{
    if (item->shape.kind == FV_SHAPE_NOTE || item->at_tip)
        return item->at_tip ? ARROWS : NOTES;
    return !item->of_object || item->shape.active ? ESSENTIALS : THE_REST;
}

/* One that finds no place loses its caption. Of objects, the last is on top, and so goes first. */
static void place_rank(struct layout *layout, GArray *items, enum fv_layer layer, enum rank rank)
{
    for (guint i = 0; i < items->len; i++) {
        const guint index = layer == FV_LAYER_OBJECT_TEXT ? items->len - 1 - i : i;
        struct fv_display_item *item = &g_array_index(items, struct fv_display_item, index);
        if (rank_of(item) != rank || (rank == NOTES ? place_note(layout, &item->shape)
                                                    : place_text(layout, item, rank != THE_REST)))
            continue;
        g_free((void *)item->shape.caption);
        item->shape.caption = NULL;
    }
}

fv_status fv_display_list_lay_out(fv_display_list *list, const fv_display_target *target)
{
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(fv_box));
    g_autoptr(GHashTable) stays = new_stays();
    struct layout layout = {.faces = list->faces, .tags = tags, .stays = stays};
    fv_transform map;
    FV_TRY(fv_copy_sized(&layout.target, sizeof layout.target, target));
    if (!layout.target.measure)
        return fv_fail(FV_INVALID, "a display list's target needs a .measure");
    if (!fv_transform_invert(&layout.target.to_source, &map))
        return fv_fail(FV_BAD_DATA, "the image to draw on shows no area of the source image");
    for (guint i = 0; i < list->faces->len; i++)
        g_array_index(list->faces, fv_box, i) =
            fv_transform_box(&map, g_array_index(list->faces, fv_box, i));
    for (size_t layer = 0; layer < FV_LAYER_COUNT; layer++) {
        for (guint i = 0; i < list->layers[layer]->len; i++)
            move_item(&g_array_index(list->layers[layer], struct fv_display_item, i), &map);
    }

    static const enum fv_layer texts[] = {FV_LAYER_FRAME_TEXT, FV_LAYER_OBJECT_TEXT};
    for (enum rank rank = NOTES; rank <= THE_REST; rank++) {
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            place_rank(&layout, list->layers[texts[i]], texts[i], rank);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GArray *items = list->layers[texts[i]];
        for (guint index = items->len; index-- > 0;) {
            if (!shape_at(items, index)->caption)
                g_array_remove_index(items, index);
        }
    }
    if (layout.target.history) {
        g_hash_table_unref(layout.target.history->stays);
        layout.target.history->stays = g_steal_pointer(&stays);
    }
    return FV_OK;
}
