/* One HTTP GET into a file, through any redirects. */
#ifndef FOVEA_MODEL_HTTP_H
#define FOVEA_MODEL_HTTP_H

#include "base/base.h"

#include <stdatomic.h>

struct fv_http_get {
    const char *url;
    const char *name; /* for the progress bar */
    const atomic_bool *cancelled;
    int file;     /* open for appending */
    int64_t size; /* of that file. Only the rest is asked for, but a server may send it all. */

    /* Of the last call. */
    bool resumed;        /* the file still starts with what it held */
    bool resumable;      /* the server takes ranges; kept from call to call */
    bool transient;      /* its failure may pass */
    bool unreachable;    /* it failed before there was a connection */
    int64_t retry_after; /* the seconds that the server asks for, or 0 */
    int write_error;
};

/* With HF_ENDPOINT in the place of Hugging Face. */
char *fv_http_mirror(const char *url);

/* FV_END if cancelled. */
FV_MUST_CHECK fv_status fv_http_get(struct fv_http_get *get);

#endif
