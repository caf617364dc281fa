#include "postprocess/blobs.h"

#include <math.h>

#define NONE G_MAXUINT

/* Pixels x0 to x1 of a row, both included. */
struct run {
    int32_t y, x0, x1;
    double sum;
    guint root; /* an earlier run of its blob, or itself */
    guint next; /* the next run of its blob, once all are joined */
};

static guint root_of(struct run *runs, guint at)
{
    while (runs[at].root != at)
        at = runs[at].root = runs[runs[at].root].root;
    return at;
}

/* With the runs from `*above` to `end`, those of the row before, which it moves along. */
static void join_with_row_above(struct run *runs, guint at, guint *above, guint end)
{
    while (*above < end && runs[*above].x1 + 1 < runs[at].x0)
        ++*above;
    for (guint other = *above; other < end && runs[other].x0 <= runs[at].x1 + 1; other++) {
        const guint ours = root_of(runs, at), theirs = root_of(runs, other);
        runs[MAX(ours, theirs)].root = MIN(ours, theirs);
    }
}

static GArray *find_runs(const float *values, int32_t width, int32_t height, float threshold)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    guint above = 0;
    for (int32_t y = 0; y < height; y++, values += width) {
        const guint first = runs->len;
        for (int32_t x = 0; x < width; x++) {
            if (!(values[x] > threshold))
                continue;
            struct run run = {.y = y, .x0 = x, .root = runs->len, .next = NONE};
            for (; x < width && values[x] > threshold; x++)
                run.sum += values[x];
            run.x1 = x - 1;
            g_array_append_val(runs, run);
            join_with_row_above((struct run *)runs->data, runs->len - 1, &above, first);
        }
        above = first;
    }
    return runs;
}

/* Andrew's monotone chain, for points that come by rows and from left to right. `side` is 1 for the
 * right half of the convex hull, and -1 for the left. */
static void extend_chain(GArray *chain, int32_t side, fv_point point)
{
    while (chain->len >= 2) {
        const fv_point *a = &g_array_index(chain, fv_point, chain->len - 2), *b = a + 1;
        if (side * ((b->x - a->x) * (point.y - a->y) - (b->y - a->y) * (point.x - a->x)) > 0)
            break;
        g_array_set_size(chain, chain->len - 1);
    }
    g_array_append_val(chain, point);
}

static struct blob rectangle_along(const GArray *hull, fv_point along)
{
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY};
    for (guint i = 0; i < hull->len; i++) {
        const fv_point point = g_array_index(hull, fv_point, i);
        const double turned[] = {point.x * along.x + point.y * along.y,
                                 point.y * along.x - point.x * along.y};
        for (size_t axis = 0; axis < 2; axis++) {
            least[axis] = MIN(least[axis], turned[axis]);
            most[axis] = MAX(most[axis], turned[axis]);
        }
    }
    const double u = (least[0] + most[0]) / 2, v = (least[1] + most[1]) / 2;
    return (struct blob){.center = {u * along.x - v * along.y, u * along.y + v * along.x},
                         .along = along,
                         .width = most[0] - least[0],
                         .height = most[1] - least[1]};
}

/* The least rectangle has a side along an edge of the hull. */
static struct blob least_rectangle(const GArray *hull)
{
    struct blob best = rectangle_along(hull, (fv_point){1, 0});
    for (guint i = 1; i < hull->len; i++) {
        const fv_point *to = &g_array_index(hull, fv_point, i), *from = to - 1;
        fv_point edge = {to->x - from->x, to->y - from->y};
        if (edge.x == 0 || edge.y == 0)
            continue;
        if (fabs(edge.y) > fabs(edge.x))
            edge = (fv_point){edge.y, -edge.x};
        const double length = copysign(hypot(edge.x, edge.y), edge.x);
        const struct blob turned =
            rectangle_along(hull, (fv_point){edge.x / length, edge.y / length});
        if (turned.width * turned.height < best.width * best.height)
            best = turned;
    }
    return best;
}

static struct blob describe(const struct run *runs, guint first, GArray *left, GArray *right)
{
    double sum = 0, pixels = 0;
    g_array_set_size(left, 0);
    g_array_set_size(right, 0);
    for (guint at = first; at != NONE; at = runs[at].next) {
        const struct run *run = &runs[at];
        const fv_point ends[] = {{run->x0, run->y}, {run->x1, run->y}};
        for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
            extend_chain(left, -1, ends[i]);
            extend_chain(right, 1, ends[i]);
        }
        sum += run->sum;
        pixels += run->x1 - run->x0 + 1;
    }
    struct blob blob = least_rectangle(g_array_append_vals(left, right->data, right->len));
    blob.mean = (float)(sum / pixels);
    blob.pixels = (int64_t)pixels;
    return blob;
}

static GArray *describe_all(const GArray *all)
{
    struct run *runs = (struct run *)all->data;
    for (guint at = all->len; at-- > 0;) {
        struct run *root = &runs[root_of(runs, at)];
        if (root != &runs[at]) {
            runs[at].next = root->next;
            root->next = at;
        }
    }
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(fv_point));
    g_autoptr(GArray) right = g_array_new(FALSE, FALSE, sizeof(fv_point));
    GArray *blobs = g_array_new(FALSE, FALSE, sizeof(struct blob));
    for (guint at = 0; at < all->len; at++) {
        if (runs[at].root != at)
            continue;
        const struct blob blob = describe(runs, at, left, right);
        g_array_append_val(blobs, blob);
    }
    return blobs;
}

GArray *blobs_find(const float *values, int32_t width, int32_t height, float threshold)
{
    g_autoptr(GArray) runs = find_runs(values, width, height, threshold);
    return describe_all(runs);
}

GArray *blobs_of_labels(const int32_t *labels, int32_t count, const float *values, int32_t width,
                        int32_t height)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autofree guint *first_runs = g_new0(guint, count + 1); /* counted from 1 */
    for (int32_t y = 0; y < height; y++, labels += width, values += width) {
        for (int32_t x = 0; x < width;) {
            const int32_t label = labels[x];
            struct run run = {.y = y, .x0 = x, .next = NONE};
            for (; x < width && labels[x] == label; x++)
                run.sum += values[x];
            if (label <= 0)
                continue;
            if (!first_runs[label])
                first_runs[label] = runs->len + 1;
            run.x1 = x - 1;
            run.root = first_runs[label] - 1;
            g_array_append_val(runs, run);
        }
    }
    return describe_all(runs);
}

void blob_corners(const struct blob *blob, double growth, size_t first, fv_point scale,
                  fv_point corners[4])
{
    static const fv_point signs[] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const fv_point sign = signs[(first + i) % G_N_ELEMENTS(signs)];
        const double u = sign.x * (blob->width + growth) / 2,
                     v = sign.y * (blob->height + growth) / 2;
        corners[i] = (fv_point){(blob->center.x + u * blob->along.x - v * blob->along.y) * scale.x,
                                (blob->center.y + u * blob->along.y + v * blob->along.x) * scale.y};
    }
}
