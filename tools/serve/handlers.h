/* The handlers that have a file of their own. */
#ifndef FOVEA_SERVE_HANDLERS_H
#define FOVEA_SERVE_HANDLERS_H

#include "http.h"

/* access.c: the refusal, or a reply with no response if the request may go on. */
struct reply access_check(const struct request *request);
struct reply get_access(const struct request *request);
bool access_is_read_only(const struct request *request);

/* Whether that token gets the stream redacted; so too one that is gone, whose steps are unknown. */
bool access_redacts(struct streams *streams, const char *stream);

/* stream_routes.c */
struct reply add_stream(const struct request *request);
struct reply remove_stream(const struct request *request);
struct reply get_params(const struct request *request);
struct reply change_params(const struct request *request);
struct reply get_config(const struct request *request);
struct reply change_config(const struct request *request);
struct reply reset_config(const struct request *request);

/* assets.c, sse.c and metrics.c */
struct reply get_asset(const struct request *request);
struct reply get_events(const struct request *request);
struct reply get_metrics(const struct request *request);

#endif
