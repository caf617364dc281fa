#include "postprocess/evidence.h"

#include <glib.h>
#include <math.h>

enum {
    OBJECTNESS = 4,
    FIRST_CLASS = 5,
};

enum coding {
    YOLOV3,
    YOLOV5,
    FRACTIONS,
};

struct yolo_anchors {
    fv_numbers anchors;
    int32_t coding;
    double min_objectness;
};

static const fv_property properties[] = {
    FV_NUMBERS(struct yolo_anchors, anchors, .min = 0, .max = FV_MAX_IMAGE_SIDE, .min_count = 2,
               .initial_text = "[10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, "
                               "198, 373, 326]",
               .help = "Each anchor's width and height in input pixels, the finest grid's first"),
    FV_CHOICE(struct yolo_anchors, coding, .choices = FV_CHOICES("yolov3", "yolov5", "fractions"),
              .help = "Logits with YOLOv3's and v4's exponential sizes, or with v5's squared ones; "
                      "or finished scores, centres and sizes"),
    OBJECTNESS_PROPERTY(struct yolo_anchors),
};

/* One output: a grid of cells, each with some anchors, each with a row of numbers. */
struct head {
    const float *values;
    int64_t across, down, anchors, numbers;
    int64_t cell_step, anchor_step, number_step;
};

static bool is_grid(const fv_inference *inference, int64_t down, int64_t across)
{
    for (int32_t stride = 2; stride <= 256; stride *= 2) {
        const struct grid grid = grid_for(inference, stride);
        if (grid.across == across && grid.cells == across * down)
            return true;
    }
    return false;
}

/* The layout goes by which two axes are a grid over the input. */
static bool read_head(const fv_inference *inference, const fv_tensor *tensor, int64_t anchors,
                      struct head *head)
{
    const int64_t *shape = tensor->shape;
    const int32_t rank = tensor->rank;
    if (tensor->dtype != FV_FLOAT32 || rank < 4 || rank > 5 || shape[0] != 1 || anchors < 1)
        return false;
    for (int32_t axis = rank - 2; axis >= 1; axis--) {
        const int64_t cells = shape[axis] * shape[axis + 1];
        if (!is_grid(inference, shape[axis], shape[axis + 1]))
            continue;
        const int64_t numbers = element_count(tensor) / cells / anchors;
        if (numbers <= FIRST_CLASS || numbers * anchors * cells != element_count(tensor) ||
            (rank == 5 && shape[axis == 1 ? 3 : 1] != anchors))
            continue;
        const bool cells_first = axis == 1, cells_last = axis == rank - 2;
        *head = (struct head){tensor->data,
                              shape[axis + 1],
                              shape[axis],
                              anchors,
                              numbers,
                              .cell_step = cells_last ? 1 : numbers * (cells_first ? anchors : 1),
                              .anchor_step = numbers * (cells_first ? 1 : cells),
                              .number_step = cells_last ? cells : 1};
        return true;
    }
    return false;
}

static float activate(const struct yolo_anchors *self, float value)
{
    return self->coding == FRACTIONS ? value : 1 / (1 + expf(-value));
}

static fv_box box_at(const struct yolo_anchors *self, const fv_inference *inference,
                     const struct head *head, int64_t cell, const float *row, const double *anchor)
{
    const int64_t place[] = {cell % head->across, cell / head->across};
    const int64_t cells[] = {head->across, head->down};
    const float sides[] = {(float)inference->input_width, (float)inference->input_height};
    float center[2], size[2];
    for (int64_t i = 0; i < 2; i++) {
        const float shift = activate(self, row[i * head->number_step]);
        const float growth = row[(i + 2) * head->number_step];
        const float offset = self->coding == YOLOV5 ? 2 * shift - 0.5f : shift;
        const float scale =
            self->coding == YOLOV5 ? powf(2 * activate(self, growth), 2) : expf(growth);
        const bool done = self->coding == FRACTIONS;
        center[i] = sides[i] * (done ? shift : ((float)place[i] + offset) / (float)cells[i]);
        size[i] = done ? sides[i] * growth : scale * (float)anchor[i];
    }
    return box_around(center[0], center[1], size[0], size[1]);
}

