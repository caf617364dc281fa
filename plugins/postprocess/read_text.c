#include "common/labels.h"
#include "postprocess/outputs.h"

struct read_text {
    int32_t blank;
    const char *attribute, *output, *of;
};

static const fv_property properties[] = {
    FV_INT(struct read_text, blank, .min = 0, .max = INT32_MAX,
           .help = "The class that stands between symbols"),
    FV_TEXT(struct read_text, attribute, .initial_text = "text", .help = "What to call the result"),
    FV_TEXT(struct read_text, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct read_text),
};

static fv_status spell(const struct read_text *self, const fv_inference *inference, GString *text)
{
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, self->output, &tensor));
    const bool scored = tensor->dtype == FV_FLOAT32;
    const int64_t classes = scored && tensor->rank ? tensor->shape[tensor->rank - 1] : 1;
    if (scored && (tensor->rank < 2 || tensor->rank > 3)) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED, "'%s' gives %s, not [steps, classes]",
                       fv_model_name(inference->model), found);
    }
    if (has_bad_numbers(tensor))
        return fail_for_bad_numbers(inference);
    int32_t previous = self->blank;
    for (int64_t at = 0; at < element_count(tensor); at += classes) {
        const int32_t symbol = scored ? best_of((const float *)tensor->data + at, classes, 1)
                                      : (int32_t)CLAMP(fv_tensor_value(tensor, at), -1, INT32_MAX);
        char number[NUMBER_SIZE];
        if (symbol != previous && symbol != self->blank && symbol >= 0)
            g_string_append(text, label_of(fv_model_labels(inference->model), symbol, number));
        previous = symbol;
    }
    return FV_OK;
}

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    const struct read_text *self = state;
    g_autoptr(GString) text = g_string_new(NULL);
    FV_TRY(spell(self, inference, text));
    const fv_attribute *found = FV_OPTIONS(fv_attribute, .name = self->attribute,
                                           .label = text->str, .class_id = -1, .score = 1);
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
          .help =
              "Spell out what a CTC model for OCR, such as CRNN, gives, with its labels as symbols",
          .needs = FV_TENSORS | FV_UNDECODED, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct read_text), .properties = FV_LIST(properties),
          .process = process);
