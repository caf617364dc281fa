#include <fovea/coverage.h>

#include "common/cleanup.h"
#include "postprocess/outputs.h"
#include "postprocess/prototypes.h"

#include <float.h>
#include <math.h>

/* Of one class over another, since a logit may be -infinity. */
#define MOST_LEAD 1e6

enum {
    MAX_CLASSES = 256,
};

enum layout {
    AUTO,
    CHANNELS_FIRST,
    CHANNELS_LAST,
};

struct segment {
    int32_t layout;
    double threshold;
    bool as_image;
    const char *output, *of;
};

static const fv_property properties[] = {
    FV_CHOICE(struct segment, layout, .choices = FV_CHOICES("auto", "nchw", "nhwc"),
              .help = "Where the output's classes are; auto goes by the number of labels, or else "
                      "by the input's proportions"),
    FV_NUMBER(
        struct segment, threshold, .initial = 0.5,
        .help =
            "For a model with one score a pixel, the most that is still class 0; use 0 for logits"),
    FV_BOOL(struct segment, as_image,
            .help = "Also make the map the current image, with classes as pixel values"),
    FV_TEXT(struct segment, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct segment),
};

struct scores {
    const fv_tensor *tensor;
    int64_t width, height, channels;
    int64_t pixel_step, channel_step;
};

/* How far a map is from the proportions of the model's input. */
static double distortion(const fv_inference *inference, int64_t height, int64_t width)
{
    return fabs(log((double)width * MAX(inference->input_height, 1) /
                    ((double)height * MAX(inference->input_width, 1))));
}

static bool has_classes_last(const fv_inference *inference, const int64_t *shape)
{
    const int64_t labels = (int64_t)fv_model_labels(inference->model).count;
    if (shape[1] == labels || shape[3] == labels)
        return shape[1] != labels;
    return distortion(inference, shape[1], shape[2]) < distortion(inference, shape[2], shape[3]);
}

static fv_status read_shape(const struct segment *self, const fv_inference *inference,
                            struct scores *scores)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, self->output, &tensor));
    const int64_t *shape = tensor->shape;
    const bool last =
        self->layout != AUTO ? self->layout == CHANNELS_LAST : has_classes_last(inference, shape);
    if (tensor->rank == 3)
        *scores = (struct scores){tensor, shape[2], shape[1], 1, 1, 0};
    else if (last)
        *scores = (struct scores){tensor, shape[2], shape[1], shape[3], shape[3], 1};
    else
        *scores = (struct scores){tensor, shape[3], shape[2], shape[1], 1, shape[2] * shape[3]};
    if ((tensor->rank != 3 && tensor->rank != 4) || shape[0] != 1 ||
        scores->channels > MAX_CLASSES || !fv_tensor_bytes(tensor) ||
        MAX(scores->width, scores->height) > FV_MAX_IMAGE_SIDE) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED,
                       "'%s' gives %s, not [1, classes, height, width] with at most %d classes",
                       fv_model_name(inference->model), found, MAX_CLASSES);
    }
    return scores->channels > 1 ? fv_model_check_classes(inference->model, scores->channels)
                                : FV_OK;
}

/* A row at a time and class by class, which reads planar scores in order. */
static void classify_row(const struct scores *scores, int64_t first, int32_t width, float *best,
                         uint8_t *row)
{
    const fv_tensor *tensor = scores->tensor;
    for (int64_t channel = 0; channel < scores->channels; channel++) {
        const int64_t start = first * scores->pixel_step + channel * scores->channel_step;
        for (int32_t x = 0; x < width; x++) {
            const int64_t at = start + x * scores->pixel_step;
            const float score = tensor->dtype == FV_FLOAT32 ? ((const float *)tensor->data)[at]
                                                            : (float)fv_tensor_value(tensor, at);
            if (channel == 0 || score > best[x]) {
                best[x] = score;
                row[x] = (uint8_t)channel;
            }
        }
    }
}

static fv_status fill_map(const struct segment *self, const struct scores *scores, bool numbered,
                          fv_rect part, const fv_plane *map)
{
    g_autofree float *best = g_new0(float, part.width);
    for (int32_t y = 0; y < part.height; y++) {
        uint8_t *row = map->data + y * map->stride;
        classify_row(scores, (part.y + y) * scores->width + part.x, part.width, best, row);
        for (int32_t x = 0; x < part.width && scores->channels == 1; x++) {
            if (numbered && best[x] >= MAX_CLASSES)
                return fv_fail(FV_BAD_DATA, "the model gives class %.0f, and a map holds only %d",
                               best[x], MAX_CLASSES);
            row[x] = numbered ? (uint8_t)fmaxf(best[x], 0) : best[x] > self->threshold;
        }
    }
    return FV_OK;
}

