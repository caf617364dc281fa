/* Whole jobs in one call, since Python runs slowly in the cache that a model has just emptied. */
#include <fovea-private/binding.h>

#include <glib.h>

static fv_status begin_call(fv_manager *manager, const char *stream, fv_call *call, double timeout)
{
    fv_image *borrowed;
    fv_pixels ignored;
    FV_TRY(fv_image_wrap(&call->info, &call->pixels, &call->stride, NULL, NULL, &borrowed));
    fv_status status = fv_manager_send(manager, stream, FV_OPTIONS(fv_input, .image = borrowed),
                                       timeout, &call->ticket);
    if (status == FV_OK)
        status = fv_image_copy(borrowed, &call->copy, &ignored);
    fv_image_unref(borrowed);
    return status;
}

fv_status fv_manager_call(fv_manager *manager, const char *stream, fv_call *call, double timeout)
{
    if (!call->ticket)
        FV_TRY(begin_call(manager, stream, call, timeout));
    FV_TRY(fv_ticket_wait(call->ticket, timeout, &call->result));
    fv_packet_set_source_image(call->result, g_steal_pointer(&call->copy));
    g_clear_pointer(&call->ticket, fv_ticket_free);
    call->failed = fv_packet_frame(call->result)->error != NULL;
    return FV_OK;
}

static bool has_parent(const fv_packet *packet, size_t index)
{
    const uint32_t parent = fv_packet_object(packet, index)->parent;
    for (size_t i = 0; parent && i < index; i++) {
        if (fv_packet_object(packet, i)->id == parent)
            return true;
    }
    return false;
}

size_t fv_packet_outermost(const fv_packet *packet, const fv_object **objects, fv_box *boxes,
                           size_t capacity)
{
    size_t count = 0;
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (has_parent(packet, i))
            continue;
        if (count < capacity) {
            objects[count] = object;
            boxes[count] = object->box;
        }
        count++;
    }
    return count;
}
