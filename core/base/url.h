/* Where the secrets are in a URL, which may be mistyped or not escaped. */
#ifndef FOVEA_BASE_URL_H
#define FOVEA_BASE_URL_H

#include <glib.h>
#include <stdbool.h>

/* A copy in which `replace` has appended something in place of each secret. */
typedef void (*fv_secret_fn)(GString *result, const char *secret, void *user);
char *fv_url_replace_secrets(const char *url, fv_secret_fn replace, void *user);

/* For a text that is no URL by its form: whether it has a login or a query, and does not start with
 * a file or folder that exists. `folder` is where a relative path starts, or NULL. */
bool fv_is_mistyped_url(const char *text, const char *folder);

#endif
