/* The transport of `webhook`: each message is one POST of a JSON object, over libcurl. */
#ifndef FOVEA_SINK_HTTP_POST_H
#define FOVEA_SINK_HTTP_POST_H

#include "common/tls.h"
#include "sink/transport.h"

struct http_post_settings {
    fv_node *node;
    const char *url;
    fv_map headers;
    struct tls tls;
    double skip_after; /* seconds for which one message may hold up the rest */
};

/* It takes batches of one. A message's `id` is also sent as a header, and its `snapshot` is left
 * out if the server finds it too large. */
extern const struct transport http_post_transport;

#endif
