/* The server's TLS certificate, which follows its files. There is one for the process, since
 * GnuTLS's callback takes no argument of ours. */
#ifndef FOVEA_SERVE_CERTIFICATE_H
#define FOVEA_SERVE_CERTIFICATE_H

#include <fovea/base.h>

#include <gnutls/abstract.h>

/* Before the first connection. `key_path` may be NULL. Both are borrowed for good. */
FV_MUST_CHECK fv_status certificate_open(const char *path, const char *key_path);

/* For each handshake. Files that have changed are taken if they are sound. */
gnutls_certificate_retrieve_function2 certificate_retrieve;

#endif
