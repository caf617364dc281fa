/* The connectionist text proposal network finds text as narrow upright slices, which are then
 * chained from left to right into lines. */
#include "common/boxes.h"
#include "postprocess/nms.h"
#include "postprocess/outputs.h"

#include <math.h>

#define LEAST_LIKENESS 0.7f /* of two neighbours' heights, and of the rows that they share */
#define LEAST_ASPECT 0.5
#define ORIENTED_MARGIN 2.5

enum {
    STRIDE = 16,
    ANCHORS = 10,
    LEAST_SIDE = 8,
    MAX_SLICES = 1000,
    NONE = -1,
};

struct ctpn {
    double slice_score, slice_iou;
    int32_t max_gap;
    bool oriented;
};

static const fv_property properties[] = {
    FV_NUMBER(struct ctpn, slice_score, .initial = 0.7, .min = 0, .max = 1,
              .help = "Use only slices that score above this"),
    FV_NUMBER(struct ctpn, slice_iou, .initial = 0.2, .min = 0, .max = 1,
              .help = "Drop the weaker of two slices that overlap more than this"),
    FV_INT(struct ctpn, max_gap, .initial = 60, .min = 0, .max = 1000,
           .help = "How far apart neighbouring slices may start, in the input's pixels"),
    FV_BOOL(struct ctpn, oriented, .help = "A line's box follows its slope"),
};

/* The model's corners are those of the outermost pixels; a slice's box holds them whole. */
static void add_slice(const struct ctpn *self, GArray *slices, fv_box box, float score)
{
    const struct candidate slice = {.box = {box.x0, box.y0, box.x1 + 1, box.y1 + 1},
                                    .score = score};
    if (score > self->slice_score && isfinite(box.x0 + box.y0 + box.x1 + box.y1 + score) &&
        box_area(slice.box) > 0)
        g_array_append_val(slices, slice);
}

static fv_status read_rows(const struct ctpn *self, const fv_inference *inference, GArray *slices)
{
    struct table rows;
    FV_TRY(output_table(inference, NULL, 0, &rows));
    if (rows.columns != 5 || inference->tensor_count < 2 ||
        element_count(&inference->tensors[1]) != rows.rows)
        return fv_fail(FV_FAILED, "it needs rows of x0, y0, x1, y1 and a score, and then whether "
                                  "each is in use");
    for (int64_t i = 0; i < rows.rows; i++) {
        const float *row = rows.values + i * rows.columns;
        if (fv_tensor_value(&inference->tensors[1], i) != 0)
            add_slice(self, slices, (fv_box){row[0], row[1], row[2], row[3]}, row[4]);
    }
    return FV_OK;
}

static fv_status read_anchors(const struct ctpn *self, const fv_inference *inference,
                              GArray *slices)
{
    static const float heights[ANCHORS] = {11, 16, 23, 33, 48, 68, 97, 139, 198, 283};
    const fv_tensor *offsets = &inference->tensors[0], *scores = offsets + 1;
    const int32_t across = inference->input_width / STRIDE;
    const int64_t count = (int64_t)across * (inference->input_height / STRIDE) * ANCHORS;
    if (offsets->dtype != FV_FLOAT32 || scores->dtype != FV_FLOAT32 ||
        element_count(offsets) != 4 * count || element_count(scores) != 2 * count)
        return fv_fail(FV_FAILED,
                       "it needs 4 offsets, and then 2 scores, for each of %d anchors in each "
                       "cell of %d pixels",
                       ANCHORS, STRIDE);
    const fv_box input = {0, 0, (float)inference->input_width - 1,
                          (float)inference->input_height - 1};
    for (int64_t i = 0; i < count; i++) {
        const float *offset = (const float *)offsets->data + 4 * i;
        const int64_t column = i / ANCHORS % across, row = i / ANCHORS / across;
        /* The anchors were cut to whole pixels in training. */
        const float top = truncf((STRIDE - 1 - heights[i % ANCHORS]) / 2);
        const float anchor = truncf((STRIDE - 1 + heights[i % ANCHORS]) / 2) - top + 1;
        const fv_box box =
            box_intersection(box_around(((float)column + 0.5f) * STRIDE,
                                        (float)(row * STRIDE) + top + (0.5f + offset[1]) * anchor,
                                        STRIDE, expf(offset[3]) * anchor),
                             input);
        if (MIN(box.x1 - box.x0, box.y1 - box.y0) + 1 >= LEAST_SIDE)
            add_slice(self, slices, box, ((const float *)scores->data)[2 * i + 1]);
    }
    return FV_OK;
}

static bool are_level(fv_box a, fv_box b)
{
    const float lower = MIN(a.y1 - a.y0, b.y1 - b.y0), higher = MAX(a.y1 - a.y0, b.y1 - b.y0);
    return MIN(a.y1, b.y1) - MAX(a.y0, b.y0) >= LEAST_LIKENESS * lower &&
           lower >= LEAST_LIKENESS * higher;
}

