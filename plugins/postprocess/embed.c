#include "postprocess/outputs.h"
#include "postprocess/vectors.h"

#include <fovea/embedding.h>

#include <glib.h>
#include <math.h>

enum {
    ROUND_LENGTH = 64,
};

struct embed {
    bool write;
    const char *output, *of;
};

static const fv_property properties[] = {
    FV_BOOL(struct embed, write, .initial = true,
            .help =
                "Give the numbers in JSON, CSV and COCO files; later steps get them either way"),
    FV_TEXT(struct embed, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct embed),
};

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    const struct embed *self = state;
    g_autofree float *values = NULL;
    size_t count = 0;
    FV_TRY(output_vector(inference, self->output, &values, &count));
    const fv_embedding *found =
        FV_OPTIONS(fv_embedding, .name = fv_model_name(inference->model), .values = values,
                   .count = count, .unlisted = !self->write);
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->id == inference->parent)
            return fv_object_set_embedding(object, found);
    }
    return inference->parent ? FV_OK : fv_packet_set_embedding(packet, found);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    return use_up_undecoded(node, packet, state, read_inference);
}

/* Few classifiers have a round number of classes, and their probabilities add up to 1. */
static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    g_autofree float *values = NULL;
    size_t count = 0;
    if (output_vector(sample->inference, NULL, &values, &count) != FV_OK || count % ROUND_LENGTH)
        return;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabsf(values[i]);
    if (fabs(sum - 1) > 0.1)
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess, .family = "a model of embeddings",
                                  .evidence = FV_BY_LAYOUT, .normalization = FV_IMAGENET_RGB,
                                  .width = 224, .height = 224));
}

FV_PLUGIN(.name = "embed",
          .help = "Keep a model's feature vector as the embedding of each object, or of the frame",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct embed), .properties = FV_LIST(properties), .process = process,
          .guess = guess);
