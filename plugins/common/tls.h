/* Verifying the certificate of an rtsps:// or https:// server. */
#ifndef FOVEA_COMMON_TLS_H
#define FOVEA_COMMON_TLS_H

#include "common/address.h"

struct tls {
    const char *ca_file; /* NULL or empty for the system's */
    bool verify;
};

/* For a step whose state has these two fields. */
#define TLS_PROPERTIES(type)                                                                       \
    FV_INPUT_PATH(type, ca_file, .help = "PEM certificates to trust instead of the system's"),     \
        FV_BOOL(type, tls_verify, .initial = true,                                                 \
                .help = "Verify the server's certificate and name. Without that, whoever is on "   \
                        "the way can pose as the server, and read the password and the video")

#define TLS_ADVICE                                                                                 \
    "give its certificate, or the one that signed it, as `ca_file`, or set `tls_verify: false` "   \
    "to trust any"

/* For such a step's `check` and `start`. */
FV_MUST_CHECK fv_status tls_check(fv_node *node, struct tls tls, const char *uri);
FV_MUST_CHECK fv_status tls_start(struct tls tls);

/* FFmpeg's RTSP code has no way to verify a certificate. So it speaks plain RTSP, over TCP, to a
 * port on loopback, and a thread relays that one connection through one that is verified. */
struct tls_tunnel;

/* Connects to an rtsps:// URL that is to be verified; for any other, `*tunnel` is NULL. FV_FAILED
 * if the certificate is refused, FV_TIMEOUT for a failure that may pass, FV_END when `stopping`. */
FV_MUST_CHECK fv_status tls_tunnel_open(const char *uri, struct tls tls, stopping_fn stopping,
                                        void *user, struct tls_tunnel **tunnel);

/* These take NULL. The first gives the URL for FFmpeg, with the login; release it with g_free(). */
char *tls_tunnel_url(const struct tls_tunnel *self, const char *uri, struct login login);
void tls_tunnel_free(struct tls_tunnel *self);

/* Whether it hung up because the server named another, which FFmpeg would not have verified. */
bool tls_tunnel_was_redirected(const struct tls_tunnel *self);

#endif
