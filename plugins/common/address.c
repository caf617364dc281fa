#include "common/address.h"

#include <glib.h>
#include <libavformat/avformat.h>
#include <netdb.h>

enum {
    POLL_MICROSECONDS = 100000,
};

bool is_address(const char *uri)
{
    const char *scheme = g_uri_peek_scheme(uri);
    return scheme && g_str_has_prefix(uri + strlen(scheme), "://");
}

bool address_has_scheme(const char *uri, const char *scheme)
{
    const char *found = g_uri_peek_scheme(uri);
    if (!is_address(uri) || !g_str_has_prefix(found, scheme))
        return false;
    const char *rest = found + strlen(scheme);
    return !*rest || g_str_equal(rest, "s");
}

static const char *authority_of(const char *uri)
{
    return strstr(uri, "://") + strlen("://");
}

fv_status login_check(fv_node *node, struct login login, const char *uri)
{
    if (is_given(login.password) && !is_given(login.user))
        return fv_node_reject(node, "password", "a `password` needs a `user`");
    if (!uri || !is_address(uri) || !is_given(login.user))
        return FV_OK;
    const char *authority = authority_of(uri);
    if (memchr(authority, '@', strcspn(authority, "/?#")))
        return fv_node_reject(node, "user", "the URL names a user too; keep one of the two");
    return FV_OK;
}

char *address_with_login(const char *uri, struct login login)
{
    if (!is_given(login.user))
        return g_strdup(uri);
    g_autofree char *user = g_uri_escape_string(login.user, NULL, FALSE);
    g_autofree char *password =
        g_uri_escape_string(login.password ? login.password : "", NULL, FALSE);
    const char *authority = authority_of(uri);
    return g_strdup_printf("%.*s%s:%s@%s", (int)(authority - uri), uri, user, password, authority);
}

/* It belongs to a thread that may outlive the wait for it. */
struct lookup {
    char *name;
    GAsyncQueue *answer; /* gets why the name was not found, or empty text */
};

static void *look_up(void *data)
{
    g_autofree struct lookup *lookup = data;
    struct addrinfo *found;
    const int error = getaddrinfo(lookup->name, NULL, NULL, &found);
    if (!error)
        freeaddrinfo(found);
    g_async_queue_push(lookup->answer, (char *)(error ? gai_strerror(error) : ""));
    g_async_queue_unref(lookup->answer);
    g_free(lookup->name);
    return NULL;
}

fv_status address_find_host(const char *uri, stopping_fn stopping, void *user)
{
    char name[256];
    av_url_split(NULL, 0, NULL, 0, name, sizeof name, NULL, NULL, 0, uri);
    /* A proxy looks names up itself. */
    if (g_hostname_is_ip_address(name) ||
        (address_has_scheme(uri, "http") && g_getenv("http_proxy")))
        return FV_OK;

    g_autoptr(GAsyncQueue) answer = g_async_queue_new();
    struct lookup *lookup = g_new(struct lookup, 1);
    *lookup = (struct lookup){g_strdup(name), g_async_queue_ref(answer)};
    g_thread_unref(g_thread_new("fovea-lookup", look_up, lookup));
    while (!stopping(user)) {
        const char *why = g_async_queue_timeout_pop(answer, POLL_MICROSECONDS);
        if (why)
            return *why ? fv_fail(FV_TIMEOUT, "its host was not found: %s", why) : FV_OK;
    }
    return FV_END;
}
