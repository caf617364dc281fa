/* What only the Python package needs. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_BINDING_H
#define FOVEA_PRIVATE_BINDING_H

#include <fovea/fovea.h>

FV_BEGIN_DECLS

/* For an event loop: calls `callback` once fv_ticket_wait() would not wait. That is at once, or on
 * the thread that completes the ticket. It replaces any that has not been called yet. */
typedef void (*fv_ticket_fn)(fv_ticket *ticket);
FV_API void fv_ticket_on_done(fv_ticket *ticket, fv_ticket_fn callback);

/* As a JSON object, the metadata that has no getter of its own, such as a plugin's; NULL if there
 * is none. Release it with fv_free(). */
FV_API char *fv_packet_meta_to_json(const fv_packet *packet);
FV_API char *fv_object_meta_to_json(const fv_object *object);

FV_END_DECLS

#endif
