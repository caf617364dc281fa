/* Room for a new connection, whatever the others do, so that /health always answers.
 *
 * A connection is busy while it has a request that counts against --max-clients. Of the others,
 * which are idle, slow to ask or on a path that needs no token, the oldest make way. */
#ifndef FOVEA_SERVE_CONNECTIONS_H
#define FOVEA_SERVE_CONNECTIONS_H

#include <microhttpd.h>
#include <stdbool.h>

/* Before the first one. It gives the limit for libmicrohttpd, which is not meant to be reached. */
unsigned connections_prepare(int max_busy);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void connections_notify(void *unused, struct MHD_Connection *connection, void **context,
                        enum MHD_ConnectionNotificationCode what);

/* False if too many are busy. */
bool connection_begin_request(struct MHD_Connection *connection);

/* After any request, counted or not. */
void connection_end_request(struct MHD_Connection *connection);

#endif
