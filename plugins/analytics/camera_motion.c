#include "analytics/camera_motion.h"

#include <complex.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum {
    PATCH = 12, /* pixels a side */
    GRID = 8,   /* patches a side */
    MOST_STEPS = 6,
    LEAST_PATCHES = 6,
    COARSE_REACH = 8, /* pixels of the smallest level */
};

/* Distances are in pixels of the largest level. */
static const double still_shift = 0.08;
static const double inlier_distance = 0.8;
/* So a lorry that fills half of a fixed camera's view is not taken for a pan. */
static const double still_share = 0.4;
static const double least_texture = 2; /* mean square of the gradient, in its weakest direction */

/* Points are complex numbers, so that a similarity is a product and a sum. */
struct flow {
    double complex from, to;
};

struct similarity {
    double complex factor, offset;
};

static fv_plane halve(const fv_plane *from)
{
    const int32_t width = from->width / 2, height = from->height / 2;
    const fv_plane half = {g_malloc((size_t)width * height), width, width, height, 1};
    for (int32_t y = 0; y < height; y++) {
        const uint8_t *restrict above = from->data + 2 * from->stride * y;
        const uint8_t *restrict below = above + from->stride;
        uint8_t *restrict row = half.data + half.stride * y;
        for (ptrdiff_t x = 0; x < width; x++)
            row[x] = (above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1] + 2) >> 2;
    }
    return half;
}

/* The whole frame's shift in whole pixels, by trying each. */
static double complex search(const fv_plane *last, const fv_plane *next)
{
    const int32_t reach = MIN(COARSE_REACH, MIN(last->width, last->height) / 4);
    double complex best = 0;
    int32_t least = INT32_MAX;
    for (int32_t dy = -reach; dy <= reach; dy++) {
        for (int32_t dx = -reach; dx <= reach; dx++) {
            int32_t cost = abs(dx) + abs(dy);
            for (int32_t y = reach; y < last->height - reach && cost < least; y++) {
                const uint8_t *a = last->data + y * last->stride;
                const uint8_t *b = next->data + (y + dy) * next->stride;
                for (int32_t x = reach; x < last->width - reach; x++)
                    cost += abs(a[x] - b[x + dx]);
            }
            if (cost < least) {
                least = cost;
                best = dx + I * dy;
            }
        }
    }
    return best;
}

struct patch {
    int32_t x, y; /* of its corner */
    float levels[PATCH * PATCH], across[PATCH * PATCH], down[PATCH * PATCH];
    float xx, xy, yy; /* sums of products of its gradients, which have their means taken out */
    float mean_across, mean_down;
};

static bool holds_patch(const fv_plane *plane, double x, double y)
{
    return x >= 1 && y >= 1 && x + PATCH < plane->width && y + PATCH < plane->height;
}

/* False if it is too plain to be followed. */
static bool cut_patch(const fv_plane *plane, double complex centre, struct patch *patch)
{
    patch->x = (int32_t)creal(centre) - PATCH / 2;
    patch->y = (int32_t)cimag(centre) - PATCH / 2;
    if (!holds_patch(plane, patch->x, patch->y))
        return false;
    int32_t sum_x = 0, sum_y = 0, xx = 0, xy = 0, yy = 0;
    for (int32_t y = 0; y < PATCH; y++) {
        const uint8_t *row = plane->data + (patch->y + y) * plane->stride + patch->x;
        for (int32_t x = 0; x < PATCH; x++) {
            const int32_t across = row[x + 1] - row[x - 1];
            const int32_t down = row[x + plane->stride] - row[x - plane->stride];
            patch->levels[y * PATCH + x] = row[x];
            patch->across[y * PATCH + x] = (float)across / 2;
            patch->down[y * PATCH + x] = (float)down / 2;
            sum_x += across;
            sum_y += down;
            xx += across * across;
            xy += across * down;
            yy += down * down;
        }
    }
    const float area = PATCH * PATCH;
    patch->mean_across = (float)sum_x / 2 / area;
    patch->mean_down = (float)sum_y / 2 / area;
    patch->xx = (float)xx / 4 - area * patch->mean_across * patch->mean_across;
    patch->xy = (float)xy / 4 - area * patch->mean_across * patch->mean_down;
    patch->yy = (float)yy / 4 - area * patch->mean_down * patch->mean_down;
    const double weakest =
        (patch->xx + patch->yy) / 2 - hypotf((patch->xx - patch->yy) / 2, patch->xy);
    return weakest > least_texture * area;
}

