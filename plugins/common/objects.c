#include "common/objects.h"

void remove_objects(fv_packet *packet, GHashTable *ids)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (!object->track && g_hash_table_contains(ids, GUINT_TO_POINTER(object->parent)))
            g_hash_table_add(ids, GUINT_TO_POINTER(object->id));
    }
    for (size_t i = fv_packet_object_count(packet); i-- > 0;) {
        if (g_hash_table_contains(ids, GUINT_TO_POINTER(fv_packet_object(packet, i)->id)))
            fv_packet_remove_object(packet, i);
    }
}
