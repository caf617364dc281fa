#include "postprocess/nms.h"

#include "common/box_grid.h"
#include "common/boxes.h"
#include "postprocess/quads.h"

/* A piece of an object lies at least this far inside the box of the whole. */
#define PIECE_INSIDE 0.7f

static int best_first(const void *left, const void *right)
{
    const float a = ((const struct candidate *)left)->score,
                b = ((const struct candidate *)right)->score;
    return (a < b) - (a > b);
}

static int whole_first(const void *left, const void *right)
{
    const int order =
        ((const struct candidate *)left)->cut - ((const struct candidate *)right)->cut;
    return order ? order : best_first(left, right);
}

static box_grid *grid_for_candidates(const GArray *candidates)
{
    const struct candidate *all = (const struct candidate *)candidates->data;
    return box_grid_new(candidates->len ? &all->box : NULL, sizeof *all, candidates->len);
}

static bool are_oriented(const struct candidate *a, const struct candidate *b)
{
    return a->corners && b->corners;
}

static float overlap(const struct candidate *a, const struct candidate *b)
{
    const float upright = box_overlap(a->box, b->box);
    return upright > 0 && are_oriented(a, b) ? quad_overlap(a->corners, b->corners) : upright;
}

static float share_of_larger(fv_box a, fv_box b)
{
    return box_area(box_intersection(a, b)) / MAX(box_area(a), box_area(b));
}

static bool is_suppressed(const struct candidate *candidate, const struct candidate *kept,
                          box_grid *grid, struct nms rule)
{
    guint count;
    const guint *near = box_grid_near(grid, candidate->box, &count);
    for (guint i = 0; i < count; i++) {
        const struct candidate *better = &kept[near[i]];
        if ((rule.agnostic || better->class_id == candidate->class_id) &&
            (rule.over_larger ? share_of_larger(better->box, candidate->box)
                              : overlap(better, candidate)) > rule.iou)
            return true;
    }
    return false;
}

static void cut_off(GArray *candidates, guint most, GArray *excess)
{
    if (candidates->len <= most)
        return;
    g_array_append_vals(excess, &g_array_index(candidates, struct candidate, most),
                        candidates->len - most);
    g_array_set_size(candidates, most);
}

void nms_suppress(GArray *candidates, struct nms rule, guint enough, GArray *excess)
{
    g_array_sort(candidates, best_first);
    if (rule.iou >= 1)
        return;
    cut_off(candidates, MAX_CANDIDATES, excess);
    g_autoptr(box_grid) grid = grid_for_candidates(candidates);
    struct candidate *all = (struct candidate *)candidates->data;
    guint kept = 0, i = 0;
    for (; i < candidates->len && kept < enough; i++) {
        if (is_suppressed(&all[i], all, grid, rule))
            continue;
        box_grid_add(grid, kept, all[i].box);
        all[kept++] = all[i];
    }
    cut_off(candidates, i, excess);
    g_array_set_size(candidates, kept);
}

static bool are_comparable(const struct candidate *a, const struct candidate *b, bool agnostic)
{
    return (agnostic || a->class_id == b->class_id) && a->inference != b->inference &&
           a->inference->model == b->inference->model;
}

/* Two tiles show the same object if its boxes agree where both tiles could see. */
static bool are_same(const struct candidate *kept, const struct candidate *other, float iou)
{
    /* Two crops may each have clipped it in their own way. */
    if (other->inference->parent)
        return (are_oriented(kept, other) ? overlap(kept, other)
                                          : box_overlap(kept->unclipped, other->unclipped)) > iou;
    const fv_box seen =
        other->cut ? box_intersection(kept->view, other->view) : box_union(kept->box, other->box);
    if (!are_oriented(kept, other))
        return box_overlap(box_intersection(kept->box, seen), box_intersection(other->box, seen)) >
               iou;
    const double shared = fv_corners_shared_area(kept->corners, other->corners);
    return shared > 0 && shared > iou * (quad_area_within(kept->corners, seen) +
                                         quad_area_within(other->corners, seen) - shared);
}

static bool is_piece_of(const struct candidate *kept, const struct candidate *other)
{
    if (other->cut && are_oriented(kept, other))
        return fv_corners_shared_area(kept->corners, other->corners) >
               PIECE_INSIDE * fv_corners_area(other->corners);
    return other->cut &&
           box_area(box_intersection(kept->box, other->box)) > PIECE_INSIDE * box_area(other->box);
}

static void join(struct candidate *whole, const struct candidate *other, GArray *pieces)
{
    whole->box = box_union(whole->box, other->box);
    whole->unclipped = box_union(whole->unclipped, other->unclipped);
    whole->view = box_union(whole->view, other->view);
    if (are_oriented(whole, other))
        quad_extend(whole->corners, other->corners);
    g_array_append_vals(pieces, other, 1);
    g_array_index(pieces, struct candidate, pieces->len - 1).piece = whole->piece;
    whole->piece = pieces->len;
}

/* Merges it into the first of the kept that shows its object. False if none does. */
static bool absorb(const struct candidate *other, struct candidate *kept, box_grid *grid,
                   struct nms rule, GArray *pieces)
{
    guint count, first = G_MAXUINT;
    const guint *near = box_grid_near(grid, other->box, &count);
    for (guint i = 0; i < count; i++) {
        const struct candidate *candidate = &kept[near[i]];
        if (near[i] < first && are_comparable(candidate, other, rule.agnostic) &&
            (are_same(candidate, other, rule.iou) || is_piece_of(candidate, other)))
            first = near[i];
    }
    if (first == G_MAXUINT)
        return false;
    struct candidate *whole = &kept[first];
    const bool same = are_same(whole, other, rule.iou);
    if (same && whole->cut) {
        const float area = box_area(whole->box);
        join(whole, other, pieces);
        if (box_area(whole->box) > area)
            box_grid_add(grid, first, whole->box);
    } else if (same) {
        whole->score = MAX(whole->score, other->score);
    }
    return true;
}

void nms_merge_views(GArray *candidates, struct nms rule, GArray *pieces, GArray *excess)
{
    g_array_sort(candidates, best_first);
    cut_off(candidates, MAX_CANDIDATES, excess);
    g_array_sort(candidates, whole_first);
    g_autoptr(box_grid) grid = grid_for_candidates(candidates);
    struct candidate *all = (struct candidate *)candidates->data;
    guint kept = 0;
    for (guint i = 0; i < candidates->len; i++) {
        if (absorb(&all[i], all, grid, rule, pieces))
            continue;
        box_grid_add(grid, kept, all[i].box);
        all[kept++] = all[i];
    }
    g_array_set_size(candidates, kept);
    g_array_sort(candidates, best_first);
}
