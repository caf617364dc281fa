#include "stream/spool.h"

#include "base/base.h"

#include <jansson.h>

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : NULL;
}

static json_t *encode_packet(const fv_packet *packet)
{
    json_t *events = json_array();
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++)
        json_array_append_new(
            events, json_pack("{so so* so* sI so* so*}", "type", text_or_null(event->type), "step",
                              text_or_null(event->step), "name", text_or_null(event->name), "track",
                              (json_int_t)event->track, "label", text_or_null(event->label), "data",
                              text_or_null(event->data)));
    return json_pack("{sf so* so}", "utc", packet->frame.utc, "source",
                     text_or_null(packet->frame.source), "events", events);
}

char *fv_spool_encode(const GQueue *packets)
{
    json_auto_t *all = json_array();
    for (const GList *link = packets->head; link; link = link->next) {
        if (fv_packet_event_count(link->data) > 0)
            json_array_append_new(all, encode_packet(link->data));
    }
    return json_array_size(all) ? json_dumps(all, JSON_COMPACT) : NULL;
}

static bool decode_event(json_t *stored, fv_packet *packet)
{
    fv_event event = {.struct_size = sizeof event};
    json_int_t track = 0;
    if (json_unpack(stored, "{ss s?s s?s sI s?s s?s}", "type", &event.type, "step", &packet->step,
                    "name", &event.name, "track", &track, "label", &event.label, "data",
                    &event.data) != 0)
        return false;
    event.track = track;
    const fv_status added = fv_packet_add_event(packet, &event);
    packet->step = NULL;
    return added == FV_OK;
}

GPtrArray *fv_spool_decode(const char *line, const char *stream)
{
    json_auto_t *all = json_loads(line, 0, NULL);
    g_autoptr(GPtrArray) packets = g_ptr_array_new_with_free_func((GDestroyNotify)fv_packet_free);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *stored = json_array_get(all, i), *events = json_object_get(stored, "events");
        fv_packet *packet = fv_packet_new(stream);
        g_ptr_array_add(packets, packet);
        packet->frame.skipped = true;
        packet->frame.utc = json_number_value(json_object_get(stored, "utc"));
        fv_packet_set_source_name(packet, json_string_value(json_object_get(stored, "source")));
        for (size_t j = 0; j < json_array_size(events); j++) {
            if (!decode_event(json_array_get(events, j), packet))
                return NULL;
        }
    }
    return packets->len ? g_steal_pointer(&packets) : NULL;
}
