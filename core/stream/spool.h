/* The events that wait for a sink, as a line of JSON that outlasts the process. */
#ifndef FOVEA_STREAM_SPOOL_H
#define FOVEA_STREAM_SPOOL_H

#include "data/packet.h"

/* NULL if none of the packets has events. */
char *fv_spool_encode(const GQueue *packets);

/* Frameless packets, oldest first. NULL if the line is damaged. */
GPtrArray *fv_spool_decode(const char *line, const char *stream);

#endif
