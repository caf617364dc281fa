#include "data/notes.h"

#include "base/base.h"
#include "data/packet.h"

#include <jansson.h>

struct note {
    union {
        fv_event event;
        fv_attribute attribute;
        fv_shape shape;
        fv_payload payload;
        fv_class_map class_map;
    };
    GPtrArray *memory; /* that its fields point to */
    fv_image *image;
};

const char *fv_text_new(const char *text)
{
    return text ? g_ref_string_new(text) : NULL;
}

const char *fv_text_ref(const char *text)
{
    return text ? g_ref_string_acquire((char *)text) : NULL;
}

void fv_text_unref(const char *text)
{
    if (text)
        g_ref_string_release((char *)text);
}

static struct note *note_new(void)
{
    struct note *note = g_atomic_rc_box_new0(struct note);
    note->memory = g_ptr_array_new_with_free_func(g_free);
    return note;
}

static void *own(struct note *note, void *memory)
{
    g_ptr_array_add(note->memory, memory);
    return memory;
}

static void clear_note(void *data)
{
    const struct note *note = data;
    g_ptr_array_unref(note->memory);
    fv_image_unref(note->image);
}

const void *fv_note_ref(const void *note)
{
    return note ? g_atomic_rc_box_acquire((void *)note) : NULL;
}

void fv_note_unref(const void *note)
{
    if (note)
        g_atomic_rc_box_release_full((void *)note, clear_note);
}

GPtrArray *fv_note_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fv_note_unref);
}

size_t fv_packet_event_count(const fv_packet *packet)
{
    return packet->events->len;
}

const fv_event *fv_packet_event(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->events, index);
}

fv_status fv_packet_add_event(fv_packet *packet, const fv_event *event)
{
    fv_event given;
    FV_TRY(fv_copy_sized(&given, sizeof given, event));
    if (!given.type)
        return fv_fail(FV_INVALID, "an event needs a type");
    json_auto_t *data = given.data ? json_loads(given.data, 0, NULL) : NULL;
    if (given.data && !json_is_object(data))
        return fv_fail(FV_INVALID, "an event's data must be a JSON object, not '%s'", given.data);
    struct note *note = note_new();
    note->event = (fv_event){.struct_size = sizeof given,
                             .type = own(note, g_strdup(given.type)),
                             .step = own(note, g_strdup(packet->step)),
                             .name = own(note, g_strdup(given.name)),
                             .track = given.track,
                             .label = own(note, g_strdup(given.label)),
                             .data = own(note, g_strdup(given.data))};
    g_ptr_array_add(packet->events, note);
    return FV_OK;
}

fv_status fv_attribute_note(const fv_attribute *given, const fv_attribute **result)
{
    fv_attribute known;
    FV_TRY(fv_copy_sized(&known, sizeof known, given));
    if (!known.name)
        return fv_fail(FV_INVALID, "an attribute or a class needs a name");
    struct note *note = note_new();
    note->attribute = known;
    note->attribute.name = own(note, g_strdup(known.name));
    note->attribute.label = own(note, g_strdup(known.label));
    *result = &note->attribute;
    return FV_OK;
}

const fv_attribute *fv_packet_class(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->classes, index);
}

fv_status fv_packet_add_class(fv_packet *packet, const fv_attribute *found)
{
    const fv_attribute *note = NULL;
    FV_TRY(fv_attribute_note(found, &note));
    g_ptr_array_add(packet->classes, (void *)note);
    return FV_OK;
}

const fv_shape *fv_packet_shape(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->shapes, index);
}

fv_status fv_packet_add_shape(fv_packet *packet, const fv_shape *shape)
{
    fv_shape given;
    FV_TRY(fv_copy_sized(&given, sizeof given, shape));
    if (given.kind == FV_SHAPE_NOTE ? !given.caption : !given.points || given.point_count < 2)
        return fv_fail(FV_INVALID, "a note needs a caption, and any other shape two points");
    struct note *note = note_new();
    note->shape = given;
    note->shape.points = own(note, g_memdup2(given.points, given.point_count * sizeof(fv_point)));
    note->shape.caption = own(note, g_strdup(given.caption));
    g_ptr_array_add(packet->shapes, note);
    return FV_OK;
}

const fv_payload *fv_packet_payload(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->payloads, index);
}

fv_status fv_packet_set_payload(fv_packet *packet, const fv_payload *payload)
{
    fv_payload given;
    FV_TRY(fv_copy_sized(&given, sizeof given, payload));
    if (!given.type || (given.byte_count && !given.bytes))
        return fv_fail(FV_INVALID, "a payload needs a type and its bytes");
    struct note *note = note_new();
    note->payload = (fv_payload){.struct_size = sizeof given,
                                 .type = own(note, g_strdup(given.type)),
                                 .step = own(note, g_strdup(packet->step)),
                                 .bytes = own(note, g_memdup2(given.bytes, given.byte_count)),
                                 .byte_count = given.byte_count};
    g_ptr_array_set_size(packet->payloads, 0);
    g_ptr_array_add(packet->payloads, note);
    return FV_OK;
}

const fv_class_map *fv_packet_class_map(const fv_packet *packet)
{
    return packet->class_map;
}

fv_status fv_packet_set_class_map(fv_packet *packet, const fv_class_map *map)
{
    fv_class_map given;
    FV_TRY(fv_copy_sized(&given, sizeof given, map));
    if (!given.image || fv_image_describe(given.image)->format != FV_GRAY8)
        return fv_fail(FV_INVALID, "a class map needs an image of FV_GRAY8");
    struct note *note = note_new();
    const char **labels = own(note, g_new(const char *, given.label_count));
    for (size_t i = 0; i < given.label_count; i++)
        labels[i] = own(note, g_strdup(given.labels[i]));
    note->image = fv_image_ref(given.image);
    note->class_map = given;
    note->class_map.labels = labels;
    fv_note_unref(packet->class_map);
    packet->class_map = &note->class_map;
    return FV_OK;
}