/* The best of the nearest that are level with it: to its right for a `side` of 1, else its left.
 * Slices are in order of score. */
static int32_t neighbour(const struct ctpn *self, const GArray *slices, int32_t of, float side)
{
    const struct candidate *all = (const struct candidate *)slices->data;
    int32_t found = NONE;
    float nearest = (float)self->max_gap + 1;
    for (int32_t i = 0; i < (int32_t)slices->len; i++) {
        const float gap = side * (truncf(all[i].box.x0) - truncf(all[of].box.x0));
        if (gap > 0 && gap < nearest && are_level(all[i].box, all[of].box)) {
            nearest = gap;
            found = i;
        }
    }
    return found;
}

/* Sums for a straight line by least squares. */
struct fit {
    double count, x, y, xx, xy;
};

static void fit_add(struct fit *fit, double x, double y)
{
    *fit = (struct fit){fit->count + 1, fit->x + x, fit->y + y, fit->xx + x * x, fit->xy + x * y};
}

static double fit_slope(const struct fit *fit)
{
    return (fit->count * fit->xy - fit->x * fit->y) / (fit->count * fit->xx - fit->x * fit->x);
}

static double fit_at(const struct fit *fit, double x)
{
    return fit->y / fit->count + fit_slope(fit) * (x - fit->x / fit->count);
}

/* The rectangle around the band of that height along the middle line. */
static void tilt(const struct fit *middle, double left, double right, double height,
                 fv_point corners[4])
{
    const double slope = fit_slope(middle);
    const double lean = height * slope / (1 + slope * slope);
    const double ends[] = {left - MAX(-lean, 0), right + MAX(lean, 0), right + MAX(-lean, 0),
                           left - MAX(lean, 0)};
    for (size_t i = 0; i < 4; i++)
        corners[i] = (fv_point){ends[i], fit_at(middle, ends[i]) + (i < 2 ? -0.5 : 0.5) * height};
}

static void add_line(const struct ctpn *self, const struct candidate *slices, const int32_t *next,
                     int32_t first, const fv_candidate_sink *sink)
{
    struct fit top = {0}, bottom = {0}, middle = {0};
    const double left = slices[first].box.x0, inset = (slices[first].box.x1 - 1 - left) / 2;
    double right = left, score = 0;
    for (int32_t at = first; at != NONE; at = next[at]) {
        const fv_box box = slices[at].box;
        fit_add(&top, box.x0, box.y0);
        fit_add(&bottom, box.x0, box.y1 - 1);
        fit_add(&middle, (box.x0 + box.x1 - 1) / 2, (box.y0 + box.y1 - 1) / 2);
        right = MAX(right, box.x1 - 1);
        score += slices[at].score;
    }
    const double y0 = MIN(fit_at(&top, left + inset), fit_at(&top, right - inset));
    const double y1 = MAX(fit_at(&bottom, left + inset), fit_at(&bottom, right - inset));
    fv_point corners[] = {{left, y0}, {right, y0}, {right, y1}, {left, y1}};
    if (self->oriented)
        tilt(&middle, left, right, (bottom.y - top.y) / top.count + ORIENTED_MARGIN, corners);
    if (right - left > 2 * STRIDE && right - left > LEAST_ASPECT * (y1 - y0))
        sink->add(sink->user, FV_OPTIONS(fv_candidate, .corners = corners,
                                         .score = (float)(score / top.count)));
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct ctpn *self = state;
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) excess = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    FV_TRY(inference->tensor_count >= 2 && inference->tensors[0].rank == 4
               ? read_anchors(self, inference, slices)
               : read_rows(self, inference, slices));
    nms_suppress(slices, (struct nms){.iou = (float)self->slice_iou}, MAX_SLICES, excess);
    const int32_t count = (int32_t)MIN(slices->len, MAX_SLICES);
    const struct candidate *all = (struct candidate *)g_array_set_size(slices, count)->data;
    int32_t next[MAX_SLICES];
    bool follows[MAX_SLICES] = {0};
    for (int32_t i = 0; i < count; i++) {
        const int32_t right = neighbour(self, slices, i, 1);
        const int32_t rival = right == NONE ? NONE : neighbour(self, slices, right, -1);
        next[i] = rival != NONE && all[i].score >= all[rival].score ? right : NONE;
        if (next[i] != NONE)
            follows[right] = true;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!follows[i] && next[i] != NONE)
            add_line(self, all, next, i, sink);
    }
    return FV_OK;
}

FV_DECODER(.name = "ctpn",
           .help = "Text detection by CTPN, whose slices are chained into lines: MindSpore's rows "
                   "and flags, or TensorFlow's offsets and scores for each anchor",
           .distinct = true, .state_size = sizeof(struct ctpn), .properties = FV_LIST(properties),
           .decode = decode);
