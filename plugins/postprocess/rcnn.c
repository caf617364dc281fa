#include "postprocess/outputs.h"
#include "postprocess/prototypes.h"

#include <glib.h>
#include <math.h>

enum {
    SCORE = 4,
    ROW_LENGTH = 5,
};

enum output {
    ROWS,
    CLASSES,
    IN_USE,
    MASKS,
};

enum units {
    INPUT,
    SOURCE,
};

struct rcnn {
    int32_t units, top;
    bool masks;
    double mask_threshold;
};

static const fv_property properties[] = {
    FV_CHOICE(struct rcnn, units, .choices = FV_CHOICES("input", "source"),
              .help = "Whose pixels the corners are in: the model's input's, or the source "
                      "image's, if the model was told the scale and has undone it"),
    FV_INT(struct rcnn, top, .min = 0, .max = 100000,
           .help = "Take only this many rows, the best, before suppression; 0 for all"),
    FV_BOOL(struct rcnn, masks,
            .help = "A fourth output has a map of probabilities over each box, as Mask R-CNN's"),
    FV_NUMBER(struct rcnn, mask_threshold, .initial = 0.5, .min = 0, .max = 1,
              .help = "A pixel whose probability is above this is in the mask"),
};

static int best_first(const void *left, const void *right)
{
    const float a = ((const fv_candidate *)left)->score, b = ((const fv_candidate *)right)->score;
    return (a < b) - (a > b);
}

static bool has_masks(const fv_inference *inference, int64_t rows)
{
    const fv_tensor *masks = inference->tensor_count > MASKS ? &inference->tensors[MASKS] : NULL;
    if (!masks || masks->dtype != FV_FLOAT32 || masks->rank < 3)
        return false;
    const int64_t cells = masks->shape[masks->rank - 2] * masks->shape[masks->rank - 1];
    return cells > 0 && element_count(masks) == rows * cells;
}

static fv_status read_rows(const struct rcnn *self, const fv_inference *inference, float min_score,
                           GArray *found)
{
    struct table rows;
    FV_TRY(output_table(inference, NULL, ROWS, &rows));
    const fv_tensor *tensors = inference->tensors;
    if (inference->tensor_count <= IN_USE || rows.columns != ROW_LENGTH ||
        element_count(&tensors[CLASSES]) != rows.rows ||
        element_count(&tensors[IN_USE]) != rows.rows)
        return fv_fail(FV_FAILED, "it needs rows of x0, y0, x1, y1 and a score, then their "
                                  "classes, and then whether each is in use");
    if (self->masks && !has_masks(inference, rows.rows))
        return fv_fail(FV_FAILED, "it has no fourth output of masks, [1, rows, height, width]");
    for (int64_t i = 0; i < rows.rows; i++) {
        const float *row = rows.values + i * ROW_LENGTH;
        if (!(row[SCORE] > min_score) || fv_tensor_value(&tensors[IN_USE], i) == 0)
            continue;
        const double class_id = fv_tensor_value(&tensors[CLASSES], i);
        if (class_id >= 0 && class_id < 1e6)
            g_array_append_vals(found,
                                FV_OPTIONS(fv_candidate, .box = {row[0], row[1], row[2], row[3]},
                                           .score = row[SCORE], .class_id = (int32_t)class_id,
                                           .row = i),
                                1);
    }
    return FV_OK;
}

/* TensorFlow's, cut off before its NMS. The background has no column. */
static fv_status read_proposals(const fv_inference *inference, float min_score, GArray *found)
{
    struct table scores;
    FV_TRY(output_table(inference, NULL, 2, &scores));
    const fv_tensor *count = &inference->tensors[0], *boxes = &inference->tensors[1];
    if (boxes->dtype != FV_FLOAT32 || element_count(count) != 1 || scores.columns < 1 ||
        element_count(boxes) != 4 * scores.rows * scores.columns)
        return fv_fail(FV_FAILED, "it needs a count, a box for each class of each proposal, and "
                                  "then their scores");
    for (int64_t i = 0; i < scores.rows && (double)i < fv_tensor_value(count, 0); i++) {
        const int32_t best = best_of(scores.values + i * scores.columns, scores.columns, 1);
        const int64_t at = i * scores.columns + best;
        const float *box = (const float *)boxes->data + 4 * at;
        if (scores.values[at] > min_score)
            g_array_append_vals(found,
                                FV_OPTIONS(fv_candidate, .box = {box[1], box[0], box[3], box[2]},
                                           .score = scores.values[at], .class_id = best + 1),
                                1);
    }
    return FV_OK;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct rcnn *self = state;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(fv_candidate));
    const bool proposals =
        !self->masks && inference->tensor_count == 3 && inference->tensors[1].rank == 4;
    FV_TRY(proposals ? read_proposals(inference, sink->min_score, found)
                     : read_rows(self, inference, sink->min_score, found));
    fv_transform to_input = fv_transform_identity();
    if (self->units == SOURCE && !fv_transform_invert(&inference->to_source, &to_input))
        return fv_fail(FV_BAD_DATA, "its input covers none of the image");
    g_array_sort(found, best_first);
    for (guint i = 0; i < found->len && (!self->top || i < (guint)self->top); i++) {
        fv_candidate *candidate = &g_array_index(found, fv_candidate, i);
        if (self->units == SOURCE)
            candidate->box = fv_transform_box(&to_input, candidate->box);
        sink->add(sink->user, candidate);
    }
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    const struct rcnn *self = state;
    if (!self->masks)
        return FV_OK;
    const fv_tensor *masks = &inference->tensors[MASKS];
    const int64_t height = masks->shape[masks->rank - 2], width = masks->shape[masks->rank - 1];
    const float *probabilities = (const float *)masks->data + candidate->row * width * height;
    g_autofree float *excess = g_malloc_n(width * height, sizeof *excess);
    for (int64_t i = 0; i < width * height; i++)
        excess[i] = probabilities[i] - (float)self->mask_threshold;
    /* The corners are those of the outermost source pixels, which the map covers whole. */
    const fv_box box = candidate->box, seen = fv_transform_box(&inference->to_source, box);
    const fv_box covered = {box.x0, box.y0, box.x1 + (box.x1 - box.x0) / (seen.x1 - seen.x0),
                            box.y1 + (box.y1 - box.y0) / (seen.y1 - seen.y0)};
    if (!isfinite(covered.x1 + covered.y1))
        return fail_for_bad_numbers(inference);
    return box_logits_make_mask(inference, excess, width, height, covered, object);
}

FV_DECODER(.name = "rcnn",
           .help = "MindSpore's Faster and Mask R-CNN: corners in pixels with a score, classes, "
                   "and a flag for the rows in use. Or TensorFlow's without its NMS: a count, a "
                   "box for each class, and scores",
           .state_size = sizeof(struct rcnn), .properties = FV_LIST(properties), .decode = decode,
           .finish = finish);
