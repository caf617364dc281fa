#include "postprocess/prototypes.h"

#include <fovea/outline.h>

#include "common/boxes.h"

#include <math.h>

struct prototypes {
    const float *values;
    int64_t width, height;
    int64_t cell_step, plane_step;
    fv_box covered; /* the part of the model's input that they show */
};

/* The sums of the cells under one box, column by column. */
struct logits {
    float *values;
    int32_t width, height;
    fv_transform from_source; /* to where whole numbers are the cells' centres */
    fv_box box;               /* there */
};

static fv_box whole_input(const fv_inference *inference)
{
    return (fv_box){0, 0, (float)inference->input_width, (float)inference->input_height};
}

static bool find_prototypes(const fv_inference *inference, int64_t count, struct prototypes *found)
{
    for (size_t i = 0; i < inference->tensor_count; i++) {
        const fv_tensor *tensor = &inference->tensors[i];
        const int64_t *shape = tensor->shape;
        if (tensor->rank != 4 || tensor->dtype != FV_FLOAT32 || shape[0] != 1 ||
            !fv_tensor_bytes(tensor) || (shape[1] != count && shape[3] != count))
            continue;
        const fv_box all = whole_input(inference);
        *found =
            shape[1] == count
                ? (struct prototypes){tensor->data, shape[3], shape[2], 1, shape[2] * shape[3], all}
                : (struct prototypes){tensor->data, shape[2], shape[1], count, 1, all};
        return true;
    }
    return false;
}

static void add_weighted(float *restrict sums, const float *restrict plane, int64_t step,
                         int32_t count, float weight)
{
    for (int32_t x = 0; x < count; x++)
        sums[x] += weight * plane[x * step];
}

static int32_t cell_at(float place, int64_t length)
{
    return (int32_t)CLAMP(place, 0, (float)(length - 1));
}

static struct logits sum_under(const struct prototypes *planes, struct coefficients weights,
                               const fv_transform *from_source, fv_box box)
{
    const fv_box covered = planes->covered;
    const double across = (double)planes->width / (covered.x1 - covered.x0);
    const double down = (double)planes->height / (covered.y1 - covered.y0);
    fv_transform to_cells = {
        {across, 0, -0.5 - across * covered.x0, 0, down, -0.5 - down * covered.y0, 0, 0, 1}};
    const fv_box under = fv_transform_box(&to_cells, box);
    const int32_t left = cell_at(under.x0, planes->width), top = cell_at(under.y0, planes->height);
    struct logits logits = {.width = cell_at(under.x1 + 1, planes->width) + 1 - left,
                            .height = cell_at(under.y1 + 1, planes->height) + 1 - top};
    to_cells.m[2] -= left;
    to_cells.m[5] -= top;
    logits.from_source = fv_transform_chain(from_source, &to_cells);
    logits.box = fv_transform_box(&to_cells, box);
    const size_t count = (size_t)logits.width * logits.height;
    g_autofree float *sums = g_new0(float, count);
    for (int64_t plane = 0; plane < weights.count; plane++) {
        for (int64_t y = 0; y < logits.height; y++)
            add_weighted(sums + y * logits.width,
                         planes->values + plane * planes->plane_step +
                             ((top + y) * planes->width + left) * planes->cell_step,
                         planes->cell_step, logits.width, weights.values[plane * weights.step]);
    }
    logits.values = g_new0(float, count);
    for (int64_t x = 0; x < logits.width; x++) {
        for (int64_t y = 0; y < logits.height; y++)
            logits.values[x * logits.height + y] = sums[y * logits.width + x];
    }
    return logits;
}

/* The two cells around a place on one axis, and the share of the second. */
struct taps {
    int64_t first, second;
    float share;
};

static struct taps taps_at(double place, int32_t length)
{
    const double inside = CLAMP(place, 0, length - 1);
    const int64_t first = (int64_t)inside;
    return (struct taps){first, MIN(first + 1, length - 1), (float)(inside - (double)first)};
}

static float between_columns(const struct logits *logits, struct taps columns, int64_t row)
{
    const float left = logits->values[columns.first * logits->height + row];
    return left + columns.share * (logits->values[columns.second * logits->height + row] - left);
}

static void add_run(GArray *runs, int32_t x, int32_t y0, int32_t y1)
{
    fv_mask_run *last = runs->len ? &g_array_index(runs, fv_mask_run, runs->len - 1) : NULL;
    if (y1 <= y0)
        return;
    if (last && last->x == x && last->y1 >= y0)
        last->y1 = MAX(last->y1, y1);
    else
        g_array_append_vals(runs, &(fv_mask_run){x, y0, y1}, 1);
}

