#include "postprocess/outputs.h"
#include "postprocess/trailer.h"

#include <inttypes.h>

enum {
    OBJECTNESS = 4,
    FIRST_CLASS = 5,
};

static const fv_property properties[] = {
    TRAILER_PROPERTIES,
};

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    return output_columns(inference, NULL, trailer_head(state, inference)) - FIRST_CLASS -
           trailer_width(state);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, trailer_head(state, inference), &output));
    const int64_t classes = count_classes(state, inference);
    if (classes < 1 || output.columns > output.rows)
        return fv_fail(FV_FAILED,
                       "it gives [1, %" PRId64 ", %" PRId64
                       "], not [1, boxes, 5 + classes]; check the card's 'decoder'",
                       output.rows, output.columns);
    for (int64_t i = 0; i < output.rows; i++) {
        const float *row = output.values + i * output.columns;
        if (!(row[OBJECTNESS] > sink->min_score))
            continue;
        const int32_t best = best_of(row + FIRST_CLASS, classes, 1);
        const float score = row[OBJECTNESS] * row[FIRST_CLASS + best];
        if (score > sink->min_score)
            trailer_add(state, row + FIRST_CLASS + classes, 1,
                        FV_OPTIONS(fv_candidate, .box = box_around(row[0], row[1], row[2], row[3]),
                                   .score = score, .class_id = best, .row = i),
                        sink);
    }
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    struct table output;
    FV_TRY(output_table(inference, NULL, trailer_head(state, inference), &output));
    const float *end = output.values + (candidate->row + 1) * output.columns;
    return trailer_finish(state, end - trailer_width(state), 1, inference, candidate, object);
}

FV_DECODER(.name = "yolov5",
           .help = "YOLOv5, v6 and v7: rows of a centre and size in pixels, an objectness and "
                   "class scores",
           .state_size = sizeof(struct trailer), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .finish = finish);
