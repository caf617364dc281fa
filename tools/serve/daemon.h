/* Takes requests in, and hands each to its route. */
#ifndef FOVEA_SERVE_DAEMON_H
#define FOVEA_SERVE_DAEMON_H

#include "http.h"

/* Takes over a listening socket. NULL if it fails. */
struct MHD_Daemon *daemon_start(struct server *server, int socket);

#endif
