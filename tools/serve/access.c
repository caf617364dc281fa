/* Who may ask: whoever has a token or, if there is none, is on this machine; never another site. */
#include "handlers.h"
#include "streams.h"

#include <string.h>

enum role {
    ROLE_NONE,
    ROLE_VIEWER,
    ROLE_ADMIN,
};

/* A site that has pointed its own name at 127.0.0.1 still sends that name. */
static bool names_loopback(const char *host)
{
    return host && g_regex_match_simple("^(localhost|127(\\.\\d{1,3}){3}|\\[::1\\])(:\\d+)?\\z",
                                        host, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool comes_from_another_site(const struct request *request, const char *host)
{
    /* The browser's own word, which also holds behind a proxy that changes the Host. */
    const char *site = request_header(request, "Sec-Fetch-Site");
    if (site)
        return !g_strv_contains(FV_CHOICES("same-origin", "none"), site);
    const char *origin = request_header(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    /* Without TLS, a proxy may have added it. With it, a page over plain HTTP is not ours. */
    if (origin && request->server->options->tls_cert && !g_str_has_prefix(origin, "https://"))
        return true;
    return origin && !(authority && host && g_ascii_strcasecmp(authority + 3, host) == 0);
}

/* Digests are compared whole, so the time taken tells nothing of the token, nor of its length. */
static bool has_token(const struct request *request, const char *token)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!token || !header || g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    g_autofree char *given =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, header + strlen("Bearer "), -1);
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    volatile unsigned difference = 0;
    for (size_t i = 0; wanted[i]; i++)
        difference |= (unsigned)(given[i] ^ wanted[i]);
    return difference == 0;
}

static bool needs_token(const struct serve_options *options)
{
    return options->token || options->read_token;
}

static enum role role_of(const struct request *request)
{
    const struct serve_options *options = request->server->options;
    if (!needs_token(options) || has_token(request, options->token))
        return ROLE_ADMIN;
    return has_token(request, options->read_token) ? ROLE_VIEWER : ROLE_NONE;
}

/* With the challenge of RFC 6750. */
static struct reply refuse(unsigned status, const char *challenge, const char *message)
{
    const struct reply reply = reply_error(status, "%s", message);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, challenge);
    return reply;
}

struct reply access_check(const struct request *request)
{
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    const struct route *route = request->route;
    if (!needs_token(request->server->options) && !names_loopback(host))
        return reply_error(MHD_HTTP_FORBIDDEN, "with no token, the server answers only to "
                                               "localhost or 127.0.0.1; use one, or set a token");
    /* Any site may link to the page. */
    const bool is_page = route && strcmp(route->path, "/") == 0;
    if (!is_page && comes_from_another_site(request, host))
        return reply_error(MHD_HTTP_FORBIDDEN, "requests from other web sites are refused");
    const enum role role = role_of(request);
    if (role == ROLE_NONE && !(route && route->open))
        return refuse(MHD_HTTP_UNAUTHORIZED, "Bearer",
                      "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'");
    /* By the method, so that a new route needs no mark to be safe. No GET may change anything. */
    if (role != ROLE_ADMIN && route && strcmp(route->method, MHD_HTTP_METHOD_GET) != 0)
        return refuse(MHD_HTTP_FORBIDDEN, "Bearer error=\"insufficient_scope\"",
                      "this token is read-only; the request needs the full one");
    return (struct reply){0};
}

bool access_is_read_only(const struct request *request)
{
    return role_of(request) != ROLE_ADMIN;
}

bool access_redacts(struct streams *streams, const char *stream)
{
    g_autoptr(monitor) found = stream ? streams_find(streams, stream) : NULL;
    return !found || view_conceals(found->view);
}

struct reply get_access(const struct request *request)
{
    const char *role = access_is_read_only(request) ? "viewer" : "admin";
    return reply_json(MHD_HTTP_OK, json_pack("{ss}", "role", role));
}
