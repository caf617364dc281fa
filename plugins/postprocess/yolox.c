#include "postprocess/outputs.h"

#include <inttypes.h>
#include <math.h>

enum {
    OBJECTNESS = 4,
    FIRST_CLASS = 5,
};

struct yolox {
    fv_numbers strides;
};

static const fv_property properties[] = {
    FV_NUMBERS(struct yolox, strides, .initial_text = "[8, 16, 32]", .min = 1, .max = 1024,
               .min_count = 1, .help = "The input pixels in a cell of each grid, finest first"),
};

static void decode_cell(const float *row, int64_t columns, int32_t x, int32_t y, float stride,
                        const fv_candidate_sink *sink)
{
    const fv_box box = box_around((row[0] + (float)x) * stride, (row[1] + (float)y) * stride,
                                  expf(row[2]) * stride, expf(row[3]) * stride);
    for (int64_t column = FIRST_CLASS; column < columns; column++) {
        const float score = row[OBJECTNESS] * row[column];
        if (score > sink->min_score)
            sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = score,
                                             .class_id = (int32_t)(column - FIRST_CLASS)));
    }
}

static int32_t cells_along(int32_t length, double stride)
{
    return (int32_t)ceil(length / stride);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const fv_numbers *strides = &((const struct yolox *)state)->strides;
    const int32_t width = inference->input_width, height = inference->input_height;
    struct table output;
    FV_TRY(output_table(inference, NULL, 0, &output));
    int64_t cells = 0;
    for (size_t i = 0; i < strides->count; i++)
        cells +=
            (int64_t)cells_along(width, strides->items[i]) * cells_along(height, strides->items[i]);
    if (output.rows != cells || output.columns <= FIRST_CLASS)
        return fv_fail(FV_FAILED,
                       "a %dx%d input should give [1, %" PRId64 ", 5 + classes], not [1, %" PRId64
                       ", %" PRId64 "]; check the card's 'decoder' and 'strides'",
                       width, height, cells, output.rows, output.columns);

    const float *row = output.values;
    for (size_t i = 0; i < strides->count; i++) {
        const double stride = strides->items[i];
        const int32_t across = cells_along(width, stride), down = cells_along(height, stride);
        for (int32_t cell = 0; cell < across * down; cell++, row += output.columns) {
            /* No class can score above the objectness, and nearly all cells fail here. */
            if (row[OBJECTNESS] > sink->min_score)
                decode_cell(row, output.columns, cell % across, cell / across, (float)stride, sink);
        }
    }
    return FV_OK;
}

FV_DECODER(.name = "yolox", .help = "YOLOX: a box, an objectness and class scores for each cell",
           .state_size = sizeof(struct yolox), .properties = FV_LIST(properties), .decode = decode);
