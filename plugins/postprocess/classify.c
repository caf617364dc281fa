#include "common/labels.h"
#include "postprocess/evidence.h"

#include <math.h>

enum activation {
    AUTO,
    SOFTMAX,
    SIGMOID,
    NONE,
};

enum {
    MAX_VOTES = 32,
    MAX_VOTING_MODELS = 8,
};

struct vote {
    int32_t class_id;
    float score;
};

/* One model's latest classes for a track. The step that runs the model keeps it alive. */
struct votes {
    const fv_model *model;
    struct vote latest[MAX_VOTES];
    int64_t cast;
};

struct classify {
    int32_t top, activation, votes;
    double min_score;
    const char *attribute, *output, *of;
    fv_node *node;
};

static const fv_property properties[] = {
    FV_INT(struct classify, top, .initial = 1, .min = 1, .max = 1000,
           .help = "How many classes to give, the best first; an object's later ones are the "
                   "attributes NAME#2 and so on"),
    FV_NUMBER(struct classify, min_score, .min = 0, .max = 1,
              .help = "Leave out classes that score less"),
    FV_CHOICE(struct classify, activation,
              .choices = FV_CHOICES("auto", "softmax", "sigmoid", "none"),
              .help = "What turns the model's numbers into scores; auto is softmax, unless the "
                      "model gives only numbers from 0 to 1"),
    FV_TEXT(struct classify, attribute,
            .help = "What to call the result; by default the model's name"),
    FV_INT(struct classify, votes, .initial = 10, .min = 1, .max = MAX_VOTES,
           .help = "A tracked object gets the class with the most score over this many of its last "
                   "inferences"),
    FV_TEXT(struct classify, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct classify),
};

static void activate(enum activation activation, struct vote *classes, int32_t count)
{
    if (activation == NONE)
        return;
    float most = -INFINITY, sum = 0;
    for (int32_t i = 0; i < count; i++)
        most = fmaxf(most, classes[i].score);
    for (int32_t i = 0; i < count; i++) {
        const float logit = classes[i].score;
        sum += classes[i].score =
            activation == SIGMOID ? 1 / (1 + expf(-logit)) : expf(logit - most);
    }
    for (int32_t i = 0; i < count && activation != SIGMOID; i++)
        classes[i].score /= sum;
}

static fv_status read_scores(const struct classify *self, const fv_inference *inference,
                             struct vote **classes, int32_t *count)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, self->output, &tensor));
    int64_t longest = 1;
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        longest = MAX(longest, tensor->shape[axis]);
    if (fv_tensor_bytes(tensor) != longest * fv_dtype_size(tensor->dtype) || longest > INT32_MAX) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(
            FV_FAILED,
            "'%s' gives %s, not a score for each class; a detector needs a 'decoder' and 'boxes'",
            fv_model_name(inference->model), found);
    }
    FV_TRY(fv_model_check_classes(inference->model, longest));
    *classes = g_new(struct vote, longest);
    *count = (int32_t)longest;
    /* Bytes are probabilities, as TFLite's quantised classifiers give them. */
    const bool bytes = tensor->dtype == FV_UINT8 || tensor->dtype == FV_INT8;
    if (longest == 1 && !bytes && self->activation == AUTO)
        return fv_fail(FV_FAILED,
                       "'%s' gives one number, which softmax would always make 1; give "
                       "'activation: sigmoid' if it is a logit, or else 'activation: none'",
                       fv_model_name(inference->model));
    for (int32_t i = 0; i < longest; i++) {
        const double value = fv_tensor_value(tensor, i);
        (*classes)[i] = (struct vote){
            i, (float)(bytes ? (value + 128 * (tensor->dtype == FV_INT8)) / 256 : value)};
    }
    const bool as_they_are =
        self->activation == AUTO && (bytes || fv_inference_has_probabilities(inference, tensor));
    activate(as_they_are ? NONE : self->activation, *classes, *count);
    /* Softmax makes NaN of logits that are all -infinity. */
    if (has_bad_numbers(tensor) || isnan((*classes)[0].score))
        return fail_for_bad_numbers(inference);
    for (int32_t i = 0; as_they_are && i < *count; i++) {
        if (fabsf((*classes)[i].score - 0.5f) > MAX_SCORE - 0.5f)
            return fv_fail(FV_FAILED,
                           "'%s' seemed to give probabilities, but now gives %g; say what it needs "
                           "with 'activation'",
                           fv_model_name(inference->model), (*classes)[i].score);
    }
    return FV_OK;
}

/* Brings the best of those from `place` on to there. */
static struct vote take_best(struct vote *classes, int32_t count, int32_t place)
{
    int32_t best = place;
    for (int32_t i = place + 1; i < count; i++)
        best = classes[i].score > classes[best].score ? i : best;
    const struct vote taken = classes[best];
    classes[best] = classes[place];
    return classes[place] = taken;
}

