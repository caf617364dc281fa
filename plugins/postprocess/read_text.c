#include "postprocess/alphabet.h"
#include "postprocess/outputs.h"

#include <math.h>

enum {
    LANES = 16,
};

struct read_text {
    int32_t blank;
    double min_score;
    const char *symbols, *attribute, *output, *of;

    GMutex lock;
    GPtrArray *alphabets; /* one for each model, made once its classes are known */
};

static const fv_property properties[] = {
    FV_INT(struct read_text, blank, .min = 0, .max = INT32_MAX,
           .help = "The class that stands between symbols"),
    FV_TEXT(struct read_text, symbols,
            .help = "Read only these characters, with ranges as in \"0-9A-Z\""),
    FV_NUMBER(struct read_text, min_score, .min = 0, .max = 1,
              .help = "Leave out text whose symbols have a lower mean probability"),
    FV_TEXT(struct read_text, attribute, .initial_text = "text", .help = "What to call the result"),
    FV_TEXT(struct read_text, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct read_text),
};

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    ((struct read_text *)state)->alphabets = g_ptr_array_new_with_free_func(alphabet_free);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct read_text *self = state;
    g_ptr_array_unref(self->alphabets);
    g_mutex_clear(&self->lock);
}

static fv_status find_alphabet(struct read_text *self, const fv_model *model, int64_t classes,
                               struct alphabet **alphabet)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (guint i = 0; i < self->alphabets->len; i++) {
        *alphabet = self->alphabets->pdata[i];
        if ((*alphabet)->model == model && (*alphabet)->classes == classes)
            return FV_OK;
    }
    FV_TRY(alphabet_new(model, classes, self->blank, self->symbols, alphabet));
    g_ptr_array_add(self->alphabets, *alphabet);
    return FV_OK;
}

/* As best_of(), in a form that compiles to vectors: a dictionary may have 20,000 symbols. */
static int32_t best_of_many(const float *scores, int64_t count)
{
    float most[LANES], best = scores[0];
    for (int32_t lane = 0; lane < LANES; lane++)
        most[lane] = best;
    int64_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        for (int32_t lane = 0; lane < LANES; lane++)
            most[lane] = MAX(scores[at + lane], most[lane]);
    }
    for (; at < count; at++)
        best = MAX(scores[at], best);
    for (int32_t lane = 0; lane < LANES; lane++)
        best = MAX(most[lane], best);
    int32_t found = 0;
    while (scores[found] < best)
        found++;
    return found;
}

static int32_t best_allowed(const float *scores, const GArray *allowed)
{
    const int32_t *classes = (const int32_t *)allowed->data;
    int32_t best = classes[0];
    for (guint i = 1; i < allowed->len; i++)
        best = scores[classes[i]] > scores[best] ? classes[i] : best;
    return best;
}

static int32_t class_at(const struct alphabet *alphabet, const fv_tensor *tensor, int64_t step)
{
    if (alphabet->classes) {
        const float *scores = (const float *)tensor->data + step * alphabet->classes;
        return alphabet->allowed ? best_allowed(scores, alphabet->allowed)
                                 : best_of_many(scores, alphabet->classes);
    }
    const int32_t given = (int32_t)CLAMP(fv_tensor_value(tensor, step), -1, INT32_MAX);
    for (guint i = 0; alphabet->allowed && i < alphabet->allowed->len; i++) {
        if (g_array_index(alphabet->allowed, int32_t, i) == given)
            return given;
    }
    return alphabet->allowed ? -1 : given;
}

static double probability_at(const fv_inference *inference, const fv_tensor *tensor, int64_t step,
                             int32_t class_id)
{
    if (tensor->dtype != FV_FLOAT32)
        return 1;
    const int64_t classes = tensor->shape[tensor->rank - 1];
    const float *scores = (const float *)tensor->data + step * classes;
    bool bounded = inference;
    for (int64_t i = 0; i < classes; i++)
        bounded &= scores[i] >= 0 && scores[i] <= 1;
    if (bounded)
        return scores[class_id];
    double sum = 0;
    for (int64_t i = 0; i < classes; i++)
        sum += expf(scores[i] - scores[class_id]);
    return 1 / sum;
}

/* Greedy CTC. The score is the mean probability of the symbols, and 0 if there are none. */
static fv_status spell(struct read_text *self, const fv_inference *inference, GString *text,
                       float *score)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, self->output, &tensor));
    const bool scored = tensor->dtype == FV_FLOAT32;
    const int64_t classes = scored && tensor->rank ? tensor->shape[tensor->rank - 1] : 0;
    if (scored && (tensor->rank < 2 || tensor->rank > 3 || classes < 1 || classes > INT32_MAX)) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED, "'%s' gives %s, not [steps, classes]",
                       fv_model_name(inference->model), found);
    }
    if (has_bad_numbers(tensor))
        return fail_for_bad_numbers(inference);
    struct alphabet *alphabet;
    FV_TRY(find_alphabet(self, inference->model, classes, &alphabet));

    const int64_t steps = element_count(tensor) / MAX(classes, 1);
    int32_t previous = self->blank, count = 0;
    double sum = 0;
    for (int64_t step = 0; step < steps; step++) {
        const int32_t symbol = class_at(alphabet, tensor, step);
        if (symbol != previous && symbol != self->blank && symbol >= 0) {
            alphabet_append(alphabet, symbol, text);
            sum += probability_at(inference, tensor, step, symbol);
            count++;
        }
        previous = symbol;
    }
    *score = (float)(sum / MAX(count, 1));
    return isnan(*score) ? fail_for_bad_numbers(inference) : FV_OK;
}

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    struct read_text *self = state;
    g_autoptr(GString) text = g_string_new(NULL);
    float score = 0;
    FV_TRY(spell(self, inference, text, &score));
    if (score < self->min_score)
        return FV_OK;
    const fv_attribute *found = FV_OPTIONS(fv_attribute, .name = self->attribute,
                                           .label = text->str, .class_id = -1, .score = score);
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->id == inference->parent)
            return fv_object_set_attribute(object, found);
    }
    return inference->parent ? FV_OK : fv_packet_add_class(packet, found);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    return use_up_undecoded(node, packet, state, read_inference);
}

FV_PLUGIN(.name = "read_text",
          .help = "Spell out what a CTC model for OCR, such as CRNN or PP-OCR's, gives",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct read_text), .properties = FV_LIST(properties), .start = start,
          .process = process, .stop = stop);
