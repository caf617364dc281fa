/* What the read-only token gets of a stream that has a `blur` or a mask: no text that may have been
 * read from the picture, and no name from a gallery. Only what is known to be neither is kept. */
#ifndef FOVEA_SERVE_REDACT_H
#define FOVEA_SERVE_REDACT_H

#include "context.h"

/* The API's Event. */
void redact_event(json_t *event);

/* The API's Result. It keeps the frame's place and size, and the objects' boxes. */
void redact_result(json_t *result);

#endif
