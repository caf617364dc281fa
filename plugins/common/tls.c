#include "common/tls.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <glib.h>
#include <libavformat/avformat.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    RTSPS_PORT = 322,
    POLL_MILLISECONDS = 100,
    LINGER_MILLISECONDS = 100, /* for what FFmpeg wrote last to be relayed */
    BUFFER_SIZE = 1 << 14,     /* of a TLS record */
};

/* Bytes on their way in one direction. */
struct transit {
    char bytes[BUFFER_SIZE];
    size_t begin, end;
};

struct tls_tunnel {
    CURLM *multi;
    CURL *server;
    char cause[CURL_ERROR_SIZE];
    int listener, port;
    int closing; /* an eventfd */
    GThread *thread;
    atomic_bool redirected;

    /* The thread's own. */
    int client;
    struct transit up, down;
    bool awaits_reply;
};

fv_status tls_check(fv_node *node, struct tls tls, const char *uri)
{
    if (is_given(tls.ca_file) && !tls.verify)
        return fv_node_reject(node, "ca_file", "it has no use with `tls_verify: false`");
    if (is_given(tls.ca_file) && g_strcmp0(g_uri_peek_scheme(uri), "rtsp") == 0)
        return fv_node_reject(node, "ca_file", "rtsp:// is not encrypted; use rtsps://");
    return FV_OK;
}

fv_status tls_start(struct tls tls)
{
    if (is_given(tls.ca_file) && access(tls.ca_file, R_OK) != 0)
        return fv_fail(FV_FAILED, "can't read %s: %s", tls.ca_file, g_strerror(errno));
    return FV_OK;
}

