#include "postprocess/outputs.h"

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    (void)state;
    struct table rows;
    FV_TRY(output_table(inference, NULL, 0, &rows));
    const fv_tensor *classes = inference->tensors + 1;
    if (inference->tensor_count < 3 || rows.columns != 5 || element_count(classes) != rows.rows ||
        element_count(classes + 1) != rows.rows)
        return fv_fail(FV_FAILED, "it needs rows of x0, y0, x1, y1 and a score, then their "
                                  "classes, and then whether each is in use");
    for (int64_t i = 0; i < rows.rows; i++) {
        const float *row = rows.values + i * rows.columns;
        if (!(row[4] > sink->min_score) || fv_tensor_value(classes + 1, i) == 0)
            continue;
        const double class_id = fv_tensor_value(classes, i);
        if (class_id >= 0 && class_id < 1e6)
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = {row[0], row[1], row[2], row[3]},
                                             .score = row[4], .class_id = (int32_t)class_id));
    }
    return FV_OK;
}

FV_DECODER(.name = "rcnn",
           .help = "MindSpore's Faster R-CNN: corners in pixels with a score, classes, and a flag "
                   "for the rows in use",
           .decode = decode);
