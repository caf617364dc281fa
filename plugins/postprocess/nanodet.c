#include "postprocess/evidence.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum {
    USUAL_BINS = 8,
    MAX_BINS = 64,
};

struct nanodet {
    fv_numbers strides;
    int32_t bins;
    double offset;
};

static const fv_property properties[] = {
    STRIDES_PROPERTY(struct nanodet, NULL),
    FV_INT(struct nanodet, bins, .min = 2, .max = MAX_BINS,
           .help = "The logits for each side's distance: reg_max + 1; by default as the shapes and "
                   "the labels tell, or else 8"),
    FV_NUMBER(struct nanodet, offset, .min = 0, .max = 1,
              .help = "Where in its cell a box is measured from: 0 for NanoDet-Plus, 0.5 for the "
                      "first NanoDet and PicoDet"),
};

/* The mean of the bins' numbers, weighted by the softmax of their logits. */
static float distance(const float *logits, int32_t bins)
{
    const float most = logits[best_of(logits, bins, 1)];
    float sum = 0, weighted = 0;
    for (int32_t i = 0; i < bins; i++) {
        const float weight = expf(logits[i] - most);
        sum += weight;
        weighted += weight * (float)i;
    }
    return weighted / sum;
}

/* The rows of the two tables may be longer than the part that is theirs. */
static void decode_grid(const struct nanodet *self, struct grid grid, struct table scores,
                        int64_t classes, struct table sides, const fv_candidate_sink *sink)
{
    for (int32_t cell = 0; cell < grid.cells; cell++) {
        const float *score = scores.values + cell * scores.columns,
                    *side = sides.values + cell * sides.columns;
        const int32_t column = cell % grid.across, row = cell / grid.across, bins = self->bins;
        const float x = (float)(column + self->offset), y = (float)(row + self->offset);
        for (int32_t i = 0; i < classes; i++) {
            if (!(score[i] > sink->min_score))
                continue;
            const fv_box box = {(x - distance(side, bins)) * grid.stride,
                                (y - distance(side + bins, bins)) * grid.stride,
                                (x + distance(side + 2 * bins, bins)) * grid.stride,
                                (y + distance(side + 3 * bins, bins)) * grid.stride};
            sink->add(sink->user,
                      FV_OPTIONS(fv_candidate, .box = box, .score = score[i], .class_id = i));
        }
    }
}

/* A grid's scores come before its distances, whether they alternate or come in two groups. */
static fv_status find_pair(const struct nanodet *self, const fv_inference *inference,
                           struct grid grid, struct table pair[2])
{
    size_t found = 0;
    for (size_t i = 0; i < inference->tensor_count && found < 2; i++) {
        FV_TRY(output_table(inference, NULL, i, &pair[found]));
        found += pair[found].rows == grid.cells;
    }
    if (found == 2 && pair[1].columns == 4 * self->bins)
        return require_scores(fields_in_rows(pair[0], 0, pair[0].columns));
    fv_fail(FV_FAILED,
            "it has no [1, %d, classes] and [1, %d, %d] for a stride of %g; check the card's "
            "'strides' and 'bins'",
            grid.cells, grid.cells, 4 * self->bins, grid.stride);
    return FV_FAILED;
}

static int32_t bins_of(const fv_inference *inference)
{
    const fv_tensor *last = &inference->tensors[inference->tensor_count - 1];
    const int64_t labels = (int64_t)fv_model_labels(inference->model).count;
    const int64_t logits = last->rank ? last->shape[last->rank - 1] : 0;
    for (const fv_tensor *output = inference->tensors + 1; output < last; output++) {
        if (output->rank && output->shape[output->rank - 1] == 4 * USUAL_BINS)
            return USUAL_BINS;
    }
    if (inference->tensor_count > 1)
        return (int32_t)CLAMP(logits / 4, 2, MAX_BINS);
    /* Only its makers' other settings, so that a wrong list of labels is still found out. */
    const int64_t bins = (logits - labels) / 4;
    return labels && (bins == 11 || bins == 17) ? (int32_t)bins : USUAL_BINS;
}

