/* Network addresses, and the credentials that go with them. */
#ifndef FOVEA_COMMON_ADDRESS_H
#define FOVEA_COMMON_ADDRESS_H

#include <fovea/plugin.h>

struct login {
    const char *user, *password; /* NULL or empty if not given */
};

static inline bool is_given(const char *text)
{
    return text && *text;
}

/* Whether `uri` has the form scheme://..., known or not. */
bool is_address(const char *uri);

/* Whether it is an address of this scheme, or of its secure kind with an "s". */
bool address_has_scheme(const char *uri, const char *scheme);

/* For the `check` of a step with `user` and `password`. `uri` may be NULL. */
FV_MUST_CHECK fv_status login_check(fv_node *node, struct login login, const char *uri);

/* The address with the login in it, for a library's eyes only. Release it with g_free(). */
char *address_with_login(const char *uri, struct login login);

/* Libraries look a host up in a call that nothing interrupts, and that takes many seconds while the
 * name server is away. This does it first, and gives FV_END as soon as `stopping` says so, or
 * FV_TIMEOUT if there is no such host. `stopping` has the type of FFmpeg's interrupt callback. */
typedef int (*stopping_fn)(void *user);
FV_MUST_CHECK fv_status address_find_host(const char *uri, stopping_fn stopping, void *user);

#endif