/* Improves `*shift`, whatever the change in brightness. False if the patch is not there. */
static bool follow(const struct patch *patch, const fv_plane *next, int steps,
                   double complex *shift)
{
    while (steps-- > 0) {
        const double left = patch->x + creal(*shift), top = patch->y + cimag(*shift);
        if (!holds_patch(next, left, top))
            return false;
        const float right = (float)(left - floor(left)), low = (float)(top - floor(top));
        /* By column, so that the compiler may add them side by side. */
        float sums[4][PATCH] = {0};
        for (int32_t y = 0; y < PATCH; y++) {
            const uint8_t *a = next->data + ((int32_t)top + y) * next->stride + (int32_t)left;
            const uint8_t *b = a + next->stride;
            for (int32_t x = 0; x < PATCH; x++) {
                const float upper = (float)a[x] + right * (float)(a[x + 1] - a[x]);
                const float lower = (float)b[x] + right * (float)(b[x + 1] - b[x]);
                const float error = upper + low * (lower - upper) - patch->levels[y * PATCH + x];
                sums[0][x] += error;
                sums[1][x] += error * error;
                sums[2][x] += error * patch->across[y * PATCH + x];
                sums[3][x] += error * patch->down[y * PATCH + x];
            }
        }
        double sum = 0, squares = 0, across = 0, down = 0;
        for (int32_t x = 0; x < PATCH; x++) {
            sum += sums[0][x];
            squares += sums[1][x];
            across += sums[2][x];
            down += sums[3][x];
        }
        across -= sum * patch->mean_across;
        down -= sum * patch->mean_down;
        const double complex step =
            (patch->yy * across - patch->xy * down + I * (patch->xx * down - patch->xy * across)) /
            (patch->xx * patch->yy - patch->xy * patch->xy);
        *shift -= step;
        if (cabs(step) < still_shift)
            return squares - sum * sum / (PATCH * PATCH) < (patch->xx + patch->yy) / 2;
    }
    return false;
}

/* The middles of the grid's cells whose patches no object reaches into. */
static size_t choose_places(const fv_plane *plane, const fv_box *objects, size_t object_count,
                            struct flow *flows)
{
    size_t count = 0;
    for (int32_t i = 0; i < GRID * GRID; i++) {
        const int32_t x = PATCH + (plane->width - 2 * PATCH) * (i % GRID) / (GRID - 1);
        const int32_t y = PATCH + (plane->height - 2 * PATCH) * (i / GRID) / (GRID - 1);
        bool covered = false;
        for (const fv_box *box = objects; box < objects + object_count && !covered; box++)
            covered = 2.0 * x + PATCH > box->x0 && 2.0 * x - PATCH < box->x1 &&
                      2.0 * y + PATCH > box->y0 && 2.0 * y - PATCH < box->y1;
        if (!covered)
            flows[count++].from = x + I * y;
    }
    return count;
}

/* All that a fixed camera has to pay for. */
static bool stands_still(const fv_plane *last, const fv_plane *next, const struct flow *flows,
                         size_t count)
{
    int32_t textured = 0, still = 0;
    for (size_t i = 0; i < count; i++) {
        struct patch patch;
        if (!cut_patch(last, flows[i].from, &patch))
            continue;
        textured++;
        still += follow(&patch, next, 1, &(double complex){0});
    }
    return still >= still_share * textured;
}