static void decode_head(const struct yolo_anchors *self, const fv_inference *inference,
                        const struct head *head, const double *anchors,
                        const fv_candidate_sink *sink)
{
    const int64_t step = head->number_step;
    const float least = MAX(sink->min_score, (float)self->min_objectness);
    /* Nearly all rows fail here, and a logit spares them the exponential. */
    const float bound = self->coding == FRACTIONS ? least : logf(least / (1 - least));
    for (int64_t anchor = 0; anchor < head->anchors; anchor++) {
        for (int64_t cell = 0; cell < head->across * head->down; cell++) {
            const float *row = head->values + anchor * head->anchor_step + cell * head->cell_step;
            if (!(row[OBJECTNESS * step] > bound))
                continue;
            const int32_t best =
                best_of(row + FIRST_CLASS * step, head->numbers - FIRST_CLASS, step);
            const float score = activate(self, row[OBJECTNESS * step]) *
                                activate(self, row[(FIRST_CLASS + best) * step]);
            const fv_box box = box_at(self, inference, head, cell, row, anchors + 2 * anchor);
            if (score > sink->min_score)
                sink->add(sink->user,
                          FV_OPTIONS(fv_candidate, .box = box, .score = score, .class_id = best));
        }
    }
}

static int64_t anchors_in_cell(const struct yolo_anchors *self, const fv_inference *inference)
{
    const size_t grids = inference->tensor_count, numbers = self->anchors.count;
    return grids && numbers % (2 * grids) == 0 ? (int64_t)(numbers / 2 / grids) : 0;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct yolo_anchors *self = state;
    const size_t count = inference->tensor_count;
    const int64_t anchors = anchors_in_cell(self, inference);
    g_autofree struct head *heads = g_new0(struct head, count);
    for (size_t i = 0; i < count; i++) {
        if (read_head(inference, &inference->tensors[i], anchors, &heads[i]) &&
            heads[i].numbers == heads[0].numbers)
            continue;
        g_autofree char *found = fv_tensor_describe(&inference->tensors[i]);
        return fv_fail(FV_FAILED,
                       "%s is not one of %zu grids that share %zu anchors; check the card's "
                       "'decoder' and 'anchors'",
                       found, count, self->anchors.count / 2);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t finer = 0;
        for (size_t j = 0; j < count; j++)
            finer += heads[j].across > heads[i].across;
        decode_head(self, inference, &heads[i], self->anchors.items + finer * anchors * 2, sink);
    }
    return FV_OK;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    struct head head = {0};
    read_head(inference, inference->tensors, anchors_in_cell(state, inference), &head);
    return head.numbers - FIRST_CLASS;
}

/* The anchors are in the weights' training recipe, and not in the file, so these are COCO's. */
static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const fv_tensor *first = inference->tensors;
    struct head head;
    if (inference->tensor_count != 3 || !read_head(inference, first, 3, &head))
        return;
    const bool permuted = first->rank == 5 && first->shape[1] == 3;
    const bool v7 = permuted && output_named(inference, "output");
    const struct {
        const char *family, *output;
        bool likeliest;
    } kinds[] = {
        {"YOLOv7's raw heads (v7-tiny has the default 'anchors')",
         "coding: yolov5, anchors: [12, 16, 19, 36, 40, 28, 36, 75, 76, 55, 72, 146, 142, 110, "
         "192, 243, 459, 401]",
         v7},
        {"the raw heads of YOLOv5 or v7-tiny", "coding: yolov5", permuted && !v7},
        {"YOLOv3's raw heads", NULL, !permuted},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        fv_guesses_add(
            guesses, FV_OPTIONS(fv_guess, .family = kinds[i].family,
                                .evidence = kinds[i].likeliest ? FV_BY_SHAPES : FV_POSSIBLE,
                                .normalization = FV_UNIT_RANGE, .fit = YOLO_LETTERBOX,
                                .output = kinds[i].output, .classes = head.numbers - FIRST_CLASS));
}

FV_DECODER(.name = "yolo-anchors",
           .help = "The raw heads of YOLOv3, v4 and v5: an output for each grid, in any layout",
           .state_size = sizeof(struct yolo_anchors), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .guess = guess);
