/* An object, with the memory that its fields point to. */
#ifndef FOVEA_DATA_OBJECT_H
#define FOVEA_DATA_OBJECT_H

#include <fovea/packet.h>

#include <glib.h>

fv_object *fv_object_new(uint32_t id, const char *label);
fv_object *fv_object_copy(const fv_object *object);
void fv_object_free(fv_object *object);

/* Adds what another branch learned about the same object. */
void fv_object_merge(fv_object *object, const fv_object *other, bool with_pixels);

/* NULL while it has none. */
GPtrArray *fv_object_metadata(const fv_object *object);

#endif
