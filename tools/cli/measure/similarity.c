#include "measure/similarity.h"

#include <float.h>
#include <math.h>

static double share(double shared, double found, double true_area, bool crowd)
{
    return shared > 0 ? shared / (crowd ? found : found + true_area - shared) : 0;
}

static double of_boxes(const struct annotation *found, const struct annotation *truth)
{
    const double width =
        MIN(found->x + found->width, truth->x + truth->width) - MAX(found->x, truth->x);
    const double height =
        MIN(found->y + found->height, truth->y + truth->height) - MAX(found->y, truth->y);
    return share(MAX(width, 0) * MAX(height, 0), found->width * found->height,
                 truth->width * truth->height, truth->crowd);
}

static double of_masks(const GArray *found, const GArray *truth, bool crowd)
{
    const int64_t shared = spans_shared_area(found, truth);
    return shared
               ? share((double)shared, (double)spans_area(found), (double)spans_area(truth), crowd)
               : 0;
}

static double sigma_of(const struct metric *metric, guint index, guint count)
{
    static const double coco[] = {0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072,
                                  0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089, 0.089};
    return metric->sigmas.count          ? metric->sigmas.items[index % metric->sigmas.count]
           : count == G_N_ELEMENTS(coco) ? coco[index]
                                         : 1.0 / count;
}

/* Where no keypoint is labelled, anywhere within a box's size of the box is right. */
static double of_keypoints(const struct metric *metric, const GArray *found,
                           const struct annotation *truth)
{
    const bool labelled = annotation_has_keypoints(truth);
    double sum = 0, count = 0;
    for (guint i = 0; i < found->len; i++) {
        const fv_point ours = g_array_index(found, fv_point, i);
        const fv_point right =
            labelled
                ? g_array_index(truth->outline->points, fv_point, i)
                : (fv_point){CLAMP(ours.x, truth->x - truth->width, truth->x + 2 * truth->width),
                             CLAMP(ours.y, truth->y - truth->height, truth->y + 2 * truth->height)};
        if (labelled && isnan(right.x))
            continue;
        const double spread = 2 * sigma_of(metric, i, found->len);
        const double squared = pow(ours.x - right.x, 2) + pow(ours.y - right.y, 2);
        sum += exp(-squared / (spread * spread) / (truth->area + DBL_EPSILON) / 2);
        count++;
    }
    return sum / count;
}

double similarity(const struct metric *metric, const struct annotation *found,
                  const struct annotation *truth)
{
    if (metric->kind == OUTLINE_MASK)
        return of_masks(found->outline->mask, truth->outline->mask, truth->crowd);
    if (metric->kind == OUTLINE_KEYPOINTS)
        return of_keypoints(metric, found->outline->points, truth);
    if (metric->kind == OUTLINE_NONE)
        return of_boxes(found, truth);
    const fv_point *ours = (fv_point *)found->outline->points->data;
    const fv_point *right = (fv_point *)truth->outline->points->data;
    return share(fv_corners_shared_area(ours, right), fv_corners_area(ours), fv_corners_area(right),
                 truth->crowd);
}
