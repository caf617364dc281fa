/* What only the Python package needs. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_BINDING_H
#define FOVEA_PRIVATE_BINDING_H

#include <fovea/fovea.h>

FV_BEGIN_DECLS

/* For an event loop: calls `callback` once fv_ticket_wait() would not wait. That is at once, or on
 * the thread that completes the ticket. It replaces any that has not been called yet. */
typedef void (*fv_ticket_fn)(fv_ticket *ticket);
FV_API void fv_ticket_on_done(fv_ticket *ticket, fv_ticket_fn callback);

/* One picture's way through a stream whose steps keep no pixels and set no image. */
typedef struct fv_call {
    fv_image_info info; /* FV_RGB or FV_BGR */
    uint8_t *pixels;
    ptrdiff_t stride;

    /* While it is under way. Whoever gives it up frees these, and leaves `pixels` valid. */
    fv_ticket *ticket;
    fv_image *copy;

    fv_packet *result;
    bool failed; /* the result has an error */
} fv_call;

/* Sends the pixels where they lie, and while the stream works on them, makes the copy that the
 * result is to have. After FV_TIMEOUT, call it again. */
FV_API FV_MUST_CHECK fv_status fv_manager_call(fv_manager *manager, const char *stream,
                                               fv_call *call, double timeout);

/* How many objects are no other's children. It gives the first `capacity`, and their boxes. */
FV_API size_t fv_packet_outermost(const fv_packet *packet, const fv_object **objects, fv_box *boxes,
                                  size_t capacity);

/* As a JSON object, the metadata that has no getter of its own, such as a plugin's; NULL if there
 * is none. Release it with fv_free(). */
FV_API char *fv_packet_meta_to_json(const fv_packet *packet);
FV_API char *fv_object_meta_to_json(const fv_object *object);

FV_END_DECLS

#endif
