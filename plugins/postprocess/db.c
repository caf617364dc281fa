#include "postprocess/blobs.h"
#include "postprocess/evidence.h"

enum {
    LEAST_SIDE = 3, /* of a blob, in the map's pixels */
};

struct db {
    double threshold, unclip, vertical;
};

static const fv_property properties[] = {
    FV_NUMBER(struct db, threshold, .initial = 0.3, .min = 0, .max = 1,
              .help = "A pixel whose probability is above this is text"),
    FV_NUMBER(struct db, unclip, .initial = 1.5, .min = 0, .max = 10,
              .help = "Grow each box on every side by this much of its area over its perimeter"),
    FV_NUMBER(struct db, vertical, .initial = 1.5, .min = 0, .max = 100,
              .help =
                  "A box this many times as high as wide is read from top to bottom; 0 for none"),
};

static bool is_map(const fv_tensor *tensor)
{
    const int32_t rank = tensor->rank;
    return tensor->dtype == FV_FLOAT32 && rank >= 3 && rank <= 4 && tensor->shape[0] == 1 &&
           MIN(tensor->shape[rank - 2], tensor->shape[rank - 1]) > LEAST_SIDE &&
           MAX(tensor->shape[rank - 2], tensor->shape[rank - 1]) <= FV_MAX_IMAGE_SIDE &&
           element_count(tensor) > 0;
}

static void find_corners(const struct db *self, const struct blob *blob, fv_point scale,
                         fv_point *corners)
{
    const double growth = self->unclip * blob->width * blob->height / (blob->width + blob->height);
    const double width = blob->width + growth, height = blob->height + growth;
    const size_t first = self->vertical > 0 && height * scale.y >= self->vertical * width * scale.x;
    blob_corners(blob, growth, first, scale, corners);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct db *self = state;
    const fv_tensor *map;
    FV_TRY(output_chosen(inference, NULL, &map));
    if (!is_map(map)) {
        g_autofree char *found = fv_tensor_describe(map);
        return fv_fail(FV_FAILED, "it gives %s, not [1, 1, height, width]", found);
    }
    const int32_t height = (int32_t)map->shape[map->rank - 2];
    const int32_t width = (int32_t)map->shape[map->rank - 1];
    const fv_point scale = {inference->input_width ? (double)inference->input_width / width : 1,
                            inference->input_height ? (double)inference->input_height / height : 1};
    /* Of an export that also has the maps for training, the first is the probability. */
    g_autoptr(GArray) blobs = blobs_find(map->data, width, height, (float)self->threshold);
    for (guint i = 0; i < blobs->len; i++) {
        const struct blob *blob = &g_array_index(blobs, struct blob, i);
        if (MIN(blob->width, blob->height) < LEAST_SIDE || !(blob->mean > sink->min_score))
            continue;
        fv_point corners[4];
        find_corners(self, blob, scale, corners);
        sink->add(sink->user, FV_OPTIONS(fv_candidate, .corners = corners, .score = blob->mean));
    }
    return FV_OK;
}

static int64_t count_classes(const void *state G_GNUC_UNUSED,
                             const fv_inference *inference G_GNUC_UNUSED)
{
    return 1;
}

/* PaddleOCR takes BGR, and yet has ImageNet's numbers in the order of RGB. */
static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const fv_tensor *map = inference->tensors;
    if (inference->tensor_count > 1 || !is_map(map) || map->rank != 4 ||
        element_count(map) != (int64_t)inference->input_width * inference->input_height ||
        !count_scores((struct fields){map->data, 1, 1, element_count(map), 1}))
        return;
    const bool any_size = MAX(sample->image->shape[2], sample->image->shape[3]) < 0;
    fv_guesses_add(
        guesses, FV_OPTIONS(fv_guess, .family = "PP-OCR's text detector",
                            .evidence = has_input(sample, "x") ? FV_BY_NAMES : FV_POSSIBLE,
                            .bgr = true, .normalization = FV_IMAGENET_RGB,
                            .fit = any_size ? "fit: native, short_side: 64, multiple_of: 32" : NULL,
                            .width = 2048, .height = 2048, .classes = 1, .labels = "[text]"));
}

FV_DECODER(.name = "db",
           .help = "Text detection by differentiable binarization, as in PP-OCR: a map of "
                   "probabilities, whose blobs become oriented boxes",
           .distinct = true, .state_size = sizeof(struct db), .properties = FV_LIST(properties),
           .decode = decode, .count_classes = count_classes, .guess = guess);
