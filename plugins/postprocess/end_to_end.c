#include "postprocess/end_to_end_guess.h"
#include "postprocess/evidence.h"
#include "postprocess/trailer.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum part {
    X0,
    Y0,
    X1,
    Y1,
    SCORE,
    CLASS,
    PART_COUNT,
};

/* No exporter keeps more objects than this by default. */
#define MAX_FINISHED 1000

enum units {
    PIXELS,
    FRACTIONS,
};

static const char *const part_names[] = {"x0", "y0", "x1", "y1", "score", "class"};
static const char *const centred_names[] = {"cx", "cy", "w", "h", "score", "class"};

struct end_to_end {
    struct trailer trailer;
    fv_texts columns;
    const char *boxes, *scores, *classes, *count;
    int32_t units;
};

static const fv_property properties[] = {
    FV_TEXTS(struct end_to_end, columns,
             .help = "What a row holds, of x0, y0, x1, y1 (or cx, cy, w, h), score, class and "
                     "skip; by default corners, "
                     "score and class, or for seven columns YOLOv7's order"),
    FV_TEXT(struct end_to_end, boxes, .initial_text = "boxes",
            .help = "The output of rows, if there are several"),
    FV_TEXT(struct end_to_end, scores, .initial_text = "scores",
            .help = "The output of scores, if the rows have none"),
    FV_TEXT(struct end_to_end, classes, .initial_text = "labels",
            .help = "The output of classes, if the rows have none"),
    FV_TEXT(struct end_to_end, count, .help = "An output that says how many rows are in use"),
    FV_CHOICE(struct end_to_end, units, .choices = FV_CHOICES("pixels", "fractions"),
              .help = "What corners are measured in, on the model's input"),
    TRAILER_PROPERTIES,
};

/* Where one part of each object is. */
struct source {
    const fv_tensor *tensor;
    int64_t offset, step;
};

static fv_texts columns_for(const struct end_to_end *self, int64_t width)
{
    static const char *const yolov7[] = {"skip", "x0", "y0", "x1", "y1", "class", "score"};
    return self->columns.count      ? self->columns
           : self->trailer.oriented ? (fv_texts){centred_names, PART_COUNT}
           : width == 7             ? (fv_texts){yolov7, 7}
                                    : (fv_texts){part_names, width == 4 ? 4 : PART_COUNT};
}

static bool is_centred(const struct end_to_end *self)
{
    return self->columns.count ? fv_labels_include(self->columns, centred_names[X0])
                               : self->trailer.oriented;
}

static fv_status find_parts(const struct end_to_end *self, const fv_inference *inference,
                            const fv_tensor *rows, int64_t width, struct source parts[PART_COUNT])
{
    const int64_t leading = width - trailer_width(&self->trailer);
    const fv_texts columns = columns_for(self, leading);
    if ((int64_t)columns.count != leading)
        return fv_fail(FV_FAILED,
                       "the rows of '%s' have %" G_GINT64_FORMAT
                       " numbers; check the card's 'decoder', or say what they are with 'columns'",
                       rows->name, width);
    const char *const *names = is_centred(self) ? centred_names : part_names;
    parts[SCORE] = (struct source){output_named(inference, self->scores), 0, 1};
    parts[CLASS] = (struct source){output_named(inference, self->classes), 0, 1};
    for (size_t part = 0; part < PART_COUNT; part++) {
        for (size_t i = 0; i < columns.count; i++) {
            if (strcmp(columns.items[i], names[part]) == 0)
                parts[part] = (struct source){rows, (int64_t)i, width};
        }
        const fv_tensor *tensor = parts[part].tensor;
        if (!tensor || element_count(tensor) * width != element_count(rows) * parts[part].step)
            return fv_fail(FV_FAILED,
                           "it gives no %s for each row; put that in the card's 'columns', or name "
                           "its output with 'scores' or 'classes'",
                           names[part]);
    }
    return FV_OK;
}

static const fv_tensor *find_rows(const struct end_to_end *self, const fv_inference *inference)
{
    const fv_tensor *named = output_named(inference, self->boxes);
    return named ? named : &inference->tensors[trailer_head(&self->trailer, inference)];
}

static const float *trailer_of(const struct end_to_end *self, const fv_tensor *rows, size_t row)
{
    return (const float *)rows->data + (row + 1) * rows->shape[rows->rank - 1] -
           trailer_width(&self->trailer);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct end_to_end *self = state;
    const fv_tensor *rows = find_rows(self, inference),
                    *count = output_named(inference, self->count);
    const int64_t width = rows->rank > 1 ? rows->shape[rows->rank - 1] : 0;
    if (width < 4 || rows->dtype != FV_FLOAT32)
        return fv_fail(FV_FAILED, "output '%s' is not rows of boxes; name that with 'boxes'",
                       rows->name);
    if (self->count && (!count || element_count(count) != 1))
        return fv_fail(FV_FAILED, "it has no output '%s' of one number", self->count);
    struct source parts[PART_COUNT] = {0};
    FV_TRY(find_parts(self, inference, rows, width, parts));

    const float across = self->units == PIXELS ? 1 : (float)inference->input_width;
    const float down = self->units == PIXELS ? 1 : (float)inference->input_height;
    const double used = count ? fv_tensor_value(count, 0) : G_MAXDOUBLE;
    for (int64_t row = 0; row < element_count(rows) / width && (double)row < used; row++) {
        float values[PART_COUNT];
        for (size_t i = 0; i < PART_COUNT; i++)
            values[i] =
                (float)fv_tensor_value(parts[i].tensor, parts[i].offset + row * parts[i].step);
        /* Unused rows are often filled with a class of -1. */
        if (!(values[SCORE] > sink->min_score && values[CLASS] >= 0 && values[CLASS] < 1e6f))
            continue;
        if ((values[SCORE] > MAX_SCORE && isfinite(values[SCORE])) ||
            fabsf(values[CLASS] - roundf(values[CLASS])) > 0.01f)
            return fv_fail(FV_FAILED,
                           "it gives %g for a score and %g for a class; check the card's 'decoder' "
                           "and 'columns'",
                           values[SCORE], values[CLASS]);
        fv_box box = {values[X0] * across, values[Y0] * down, values[X1] * across,
                      values[Y1] * down};
        if (is_centred(self))
            box = box_around(box.x0, box.y0, box.x1, box.y1);
        trailer_add(&self->trailer, trailer_of(self, rows, row), 1,
                    FV_OPTIONS(fv_candidate, .box = box, .score = values[SCORE],
                               .class_id = (int32_t)roundf(values[CLASS]), .row = row),
                    sink);
    }
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    const struct end_to_end *self = state;
    return trailer_finish(&self->trailer,
                          trailer_of(self, find_rows(self, inference), candidate->row), 1,
                          inference, candidate, object);
}

/* DeepStream-Yolo's exports have the same columns, but a row for every cell. */
static bool is_distinct(const void *state, const fv_inference *inference)
{
    const fv_tensor *rows = find_rows(state, inference);
    const int64_t count = element_count(rows) / rows->shape[rows->rank - 1];
    return count <= MAX_FINISHED && !anchors_for(inference, count);
}

FV_DECODER(.name = "end-to-end",
           .help = "Rows of a box, a score and a class, as from YOLOv10, YOLO26 or an export with "
                   "NMS in it. They get NMS only if there is one for every cell",
           .distinct = true, .is_distinct = is_distinct, .guess = end_to_end_guess,
           .state_size = sizeof(struct end_to_end), .properties = FV_LIST(properties),
           .decode = decode, .finish = finish);
