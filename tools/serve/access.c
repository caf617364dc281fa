/* Who may ask: whoever has the token or, if there is none, is on this machine; never another site.
 */
#include "handlers.h"

#include <string.h>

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
    return origin && !(authority && host && g_ascii_strcasecmp(authority + 3, host) == 0);
}

/* Digests are compared whole, so the time taken tells nothing of the token, nor of its length. */
static bool has_token(const struct request *request, const char *token)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    g_autofree char *given =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, header + strlen("Bearer "), -1);
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    volatile unsigned difference = 0;
    for (size_t i = 0; wanted[i]; i++)
        difference |= (unsigned)(given[i] ^ wanted[i]);
    return difference == 0;
}

struct reply access_check(const struct request *request)
{
    const char *token = request->server->options->token;
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    const struct route *route = request->route;
    if (!token && !names_loopback(host))
        return reply_error(MHD_HTTP_FORBIDDEN, "with no token, the server answers only to "
                                               "localhost or 127.0.0.1; use one, or set a token");
    /* Any site may link to the page. */
    const bool is_page = route && strcmp(route->path, "/") == 0;
    if (!is_page && comes_from_another_site(request, host))
        return reply_error(MHD_HTTP_FORBIDDEN, "requests from other web sites are refused");
    if (!token || (route && route->open) || has_token(request, token))
        return (struct reply){0};
    const struct reply reply =
        reply_error(MHD_HTTP_UNAUTHORIZED,
                    "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'");
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    return reply;
}
