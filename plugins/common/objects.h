/* What steps that thin out a frame's objects share. */
#ifndef FOVEA_COMMON_OBJECTS_H
#define FOVEA_COMMON_OBJECTS_H

#include <fovea/packet.h>

#include <glib.h>

/* Those with these ids, and all that was found within them and has no track. */
void remove_objects(fv_packet *packet, GHashTable *ids);

#endif