/* An object's mask is what the model does not take for class 0 in its crop. */
static fv_status mask_parent(const struct scores *scores, double threshold, fv_packet *packet,
                             const fv_inference *inference)
{
    const int64_t count = scores->width * scores->height;
    g_autofree float *logits = g_new(float, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = i * scores->pixel_step;
        const double first = fv_tensor_value(scores->tensor, at);
        double best = scores->channels == 1 ? first : -FLT_MAX;
        for (int64_t channel = 1; channel < scores->channels; channel++)
            best = fmax(best, fv_tensor_value(scores->tensor, at + channel * scores->channel_step));
        const double lead = best - (scores->channels == 1 ? threshold : first);
        logits[i] = (float)fmax(fmin(lead, MOST_LEAD), -MOST_LEAD);
    }
    for (size_t i = 0; i < fv_packet_object_count(packet); i++) {
        if (fv_packet_object(packet, i)->id == inference->parent)
            return logits_make_mask(inference, logits, scores->width, scores->height,
                                    fv_packet_edit_object(packet, i));
    }
    return FV_OK;
}

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    const struct segment *self = state;
    struct scores scores;
    FV_TRY(read_shape(self, inference, &scores));
    if (has_bad_numbers(scores.tensor))
        return fail_for_bad_numbers(inference);
    const fv_texts labels = fv_model_labels(inference->model);
    const bool numbered = scores.tensor->dtype != FV_FLOAT32 || labels.count > 2;
    if (inference->parent && self->as_image)
        return fv_fail(FV_FAILED, "objects get masks, and not a map for 'as_image'; remove that");
    if (inference->parent)
        return mask_parent(&scores, numbered ? 0.5 : self->threshold, packet, inference);
    if (fv_packet_class_map(packet))
        return fv_fail(FV_FAILED, "a frame has one class map; run one such model, with no 'tiles'");
    /* For tensors that an application sent, the input's size may be unknown. */
    const fv_rect all = {0, 0, (int32_t)scores.width, (int32_t)scores.height};
    const fv_rect input = inference->input_width
                              ? (fv_rect){0, 0, inference->input_width, inference->input_height}
                              : all;
    const fv_transform to_scores = fv_transform_between(input, all),
                       to_input = fv_transform_between(all, input);
    const fv_box content = fv_transform_box(&to_scores, inference->content);
    fv_rect part = {(int32_t)content.x0, (int32_t)content.y0, 0, 0};
    part.width = MIN((int32_t)ceilf(content.x1), all.width) - part.x;
    part.height = MIN((int32_t)ceilf(content.y1), all.height) - part.y;
    part = inference->input_width ? part : all;

    g_autoptr(fv_image) map = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new(
        &(fv_image_info){.format = FV_GRAY8, .width = part.width, .height = part.height}, &map,
        &pixels));
    FV_TRY(fill_map(self, &scores, numbered, part, &pixels.planes[0]));

    fv_transform to_source = fv_transform_between((fv_rect){0, 0, part.width, part.height}, part);
    to_source = fv_transform_chain(&to_source, &to_input);
    to_source = fv_transform_chain(&to_source, &inference->to_source);
    FV_TRY(fv_packet_set_class_map(
        packet, FV_OPTIONS(fv_class_map, .image = map, .to_source = to_source,
                           .labels = labels.items, .label_count = labels.count)));
    if (self->as_image && fv_packet_source_image(packet))
        FV_TRY(fv_packet_restore_image(packet, NULL));
    if (self->as_image)
        fv_packet_set_image(packet, g_steal_pointer(&map), &to_source);
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state)
{
    if (((const struct segment *)state)->as_image)
        fv_node_show_tensors(node);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    return use_up_undecoded(node, packet, state, read_inference);
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const fv_tensor *output = inference->tensors;
    if (output->rank != 4 || inference->tensor_count > 2)
        return;
    const bool last = has_classes_last(inference, output->shape);
    const int64_t classes = output->shape[last ? 3 : 1];
    if (classes <= MAX_CLASSES && element_count(output) > classes)
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess, .family = "semantic segmentation",
                                  .evidence = FV_BY_SHAPES,
                                  .normalization = last ? FV_SIGNED_RANGE : FV_IMAGENET_RGB,
                                  .classes = classes > 1 ? classes : 0));
}

FV_PLUGIN(.name = "segment",
          .help = "Turn a model's scores into a class for each pixel, or on objects' crops into "
                  "their masks",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct segment), .properties = FV_LIST(properties), .check = check,
          .process = process, .guess = guess);
