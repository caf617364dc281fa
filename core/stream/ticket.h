#ifndef FOVEA_STREAM_TICKET_H
#define FOVEA_STREAM_TICKET_H

#include <fovea/fovea.h>

/* A ticket has two holders: the application, and the stream until it completes it. */
fv_ticket *fv_ticket_new(void);

/* Each ends the stream's hold. The first consumes `result`; `error` may be NULL for a stop. */
void fv_ticket_fulfil(fv_ticket *ticket, fv_packet *result);
void fv_ticket_abandon(fv_ticket *ticket, const char *error);

#endif
