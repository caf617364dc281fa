#include "postprocess/alphabet.h"
#include "postprocess/evidence.h"

#include <math.h>

enum {
    LANES = 16,
    HIGHEST_LINE = 64,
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
            .help = "Read only these characters, with ranges as in \"0-9A-Z\". Another letter or "
                    "digit becomes the likeliest of them, and other signs are left out"),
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

/* `scores` are one step's. */
static double probability_of(const float *scores, int64_t classes, int32_t class_id, bool logits)
{
    double sum = 0;
    for (int64_t i = 0; logits && i < classes; i++)
        sum += expf(scores[i] - scores[class_id]);
    return logits ? 1 / sum : scores[class_id];
}

/* Greedy CTC. The score is the mean probability of the symbols, and 0 if there are none. */
static fv_status spell(struct read_text *self, const fv_inference *inference, GString *text,
                       float *score)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, self->output, &tensor));
    const bool scored = tensor->dtype == FV_FLOAT32;
    const int64_t classes = scored && tensor->rank ? tensor->shape[tensor->rank - 1] : 0;
    if (scored && (tensor->rank < 2 || tensor->rank > 4 || classes < 1 || classes > INT32_MAX)) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED, "'%s' gives %s, not [steps, classes]",
                       fv_model_name(inference->model), found);
    }
    if (has_bad_numbers(tensor))
        return fail_for_bad_numbers(inference);
    struct alphabet *alphabet;
    FV_TRY(find_alphabet(self, inference->model, classes, &alphabet));

    const int64_t steps = element_count(tensor) / MAX(classes, 1);
    const bool logits = scored && !fv_inference_has_probabilities(inference, tensor);
    int32_t previous = self->blank, count = 0;
    double sum = 0;
    for (int64_t step = 0; step < steps; step++) {
        const float *scores = scored ? (const float *)tensor->data + step * classes : NULL;
        int32_t symbol = scores ? best_of_many(scores, classes)
                                : (int32_t)CLAMP(fv_tensor_value(tensor, step), -1, INT32_MAX);
        symbol = symbol == self->blank ? symbol : alphabet_restrict(alphabet, symbol, scores);
        if (symbol != previous && symbol != self->blank && symbol >= 0) {
            alphabet_append(alphabet, symbol, text);
            sum += scores ? probability_of(scores, classes, symbol, logits) : 1;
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

/* Such a model takes a strip: it is low, and long or of any length. */
static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_tensor *output = sample->inference->tensors;
    const int64_t *shape = sample->image->shape + (sample->image->shape[1] > 3 ? 1 : 2);
    const int64_t height = shape[0], width = shape[1];
    const bool paddle = has_input(sample, "x");
    if (sample->inference->tensor_count > 1 || output->rank != 3 || output->dtype != FV_FLOAT32 ||
        height > HIGHEST_LINE || (height < 0 && !paddle) || (width > 0 && width < 2 * height))
        return;
    fv_guesses_add(guesses,
                   FV_OPTIONS(fv_guess, .family = paddle ? "PP-OCR's recogniser" : "a CRNN",
                              .evidence = height < 0 ? FV_BY_SHAPES : FV_BY_LAYOUT, .bgr = paddle,
                              .normalization = FV_SIGNED_RANGE,
                              .fit = height < 0 ? "fit: height, height: 48, width: 320, pad: 128"
                                     : width > 0 && !paddle ? NULL
                                                            : "fit: height, width: 320, pad: 128",
                              .width = -1, .classes = output->shape[2]));
}

FV_PLUGIN(.name = "read_text",
          .help = "Spell out what a CTC model for OCR, such as CRNN or PP-OCR's, gives",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct read_text), .properties = FV_LIST(properties), .start = start,
          .process = process, .stop = stop, .guess = guess);