static void configure(struct tls_tunnel *self, const char *uri, struct tls tls)
{
    char host[256];
    int port;
    av_url_split(NULL, 0, NULL, 0, host, sizeof host, &port, NULL, 0, uri);
    const bool six = strchr(host, ':');
    g_autofree char *url = g_strdup_printf("https://%s%s%s:%d", six ? "[" : "", host,
                                           six ? "]" : "", port < 0 ? RTSPS_PORT : port);
    curl_easy_setopt(self->server, CURLOPT_URL, url);
    curl_easy_setopt(self->server, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(self->server, CURLOPT_SSL_ENABLE_ALPN, 0L);
    curl_easy_setopt(self->server, CURLOPT_PROXY, "");
    curl_easy_setopt(self->server, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->server, CURLOPT_ERRORBUFFER, self->cause);
    if (is_given(tls.ca_file)) {
        curl_easy_setopt(self->server, CURLOPT_CAINFO, tls.ca_file);
        curl_easy_setopt(self->server, CURLOPT_CAPATH, NULL);
    }
}

static fv_status connect_server(struct tls_tunnel *self, stopping_fn stopping, void *user)
{
    int running = 0, left;
    CURLMcode driven = curl_multi_add_handle(self->multi, self->server);
    while (!driven && !(driven = curl_multi_perform(self->multi, &running)) && running) {
        if (stopping(user))
            return FV_END;
        driven = curl_multi_poll(self->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    const CURLMsg *done = curl_multi_info_read(self->multi, &left);
    if (!done)
        return fv_fail(FV_TIMEOUT, "%s", curl_multi_strerror(driven));
    const CURLcode result = done->data.result;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return fv_fail(FV_FAILED, "its certificate can't be verified (%s); " TLS_ADVICE,
                       self->cause);
    /* Not libcurl's own words, whose milliseconds would make each failure a new one in the log. */
    long error = 0;
    curl_easy_getinfo(self->server, CURLINFO_OS_ERRNO, &error);
    if (result == CURLE_COULDNT_CONNECT && error)
        return fv_fail(FV_TIMEOUT, "%s", g_strerror((int)error));
    return result ? fv_fail(FV_TIMEOUT, "%s", curl_easy_strerror(result)) : FV_OK;
}

static bool listen_on_loopback(struct tls_tunnel *self)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if ((self->closing = eventfd(0, EFD_CLOEXEC)) < 0 ||
        (self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) < 0 ||
        bind(self->listener, (struct sockaddr *)&address, size) < 0 ||
        listen(self->listener, 1) < 0 ||
        getsockname(self->listener, (struct sockaddr *)&address, &size) < 0)
        return false;
    self->port = ntohs(address.sin_port);
    return true;
}

static bool is_empty(const struct transit *transit)
{
    return transit->begin == transit->end;
}

/* Each of these two moves all that it can without waiting. False once the connection has ended. */
static bool move_up(struct tls_tunnel *self)
{
    for (struct transit *up = &self->up;;) {
        if (is_empty(up)) {
            const ssize_t size = recv(self->client, up->bytes, sizeof up->bytes, 0);
            if (size <= 0)
                return size < 0 && errno == EAGAIN;
            up->begin = 0;
            up->end = size;
            self->awaits_reply = true;
        }
        size_t sent;
        const CURLcode result =
            curl_easy_send(self->server, up->bytes + up->begin, up->end - up->begin, &sent);
        if (result)
            return result == CURLE_AGAIN;
        up->begin += sent;
    }
}

static bool move_down(struct tls_tunnel *self)
{
    static const char redirect[] = "RTSP/1.0 3";
    for (struct transit *down = &self->down;;) {
        if (is_empty(down)) {
            size_t size;
            const CURLcode result =
                curl_easy_recv(self->server, down->bytes, sizeof down->bytes, &size);
            if (result || size == 0)
                return result == CURLE_AGAIN;
            self->redirected = self->awaits_reply && size >= strlen(redirect) &&
                               memcmp(down->bytes, redirect, strlen(redirect)) == 0;
            if (self->redirected)
                return false;
            self->awaits_reply = false;
            down->begin = 0;
            down->end = size;
        }
        const ssize_t sent =
            send(self->client, down->bytes + down->begin, down->end - down->begin, MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EAGAIN;
        down->begin += sent;
    }
}

/* A side is listened to only for what can be done, or its hanging up would end each wait. */
static struct pollfd watch(int socket, const struct transit *from, const struct transit *to)
{
    const short events = (short)((is_empty(from) ? POLLIN : 0) | (is_empty(to) ? 0 : POLLOUT));
    return (struct pollfd){.fd = events ? socket : -1, .events = events};
}

static void relay(struct tls_tunnel *self)
{
    curl_socket_t server = CURL_SOCKET_BAD;
    curl_easy_getinfo(self->server, CURLINFO_ACTIVESOCKET, &server);
    setsockopt(self->client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int64_t deadline = INT64_MAX;
    while (move_up(self) && move_down(self) && g_get_monotonic_time() < deadline) {
        const bool closing = deadline < INT64_MAX;
        struct pollfd waits[] = {{.fd = closing ? -1 : self->closing, .events = POLLIN},
                                 watch(self->client, &self->up, &self->down),
                                 watch(server, &self->down, &self->up)};
        poll(waits, G_N_ELEMENTS(waits), closing ? LINGER_MILLISECONDS : -1);
        if (waits[0].revents)
            deadline = g_get_monotonic_time() + LINGER_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    }
}

static void *run(void *data)
{
    struct tls_tunnel *self = data;
    struct pollfd waits[] = {{.fd = self->closing, .events = POLLIN},
                             {.fd = self->listener, .events = POLLIN}};
    while (poll(waits, G_N_ELEMENTS(waits), -1) < 0 && errno == EINTR)
        continue;
    self->client = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    /* The port stays ours: if another program came first, it can't take FFmpeg's call as well. */
    if (self->client >= 0) {
        relay(self);
        close(self->client);
    }
    return NULL;
}

static fv_status open_tunnel(struct tls_tunnel *self, const char *uri, struct tls tls,
                             stopping_fn stopping, void *user)
{
    if (!self->multi || !self->server)
        return fv_fail(FV_FAILED, "libcurl could not start");
    configure(self, uri, tls);
    FV_TRY(connect_server(self, stopping, user));
    if (!listen_on_loopback(self))
        return fv_fail(FV_TIMEOUT, "can't open a port on loopback: %s", g_strerror(errno));
    g_autoptr(GError) error = NULL;
    self->thread = g_thread_try_new("fovea-tls", run, self, &error);
    return error ? fv_fail(FV_TIMEOUT, "%s", error->message) : FV_OK;
}

fv_status tls_tunnel_open(const char *uri, struct tls tls, stopping_fn stopping, void *user,
                          struct tls_tunnel **tunnel)
{
    *tunnel = NULL;
    if (!tls.verify || g_strcmp0(g_uri_peek_scheme(uri), "rtsps") != 0)
        return FV_OK;
    struct tls_tunnel *self = g_new0(struct tls_tunnel, 1);
    self->listener = self->closing = -1;
    self->server = curl_easy_init();
    self->multi = curl_multi_init();
    const fv_status status = open_tunnel(self, uri, tls, stopping, user);
    if (status == FV_OK)
        *tunnel = self;
    else
        tls_tunnel_free(self);
    return status;
}

char *tls_tunnel_url(const struct tls_tunnel *self, const char *uri, struct login login)
{
    g_autofree char *url = address_with_login(uri, login);
    if (!self)
        return g_steal_pointer(&url);
    const char *authority = strstr(url, "://") + strlen("://");
    const size_t length = strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', length);
    return g_strdup_printf("rtsp://%.*s127.0.0.1:%d%s", at ? (int)(at + 1 - authority) : 0,
                           authority, self->port, authority + length);
}

bool tls_tunnel_was_redirected(const struct tls_tunnel *self)
{
    return self && self->redirected;
}

void tls_tunnel_free(struct tls_tunnel *self)
{
    if (!self)
        return;
    if (self->thread) {
        eventfd_write(self->closing, 1);
        g_thread_join(self->thread);
    }
    if (self->listener >= 0)
        close(self->listener);
    if (self->closing >= 0)
        close(self->closing);
    curl_multi_remove_handle(self->multi, self->server);
    curl_easy_cleanup(self->server);
    curl_multi_cleanup(self->multi);
    g_free(self);
}
