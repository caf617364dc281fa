#include "postprocess/suppress.h"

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

void suppress_overlaps(GArray *finds, float iou, guint most)
{
    g_array_sort(finds, best_first);
    struct find *all = (struct find *)finds->data;
    guint kept = 0;
    for (guint i = 0; i < MIN(finds->len, MAX_CANDIDATES) && kept < most; i++) {
        bool suppressed = false;
        for (guint j = 0; j < kept && iou < 1 && !suppressed; j++)
            suppressed =
                all[j].class_id == all[i].class_id && box_overlap(all[j].box, all[i].box) > iou;
        if (!suppressed)
            all[kept++] = all[i];
    }
    g_array_set_size(finds, kept);
}

/* Two tiles show the same object if its boxes agree where both tiles could see. */
static bool absorb(struct find *kept, const struct find *other, float iou)
{
    if (kept->class_id != other->class_id || kept->inference == other->inference ||
        kept->inference->model != other->inference->model)
        return false;
    const fv_box seen =
        other->cut ? box_intersection(kept->view, other->view) : box_union(kept->box, other->box);
    const bool same =
        box_overlap(box_intersection(kept->box, seen), box_intersection(other->box, seen)) > iou;
    if (same && kept->cut) {
        kept->box = box_union(kept->box, other->box);
        kept->view = box_union(kept->view, other->view);
    } else if (same) {
        kept->score = MAX(kept->score, other->score);
    }
    return same || (other->cut && box_area(box_intersection(kept->box, other->box)) >
                                      PIECE_INSIDE * box_area(other->box));
}

void merge_views(GArray *finds, float iou)
{
    g_array_sort(finds, best_first);
    g_array_set_size(finds, MIN(finds->len, MAX_CANDIDATES));
    g_array_sort(finds, whole_first);
    struct find *all = (struct find *)finds->data;
    guint kept = 0;
    for (guint i = 0; i < finds->len; i++) {
        bool absorbed = false;
        for (guint j = 0; j < kept && !absorbed; j++)
            absorbed = absorb(&all[j], &all[i], iou);
        if (!absorbed)
            all[kept++] = all[i];
    }
    g_array_set_size(finds, kept);
    g_array_sort(finds, best_first);
}
