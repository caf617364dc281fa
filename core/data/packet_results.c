
/* A packet's metadata and events: adding and reading them. */
#include "base/base.h"
#include "data/display_list.h"
#include "data/object.h"
#include "data/packet.h"
#include "data/results.h"

#include <fovea-private/merge.h>

#include <jansson.h>

fv_status fv_packet_add_meta(fv_packet *packet, const fv_meta_type *type, const void *value,
                             const fv_transform *to_source)
{
    return fv_meta_list_add(&packet->metadata, type, value, to_source);
}

const void *fv_packet_meta(const fv_packet *packet, const fv_meta_type *type, size_t index)
{
    return fv_meta_list_get(packet->metadata, type, index);
}

static fv_status put(fv_packet *packet, const fv_meta_type *type, const void *value)
{
    fv_meta_list_put(&packet->metadata, fv_meta_new(type, value, NULL));
    return FV_OK;
}

void fv_packet_add_branch(fv_packet *packet, const fv_packet *branch)
{
    if (!branch->frame.error)
        fv_packet_merge(packet, branch);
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
    given.step = packet->step;
    g_ptr_array_add(packet->events, (void *)fv_meta_new(&fv_event_type, &given, NULL));
    return FV_OK;
}

fv_status fv_packet_add_event_with(fv_packet *packet, const fv_event *event, fv_json *data)
{
    json_auto_t *owned = (json_t *)data;
    fv_event given;
    FV_TRY(fv_copy_sized(&given, sizeof given, event));
    g_autofree char *text = json_dumps(owned, JSON_COMPACT | JSON_REAL_PRECISION(15));
    given.struct_size = sizeof given;
    given.data = text;
    return fv_packet_add_event(packet, &given);
}

const fv_attribute *fv_packet_class(const fv_packet *packet, size_t index)
{
    return fv_packet_meta(packet, &fv_class_type, index);
}

fv_status fv_packet_add_class(fv_packet *packet, const fv_attribute *found)
{
    fv_attribute given;
    FV_TRY(fv_copy_sized(&given, sizeof given, found));
    return given.name ? put(packet, &fv_class_type, &given)
                      : fv_fail(FV_INVALID, "a class or a measurement needs a name");
}

const fv_shape *fv_packet_shape(const fv_packet *packet, size_t index)
{
    return fv_packet_meta(packet, &fv_shape_type, index);
}

fv_status fv_packet_add_shape(fv_packet *packet, const fv_shape *shape)
{
    fv_shape given;
    FV_TRY(fv_copy_sized(&given, sizeof given, shape));
    if (!fv_shape_is_complete(&given))
        return fv_fail(FV_INVALID, "the shape lacks the points, caption or grey mask of its kind");
    given.struct_size = sizeof given;
    return put(packet, &fv_shape_type, &given);
}

const fv_payload *fv_packet_payload(const fv_packet *packet, size_t index)
{
    return fv_packet_meta(packet, &fv_payload_type, index);
}

fv_status fv_packet_set_payload(fv_packet *packet, const fv_payload *payload)
{
    fv_payload given;
    FV_TRY(fv_copy_sized(&given, sizeof given, payload));
    if (!given.type || (given.byte_count && !given.bytes))
        return fv_fail(FV_INVALID, "a payload needs a type and its bytes");
    given.step = packet->step;
    /* It may be made of one that it replaces. */
    const void *copy = fv_meta_new(&fv_payload_type, &given, NULL);
    fv_meta_list_remove(packet->metadata, &fv_payload_type);
    fv_meta_list_put(&packet->metadata, copy);
    return FV_OK;
}

const fv_class_map *fv_packet_class_map(const fv_packet *packet)
{
    return fv_packet_meta(packet, &fv_class_map_type, 0);
}

fv_status fv_packet_set_class_map(fv_packet *packet, const fv_class_map *map)
{
    fv_class_map given;
    FV_TRY(fv_copy_sized(&given, sizeof given, map));
    if (!given.image || fv_image_describe(given.image)->format != FV_GRAY8)
        return fv_fail(FV_INVALID, "a class map needs an image of FV_GRAY8");
    return put(packet, &fv_class_map_type, &given);
}

void fv_packet_add_detection(fv_packet *packet, const char *label, fv_box box)
{
    if (packet->open_search)
        fv_search_add_detection(packet->open_search, (fv_detection){label, box, 0});
}

const fv_detection *fv_packet_detection(const fv_packet *packet, size_t index)
{
    for (guint i = 0; i < packet->searches->len; i++) {
        const GArray *detections = ((const fv_search *)packet->searches->pdata[i])->detections;
        if (index < detections->len)
            return &g_array_index(detections, fv_detection, index);
        index -= detections->len;
    }
    return NULL;
}
