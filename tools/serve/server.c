/* The server from its start to its end. */
#include "certificate.h"
#include "daemon.h"
#include "event_log.h"
#include "history.h"
#include "site.h"
#include "streams.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum {
    LAST_REPLIES_MICROSECONDS = 50000,
};

typedef struct addrinfo address_list;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(address_list, freeaddrinfo)

static fv_status check_cameras(char **cameras)
{
    for (; cameras && *cameras; cameras++) {
        if (!g_regex_match_simple("^(([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:]+\\])(:\\d{1,5})?|"
                                  "\\d{1,3}(\\.\\d{1,3}){3}/([12]?\\d|3[0-2]))\\z",
                                  *cameras, G_REGEX_RAW, 0))
            return fv_fail(FV_INVALID,
                           "--allow-camera: error: '%s' is no host; write door.local, "
                           "10.0.0.7:554 or 10.0.0.0/24",
                           *cameras);
    }
    return FV_OK;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static char *url_of(int listener, bool secure)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(strchr(host, ':') ? "%s://[%s]:%s" : "%s://%s:%s",
                           secure ? "https" : "http", host, port);
}

static fv_status open_socket(const struct serve_options *options, int *listener)
{
    const char *host = options->host ? options->host : "127.0.0.1";
    g_autofree char *port = g_strdup_printf("%d", options->port);
    g_autoptr(address_list) found = NULL;
    const int error =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        return fv_fail(FV_INVALID, "--host: error: '%s': %s; give an address of this machine", host,
                       gai_strerror(error));
    if (!options->token && !options->read_token && !is_loopback(found->ai_addr))
        return fv_fail(FV_INVALID,
                       "--host: error: other machines could reach '%s'; set FOVEA_TOKEN, or give "
                       "--token-file",
                       host);
    *listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(*listener, found->ai_addr, found->ai_addrlen) == 0 &&
        listen(*listener, SOMAXCONN) == 0)
        return FV_OK;
    const fv_status status = fv_fail(
        FV_FAILED, "error: cannot listen on %s, port %s: %s; choose another --port or --host", host,
        port, g_strerror(errno));
    close(*listener);
    return status;
}

static fv_status run_until_signal(const struct server *server, const char *url)
{
    FV_TRY(streams_start(server->streams));
    fv_log(FV_LOG_INFO, "serving on %s", url);
    while (server->options->wait_for_reload())
        site_reload(server->site);
    fv_log(FV_LOG_INFO, "interrupted: finishing the outputs");
    return FV_OK;
}

static fv_status serve(struct server *server)
{
    FV_TRY(check_cameras(server->options->cameras));
    if (server->options->tls_cert)
        FV_TRY(certificate_open(server->options->tls_cert, server->options->tls_key));
    FV_TRY(templates_read(server->options, &server->templates));
    FV_TRY(site_restore(server->site));
    int listener = -1;
    FV_TRY(open_socket(server->options, &listener));
    g_autofree char *url = url_of(listener, server->options->tls_cert);
    struct MHD_Daemon *daemon = daemon_start(server, listener);
    if (!daemon)
        return fv_fail(FV_FAILED, "error: the HTTP server did not start");

    const fv_status status = run_until_signal(server, url);
    /* With a stuck stream, the connections' threads go on using `server` until the process ends. */
    FV_TRY(streams_finish(server->streams));
    event_log_close(server->events);
    /* Stopping cuts every connection, so the last events and results get a moment to leave. */
    g_usleep(LAST_REPLIES_MICROSECONDS);
    MHD_stop_daemon(daemon);
    return status;
}

fv_status fovea_serve(const struct serve_options *options)
{
    const fv_history_calls *history;
    FV_TRY(history_load(&history));
    history_open(history, options);
    static struct server server;
    server = (struct server){.options = options, .events = event_log_new()};
    server.streams = streams_new(server.events, options->max_streams);
    server.site = site_new(&server);
    const fv_status status = serve(&server);
    if (status == FV_TIMEOUT)
        return status;
    g_autofree char *error = g_strdup(fv_error_message());
    site_free(server.site);
    streams_free(server.streams);
    event_log_free(server.events);
    history_close();
    g_clear_pointer(&server.templates, g_ptr_array_unref);
    return status == FV_OK ? status : fv_fail(status, "%s", error);
}
