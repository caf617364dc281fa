#include "postprocess/suppress.h"

#include "common/box_grid.h"
#include "common/boxes.h"

/* A piece of an object lies at least this far inside the box of the whole. */
#define PIECE_INSIDE 0.7f

static int best_first(const void *left, const void *right)
{
    const float a = ((const struct find *)left)->score, b = ((const struct find *)right)->score;
    return (a < b) - (a > b);
}

static int whole_first(const void *left, const void *right)
{
    const int order = ((const struct find *)left)->cut - ((const struct find *)right)->cut;
    return order ? order : best_first(left, right);
}

static box_grid *grid_for_finds(const GArray *finds)
{
    const struct find *all = (const struct find *)finds->data;
    return box_grid_new(finds->len ? &all->box : NULL, sizeof *all, finds->len);
}

static bool is_suppressed(const struct find *find, const struct find *kept, box_grid *grid,
                          float iou)
{
    guint count;
    const guint *near = box_grid_near(grid, find->box, &count);
    for (guint i = 0; i < count; i++) {
        const struct find *better = &kept[near[i]];
        if (better->class_id == find->class_id && box_overlap(better->box, find->box) > iou)
            return true;
    }
    return false;
}

static void cut_off(GArray *finds, guint most, GArray *excess)
{
    if (finds->len <= most)
        return;
    g_array_append_vals(excess, &g_array_index(finds, struct find, most), finds->len - most);
    g_array_set_size(finds, most);
}

void suppress_overlaps(GArray *finds, float iou, guint enough, GArray *excess)
{
    g_array_sort(finds, best_first);
    if (iou >= 1)
        return;
    cut_off(finds, MAX_CANDIDATES, excess);
    g_autoptr(box_grid) grid = grid_for_finds(finds);
    struct find *all = (struct find *)finds->data;
    guint kept = 0, i = 0;
    for (; i < finds->len && kept < enough; i++) {
        if (is_suppressed(&all[i], all, grid, iou))
            continue;
        box_grid_add(grid, kept, all[i].box);
        all[kept++] = all[i];
    }
    cut_off(finds, i, excess);
    g_array_set_size(finds, kept);
}

static bool are_comparable(const struct find *a, const struct find *b)
{
    return a->class_id == b->class_id && a->inference != b->inference &&
           a->inference->model == b->inference->model;
}

/* Two tiles show the same object if its boxes agree where both tiles could see. */
static bool are_same(const struct find *kept, const struct find *other, float iou)
{
    /* Two crops may each have clipped it in their own way. */
    if (other->inference->parent)
        return box_overlap(kept->unclipped, other->unclipped) > iou;
    const fv_box seen =
        other->cut ? box_intersection(kept->view, other->view) : box_union(kept->box, other->box);
    return box_overlap(box_intersection(kept->box, seen), box_intersection(other->box, seen)) > iou;
}

static bool is_piece_of(const struct find *kept, const struct find *other)
{
    return other->cut &&
           box_area(box_intersection(kept->box, other->box)) > PIECE_INSIDE * box_area(other->box);
}

/* Merges it into the first of the kept that shows its object. False if none does. */
static bool absorb(const struct find *other, struct find *kept, box_grid *grid, float iou)
{
    guint count, first = G_MAXUINT;
    const guint *near = box_grid_near(grid, other->box, &count);
    for (guint i = 0; i < count; i++) {
        const struct find *find = &kept[near[i]];
        if (near[i] < first && are_comparable(find, other) &&
            (are_same(find, other, iou) || is_piece_of(find, other)))
            first = near[i];
    }
    if (first == G_MAXUINT)
        return false;
    struct find *whole = &kept[first];
    const bool same = are_same(whole, other, iou);
    if (same && whole->cut) {
        const float area = box_area(whole->box);
        whole->box = box_union(whole->box, other->box);
        whole->unclipped = box_union(whole->unclipped, other->unclipped);
        whole->view = box_union(whole->view, other->view);
        if (box_area(whole->box) > area)
            box_grid_add(grid, first, whole->box);
    } else if (same) {
        whole->score = MAX(whole->score, other->score);
    }
    return true;
}

void merge_views(GArray *finds, float iou, GArray *excess)
{
    g_array_sort(finds, best_first);
    cut_off(finds, MAX_CANDIDATES, excess);
    g_array_sort(finds, whole_first);
    g_autoptr(box_grid) grid = grid_for_finds(finds);
    struct find *all = (struct find *)finds->data;
    guint kept = 0;
    for (guint i = 0; i < finds->len; i++) {
        if (absorb(&all[i], all, grid, iou))
            continue;
        box_grid_add(grid, kept, all[i].box);
        all[kept++] = all[i];
    }
    g_array_set_size(finds, kept);
    g_array_sort(finds, best_first);
}