/* To the object or, with none, to the frame. */
static fv_status give(const struct classify *self, const fv_model *model, struct vote vote,
                      int32_t place, fv_packet *packet, fv_object *object)
{
    if (self->min_score > 0 && !(vote.score >= self->min_score))
        return FV_OK;
    char number[NUMBER_SIZE];
    const char *name = self->attribute ? self->attribute : fv_model_name(model);
    g_autofree char *numbered = object && place ? g_strdup_printf("%s#%d", name, place + 1) : NULL;
    const fv_attribute *found =
        FV_OPTIONS(fv_attribute, .name = numbered ? numbered : name,
                   .label = label_of(fv_model_labels(model), vote.class_id, number),
                   .class_id = vote.class_id, .score = vote.score);
    return object ? fv_object_set_attribute(object, found) : fv_packet_add_class(packet, found);
}

static struct votes *votes_for(const struct classify *self, int64_t track)
{
    return fv_node_track_state(self->node, track, MAX_VOTING_MODELS * sizeof(struct votes));
}

static fv_status cast_vote(const struct classify *self, int64_t track, const fv_model *model,
                           struct vote vote)
{
    struct votes *all = votes_for(self, track);
    for (struct votes *votes = all; votes < all + MAX_VOTING_MODELS; votes++) {
        if (votes->model && votes->model != model)
            continue;
        votes->model = model;
        votes->latest[votes->cast++ % self->votes] = vote;
        return FV_OK;
    }
    return fv_fail(FV_FAILED, "it reads more than %d models; give each branch its own 'classify'",
                   MAX_VOTING_MODELS);
}

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    struct classify *self = state;
    g_autofree struct vote *classes = NULL;
    int32_t count = 0;
    FV_TRY(read_scores(self, inference, &classes, &count));
    for (int32_t i = 0; !inference->parent && i < MIN(self->top, count); i++)
        FV_TRY(give(self, inference->model, take_best(classes, count, i), i, packet, NULL));

    fv_object *object;
    for (size_t i = 0; count && (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->id != inference->parent)
            continue;
        for (int32_t place = 0;
             (!object->track || self->votes == 1) && place < MIN(self->top, count); place++)
            FV_TRY(give(self, inference->model, take_best(classes, count, place), place, packet,
                        object));
        return object->track
                   ? cast_vote(self, object->track, inference->model, take_best(classes, count, 0))
                   : FV_OK;
    }
    return FV_OK;
}

/* The class with the most score, and that as a mean over all the votes. */
static struct vote winner_of(const struct vote *votes, int32_t count)
{
    struct vote winner = {votes[0].class_id, -INFINITY};
    for (int32_t i = 0; i < count; i++) {
        struct vote tally = {votes[i].class_id, 0};
        for (int32_t j = 0; j < count; j++)
            tally.score += votes[j].class_id == tally.class_id ? votes[j].score / (float)count : 0;
        winner = tally.score > winner.score ? tally : winner;
    }
    return winner;
}

static fv_status give_winners(const struct classify *self, fv_packet *packet, fv_object *object)
{
    const struct votes *all = votes_for(self, object->track);
    for (const struct votes *votes = all; votes < all + MAX_VOTING_MODELS && votes->model; votes++)
        FV_TRY(give(self, votes->model,
                    winner_of(votes->latest, (int32_t)MIN(votes->cast, self->votes)), 0, packet,
                    object));
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct classify *self = state;
    self->node = node;
    FV_TRY(use_up_undecoded(node, packet, self, read_inference));
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->track)
            FV_TRY(give_winners(self, packet, object));
    }
    return FV_OK;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const fv_tensor *output = inference->tensors;
    const int64_t classes = element_count(output);
    if (inference->tensor_count > 1 || output->rank < 2 ||
        (output->shape[1] != classes && output->shape[output->rank - 1] != classes))
        return;
    double sum = 0;
    for (int64_t i = 0; i < classes; i++)
        sum += fabs(fv_tensor_value(output, i));
    const bool imagenet = classes == 1000 || classes == 1001;
    const bool tensorflow = sample->image->shape[3] == 3;
    fv_guesses_add(
        guesses,
        FV_OPTIONS(fv_guess, .family = "a classifier",
                   .evidence = imagenet || fabs(sum - 1) < 0.1 ? FV_BY_LAYOUT : FV_BY_SHAPES,
                   .normalization = tensorflow ? FV_SIGNED_RANGE : FV_IMAGENET_RGB,
                   .fit = "fit: cover, zoom: 1.143, method: antialias", .width = 224, .height = 224,
                   .classes = classes));
}

FV_PLUGIN(.name = "classify",
          .help =
              "Turn a classifier's scores into the frame's classes, or an attribute of each object",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_SEES_SKIPPED | FV_STATELESS,
          .state_size = sizeof(struct classify), .properties = FV_LIST(properties),
          .process = process, .guess = guess);