/* Down a column the sum is linear between cells, so where it crosses 0 can be solved for, and no
 * pixel is visited. */
static void trace_column(const struct logits *logits, int32_t x, int32_t top, int32_t bottom,
                         GArray *runs)
{
    const double *m = logits->from_source.m;
    const struct taps columns = taps_at((m[0] * (x + 0.5) + m[2]) / m[8], logits->width);
    float above = between_columns(logits, columns, 0);
    int32_t start = top;
    for (int32_t row = 1; row < logits->height; row++) {
        const float here = between_columns(logits, columns, row);
        if ((above > 0) != (here > 0)) {
            const double crossing = row - (double)here / (here - above);
            const double first = ceil((crossing * m[8] - m[5]) / m[4] - 0.5);
            const int32_t y = (int32_t)fmin(fmax(first, top), bottom);
            if (above > 0)
                add_run(runs, x, start, y);
            start = y;
        }
        above = here;
    }
    if (above > 0)
        add_run(runs, x, start, bottom);
}

/* For a crop that was rotated, flipped or straightened. */
static void sample_column(const struct logits *logits, int32_t x, int32_t top, int32_t bottom,
                          GArray *runs)
{
    const fv_box box = logits->box;
    for (int32_t y = top; y < bottom; y++) {
        const fv_point at = fv_transform_point(&logits->from_source, (fv_point){x + 0.5, y + 0.5});
        if (!(at.x >= box.x0 && at.x < box.x1 && at.y >= box.y0 && at.y < box.y1))
            continue;
        const struct taps columns = taps_at(at.x, logits->width);
        const struct taps rows = taps_at(at.y, logits->height);
        const float above = between_columns(logits, columns, rows.first);
        if (above + rows.share * (between_columns(logits, columns, rows.second) - above) > 0)
            add_run(runs, x, y, y + 1);
    }
}

static int32_t nearest_edge(float place)
{
    return (int32_t)lroundf(CLAMP(place, 0, FV_MAX_IMAGE_SIDE));
}

static fv_status make_mask(const struct prototypes *planes, struct coefficients weights,
                           const fv_inference *inference, fv_box box, fv_object *object)
{
    fv_transform from_source;
    if (!inference->input_width || !inference->input_height ||
        !fv_transform_invert(&inference->to_source, &from_source))
        return fv_fail(FV_BAD_DATA, "a mask needs the size of the model's input");
    struct logits logits = sum_under(planes, weights, &from_source, box);
    const double *m = logits.from_source.m;
    const bool upright = m[1] == 0 && m[3] == 0 && m[6] == 0 && m[7] == 0 && m[4] / m[8] > 0;
    const fv_box seen = box_intersection(fv_inference_map_box(inference, box), object->box);
    const int32_t top = nearest_edge(seen.y0), bottom = nearest_edge(seen.y1);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(fv_mask_run));
    for (int32_t x = nearest_edge(seen.x0), end = nearest_edge(seen.x1); x < end; x++)
        (upright ? trace_column : sample_column)(&logits, x, top, bottom, runs);
    g_free(logits.values);
    return fv_object_set_mask(object, (fv_mask){(fv_mask_run *)runs->data, runs->len});
}

fv_status prototypes_make_mask(const fv_inference *inference, struct coefficients weights,
                               fv_box box, fv_object *object)
{
    struct prototypes planes;
    if (!find_prototypes(inference, weights.count, &planes))
        return fv_fail(FV_FAILED,
                       "'%s' has no output of prototypes, float32 [1, %d, height, width]; check "
                       "its card's 'masks'",
                       fv_model_name(inference->model), (int)weights.count);
    return make_mask(&planes, weights, inference, box, object);
}

static const struct coefficients as_it_is = {&(const float){1}, 0, 1};

fv_status logits_make_mask(const fv_inference *inference, const float *logits, int64_t width,
                           int64_t height, fv_object *object)
{
    return make_mask(&(struct prototypes){logits, width, height, 1, 0, whole_input(inference)},
                     as_it_is, inference, inference->content, object);
}

fv_status box_logits_make_mask(const fv_inference *inference, const float *logits, int64_t width,
                               int64_t height, fv_box box, fv_object *object)
{
    return make_mask(&(struct prototypes){logits, width, height, 1, 0, box}, as_it_is, inference,
                     box, object);
}
