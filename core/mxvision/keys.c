/* Where the products of a file's elements are, for an application that asks for them by key. */
#include "mxvision/translation.h"

const char *mx_record_of(const struct mx_datum *datum)
{
    static const char *const records[MX_BYTES + 1] = {
        [MX_IMAGE] = "image",   [MX_TENSORS] = "tensors", [MX_OBJECTS] = "objects",
        [MX_TRACKS] = "tracks", [MX_CLASSES] = "classes", [MX_TEXT] = "text",
        [MX_MASK] = "mask",
    };
    if (datum->record && records[datum->kind])
        return datum->record;
    return datum->kind == MX_OBJECTS && datum->crops ? "children" : records[datum->kind];
}

static json_t *note(struct mx_translation *self, const char *key, const char *record,
                    const struct mx_step *step)
{
    guint position = 0;
    g_ptr_array_find(self->steps, step, &position);
    json_t *entry = json_pack("{ss si}", "record", record, "position", (int)position);
    json_object_set_new_nocheck(json_object_get(self->notes, "keys"), key, entry);
    return entry;
}

static void describe_image(json_t *entry, const struct mx_image *image)
{
    static const char *const colors[] = {
        [MX_YUV] = "nv12", [MX_BGR] = "bgr", [MX_RGB] = "rgb", [MX_GRAY] = "gray8"};
    json_object_set_new(entry, "color", json_string(colors[image->color]));
    if (!image->edit_count)
        return;
    const double *pad = image->edits[image->edit_count - 1].pad;
    json_object_set_new(entry, "pad", json_pack("[fff]", pad[0], pad[1], pad[2]));
}

void mx_note_image(struct mx_translation *self, const fv_value *key, const char *record,
                   const struct mx_image *image, const struct mx_step *step)
{
    if (!image->normalised)
        describe_image(note(self, key->text, record, step), image);
}

static void note_product(struct mx_translation *self, const char *key, const struct mx_datum *datum)
{
    const bool is_image = datum->kind == MX_IMAGE;
    if (is_image && (datum->image.edit_count || datum->image.normalised || datum->crops))
        return;
    json_t *entry = note(self, key, mx_record_of(datum), datum->step);
    if (is_image)
        describe_image(entry, &datum->image);
    if (datum->covers)
        json_object_set_new(entry, "of", json_string(datum->covers->name->text));
}

void mx_note_products(struct mx_translation *self, const struct mx_element *element)
{
    for (size_t port = 0; port < element->output_count; port++) {
        const struct mx_datum *datum = element->outputs[port];
        if (!datum || !mx_record_of(datum))
            continue;
        g_autofree char *numbered = g_strdup_printf("%s_%zu", element->name->text, port);
        if (port == 0)
            note_product(self, element->name->text, datum);
        if (element->factory->translate == mx_distributor)
            note_product(self, numbered, datum);
    }
    if (element->factory->translate == mx_imagedecoder)
        json_object_set_new(self->notes, "decodes", json_true());
    if (element->factory->translate == mx_normalize)
        json_object_set_new(self->notes, "normalises", json_true());
}
