/* Requests and replies, over libmicrohttpd. Each connection has a thread, so a handler may block.
 */
#ifndef FOVEA_SERVE_HTTP_H
#define FOVEA_SERVE_HTTP_H

#include "context.h"

#include <microhttpd.h>

struct reply {
    unsigned status;
    struct MHD_Response *response;
};

struct request {
    struct server *server;
    struct MHD_Connection *connection;
    const struct route *route;
    char *name;       /* what stands for the "*" of the route's path */
    GByteArray *body; /* NULL once it has been refused */
    size_t received;
};

struct route {
    const char *method;
    const char *path;
    struct reply (*handle)(const struct request *request);
    size_t max_body;
    bool open; /* it needs no token */
};

/* Each is NULL if absent. Release the second with g_free(). */
const char *request_header(const struct request *request, const char *name);
char *request_query(const struct request *request, const char *name);

/* Leaves `*number` alone if `text` is NULL. False if it is no whole number from 0 up. */
bool read_count(const char *text, int64_t *number);

/* Adds the headers that every reply has. These two consume what they are given. */
struct reply reply_with(unsigned status, const char *type, struct MHD_Response *response);
struct reply reply_json(unsigned status, json_t *json);

struct reply reply_bytes(const char *type, GBytes *bytes);
struct reply reply_empty(unsigned status);

/* With passwords hidden. */
struct reply reply_error(unsigned status, const char *format, ...) FV_PRINTF(2);

#endif