/* With what the card leaves open taken from the shapes. Its first output has been found. */
static struct nanodet completed(const struct nanodet *given, const fv_inference *inference)
{
    static const double plus[] = {8, 16, 32, 64};
    struct nanodet self = *given;
    int64_t rows = 0;
    for (const fv_tensor *output = inference->tensors;
         output < inference->tensors + inference->tensor_count; output++)
        rows += output->rank > 1 ? output->shape[output->rank - 2] : 0;
    if (!self.strides.count)
        self.strides = strides_for_cells(inference, inference->tensor_count > 1 ? rows / 2 : rows);
    if (!self.strides.count)
        self.strides = (fv_numbers){plus, G_N_ELEMENTS(plus)};
    self.bins = self.bins ? self.bins : bins_of(inference);
    return self;
}

static int64_t count_classes(const void *state, const fv_inference *inference)
{
    return output_columns(inference, NULL, 0) -
           (inference->tensor_count == 1 ? 4 * completed(state, inference).bins : 0);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct table joined;
    FV_TRY(output_table(inference, NULL, 0, &joined));
    const struct nanodet settings = completed(state, inference), *self = &settings;
    const int64_t classes = count_classes(state, inference),
                  cells = cells_in_grids(inference, self->strides);
    if (inference->tensor_count == 1 && (joined.rows != cells || classes < 1))
        return fv_fail(FV_FAILED,
                       "it should give [1, %" PRId64 ", classes + %d], not [1, %" PRId64
                       ", %" PRId64 "]; check the card's 'decoder', 'strides' and 'bins'",
                       cells, 4 * self->bins, joined.rows, joined.columns);
    if (inference->tensor_count == 1)
        FV_TRY(require_scores(fields_in_rows(joined, 0, classes)));
    for (size_t i = 0; i < self->strides.count; i++) {
        const struct grid grid = grid_for(inference, self->strides.items[i]);
        if (inference->tensor_count == 1) {
            const struct table sides = {joined.values + classes, joined.rows, joined.columns};
            decode_grid(self, grid, joined, classes, sides, sink);
            joined.values += grid.cells * joined.columns;
        } else {
            struct table pair[2];
            FV_TRY(find_pair(self, inference, grid, pair));
            decode_grid(self, grid, pair[0], pair[0].columns, pair[1], sink);
        }
    }
    return FV_OK;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct table first;
    if (output_table(inference, NULL, 0, &first) != FV_OK)
        return;
    const bool joined = inference->tensor_count == 1;
    /* Some logits may stay from 0 to 1 too, so their number is rounded up to a usual one. */
    const int64_t logits = first.columns - count_scores(fields_in_rows(first, 0, first.columns));
    const int64_t bins = !joined            ? bins_of(inference)
                         : logits <= 4 * 8  ? 8
                         : logits <= 4 * 11 ? 11
                                            : 17;
    const bool pico = !joined && has_input(sample, "image");
    const bool plus = joined && strides_for_cells(inference, first.rows).count == 4;
    for (int centred = 0; centred < 2; centred++) {
        g_autofree char *keys =
            g_strdup_printf("bins: %d%s", (int)bins, centred ? ", offset: 0.5" : "");
        const fv_evidence likeliest = has_input(sample, "data")   ? FV_BY_NAMES
                                      : logits || plus || !joined ? FV_BY_LAYOUT
                                                                  : FV_POSSIBLE;
        fv_guesses_add(
            guesses,
            FV_OPTIONS(fv_guess,
                       .family = pico   ? "PicoDet"
                                 : plus ? "NanoDet-Plus"
                                        : "NanoDet",
                       .evidence = centred == plus ? FV_POSSIBLE : likeliest, .bgr = !pico,
                       .normalization = pico ? FV_IMAGENET_RGB : FV_IMAGENET_BGR, .output = keys,
                       .classes = first.columns - (joined ? 4 * bins : 0)));
    }
}

FV_DECODER(
        .name = "nanodet",
        .help =
            "NanoDet and PicoDet: class scores, and a distribution for the distance to each side",
        .state_size = sizeof(struct nanodet), .properties = FV_LIST(properties), .decode = decode,
        .count_classes = count_classes, .guess = guess);