/* Keeps the flows that it could measure, and returns how many. */
static size_t measure(const struct pyramid *last, const struct pyramid *next, struct flow *flows,
                      size_t count)
{
    const double complex coarse = search(&last->levels[2], &next->levels[2]);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double complex from = flows[i].from;
        struct patch patch, wide;
        if (!cut_patch(&last->levels[0], from, &patch))
            continue;
        double complex shift = 2 * coarse;
        if (cut_patch(&last->levels[1], from / 2, &wide) &&
            !follow(&wide, &next->levels[1], MOST_STEPS, &shift))
            shift = 2 * coarse;
        shift *= 2;
        if (follow(&patch, &next->levels[0], MOST_STEPS, &shift))
            flows[kept++] = (struct flow){from, from + shift};
    }
    return kept;
}

static double norm_of(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static bool agrees(struct similarity map, const struct flow *flow)
{
    return norm_of(map.factor * flow->from + map.offset - flow->to) <
           inlier_distance * inlier_distance;
}

/* By least squares, from at least two places. */
static struct similarity fit(const struct flow *flows, size_t count)
{
    double complex from = 0, to = 0, product = 0;
    double spread = 0;
    for (size_t i = 0; i < count; i++) {
        from += flows[i].from / (double)count;
        to += flows[i].to / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        product += conj(flows[i].from - from) * (flows[i].to - to);
        spread += norm_of(flows[i].from - from);
    }
    return (struct similarity){product / spread, to - product / spread * from};
}

/* Or else they may all lie on one thing that crosses a plain ground. */
static bool span_the_view(const struct flow *flows, size_t count, const fv_plane *plane)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (cabs(flows[i].from - flows[j].from) > MAX(plane->width, plane->height) / 2.0)
                return true;
        }
    }
    return false;
}

/* RANSAC, on pairs that lie far apart and are always the same. */
static bool fit_most(const struct flow *flows, size_t count, const fv_plane *plane,
                     struct similarity *map)
{
    struct flow inliers[GRID * GRID];
    size_t most = 0;
    for (size_t i = 0; i < count && count >= LEAST_PATCHES; i++) {
        const struct similarity guess =
            fit((struct flow[]){flows[i], flows[(i + count * 2 / 5) % count]}, 2);
        size_t agreed = 0;
        for (size_t j = 0; j < count; j++) {
            if (agrees(guess, &flows[j]))
                inliers[agreed++] = flows[j];
        }
        if (agreed > most && agreed >= LEAST_PATCHES && span_the_view(inliers, agreed, plane)) {
            most = agreed;
            *map = fit(inliers, agreed);
        }
    }
    return most > count / 3;
}

bool camera_motion_update(struct camera_motion *self, const fv_plane *luma, const fv_box *objects,
                          size_t object_count, fv_transform *map)
{
    if (MIN(luma->width, luma->height) < 2 * (2 * PATCH + GRID)) {
        camera_motion_clear(self);
        return false;
    }
    struct pyramid next;
    for (size_t i = 0; i < G_N_ELEMENTS(next.levels); i++)
        next.levels[i] = halve(i ? &next.levels[i - 1] : luma);
    const fv_plane *before = &self->last.levels[0], *after = &next.levels[0];
    struct flow flows[GRID * GRID];
    const size_t count = choose_places(after, objects, object_count, flows);
    struct similarity found = {1, 0};
    const bool moving = before->width == after->width && before->height == after->height &&
                        !stands_still(before, after, flows, count) &&
                        fit_most(flows, measure(&self->last, &next, flows, count), after, &found);
    camera_motion_clear(self);
    *self = (struct camera_motion){next, moving};
    *map = (fv_transform){{creal(found.factor), -cimag(found.factor), 2 * creal(found.offset),
                           cimag(found.factor), creal(found.factor), 2 * cimag(found.offset), 0, 0,
                           1}};
    return moving;
}

void camera_motion_clear(struct camera_motion *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->last.levels); i++)
        g_free(self->last.levels[i].data);
    *self = (struct camera_motion){0};
}
