/* What the command hands to the server's module. */
#ifndef FOVEA_SERVE_SERVE_H
#define FOVEA_SERVE_SERVE_H

#include <fovea/base.h>

/* Lists end in NULL, and all but `files` may be NULL. */
struct serve_options {
    char **files, **inputs, **settings, **cameras;
    char *device, *host;
    char *tls_cert, *tls_key; /* paths; NULL for plain HTTP, and for a key in or beside the first */
    char *token, *read_token; /* NULL for none */
    char *data; /* the data folder: absolute, and locked; it is there unless it could not be made */
    double keep_days, keep_megabytes; /* of history; 0 for no limit, NaN if not given */
    int port, max_streams, max_clients;
    bool (*wait_for_reload)(void); /* false at an interruption */
};

/* Runs until it is interrupted. FV_INVALID if the options or the files are wrong, and nothing was
 * started; FV_TIMEOUT if a stream is stuck, and the process should leave without tidying up. */
FV_API fv_status fovea_serve(const struct serve_options *options);

#endif
