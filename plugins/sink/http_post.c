#include "sink/http_post.h"

#include "common/clock.h"

#include <curl/curl.h>
#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    POLL_MILLISECONDS = 50,
    HTTP_BAD_REQUEST = 400,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_UNPROCESSABLE_CONTENT = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVICE_UNAVAILABLE = 503,
};

/* In seconds. */
static const double shortest_delay = 0.5, longest_delay = 30, longest_retry_after = 3600;

/* It lasts until a request fails. */
struct session {
    const struct http_post_settings *settings;
    const struct patience *patience;
    CURLM *multi;
    CURL *easy;
    long status;  /* of the last request; 0 if it had no answer */
    bool reached; /* it got as far as the server */
    bool has_delivered;
};

static size_t ignore_reply(G_GNUC_UNUSED char *bytes, size_t size, size_t count,
                           G_GNUC_UNUSED void *user)
{
    return size * count;
}

/* Redirects are not followed: they would carry the headers and the picture to another host. */
static fv_status open_session(const void *state, const struct patience *patience, void **connection)
{
    const struct http_post_settings *settings = state;
    struct session *session = *connection = g_new(struct session, 1);
    *session = (struct session){settings, patience, curl_multi_init(), .easy = curl_easy_init()};
    CURL *easy = session->easy;
    if (!session->multi || !easy)
        return fv_fail(FV_FAILED, "libcurl could not start");
    g_autofree char *agent = g_strconcat("Fovea/", fv_version(), NULL);
    curl_easy_setopt(easy, CURLOPT_URL, settings->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, agent);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, ignore_reply);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, settings->tls.verify ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, settings->tls.verify ? 2L : 0L);
    if (is_given(settings->tls.ca_file)) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->tls.ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    return FV_OK;
}

static struct curl_slist *list_headers(fv_map given, const char *id)
{
    /* The draft of Idempotency-Key wants a quoted string. */
    g_autofree char *key = g_strdup_printf("Idempotency-Key: \"%s\"", id);
    struct curl_slist *list = curl_slist_append(curl_slist_append(NULL, key), "Expect:");
    bool typed = false;
    for (size_t i = 0; i < given.count; i++) {
        g_autofree char *line = g_strconcat(given.keys[i], ": ", given.values[i], NULL);
        list = curl_slist_append(list, line);
        typed |= g_ascii_strcasecmp(given.keys[i], "Content-Type") == 0;
    }
    return typed ? list : curl_slist_append(list, "Content-Type: application/json");
}

static fv_status perform(const struct session *session)
{
    int running = 1, left;
    CURLMcode driven;
    while (!(driven = curl_multi_perform(session->multi, &running)) && running) {
        if (session->patience->has_run_out(session->patience->user))
            return FV_END;
        curl_multi_poll(session->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    const CURLMsg *done = curl_multi_info_read(session->multi, &left);
    if (!done)
        return fv_fail(FV_FAILED, "%s", curl_multi_strerror(driven));
    const CURLcode result = done->data.result;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return fv_fail(FV_FAILED, "its certificate was refused; " TLS_ADVICE);
    return result ? fv_fail(FV_FAILED, "%s", curl_easy_strerror(result)) : FV_OK;
}

/* FV_OK if there was any answer. */
static fv_status post(struct session *session, const json_t *json)
{
    g_autofree char *body = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
    struct curl_slist *headers =
        list_headers(session->settings->headers, json_string_value(json_object_get(json, "id")));
    curl_easy_setopt(session->easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(session->easy, CURLOPT_POSTFIELDS, body);
    curl_multi_add_handle(session->multi, session->easy);
    const fv_status status = perform(session);
    long sent = 0;
    curl_easy_getinfo(session->easy, CURLINFO_REQUEST_SIZE, &sent);
    curl_easy_getinfo(session->easy, CURLINFO_RESPONSE_CODE, &session->status);
    curl_multi_remove_handle(session->multi, session->easy);
    curl_slist_free_all(headers);
    session->reached = sent > 0;
    /* A server may answer and hang up before it has read all of the body. */
    return session->status >= 200 ? FV_OK : status;
}

static json_t *read_message(const struct message *message)
{
    json_t *json = message->path ? json_load_file(message->path, 0, NULL)
                                 : json_loadb(message->data, message->size, 0, NULL);
    const char *id = json_string_value(json_object_get(json, "id"));
    if (id && g_uuid_string_is_valid(id))
        return json;
    json_decref(json);
    return NULL;
}

static fv_status reject(const struct session *session, struct message *message, const char *why)
{
    fv_node_log(session->settings->node, FV_LOG_WARNING, "an event is dropped: %s", why);
    message->state = MESSAGE_REJECTED;
    return FV_OK;
}

/* An answer such as 500 or 403 may mean that the server is broken, or that it can't take this one
 * message. Only another message can tell which, so after a while the others go first. */
static fv_status handle_failure(const struct session *session, struct message *message,
                                fv_status status)
{
    if (!session->reached || session->status == HTTP_TOO_MANY_REQUESTS ||
        session->status == HTTP_SERVICE_UNAVAILABLE) {
        message->refused_at = 0;
        return status;
    }
    if (message->refused_at == 0)
        message->refused_at = clock_now();
    if (clock_now() - message->refused_at < session->settings->skip_after)
        return status;
    if (message->suspicions && session->has_delivered)
        return reject(session, message, "the server keeps failing on it, and takes others");
    message->suspicions = 1;
    message->state = MESSAGE_POSTPONED;
    return status;
}

static fv_status send_one(void *connection, struct message *const *messages, size_t count)
{
    struct session *session = connection;
    if (count == 0)
        return FV_OK;
    struct message *message = messages[0];
    json_auto_t *json = read_message(message);
    if (!json)
        return reject(session, message, "its file in the queue is damaged or gone");
    fv_status status = post(session, json);
    if (session->status == HTTP_CONTENT_TOO_LARGE && json_object_del(json, "snapshot") == 0) {
        fv_node_log(session->settings->node, FV_LOG_WARNING,
                    "the server answered 413, so an event goes without its snapshot; lower "
                    "`snapshot_size`");
        status = post(session, json);
    }
    if (status != FV_OK)
        return handle_failure(session, message, status);
    if (session->status / 100 == 2) {
        message->state = MESSAGE_DELIVERED;
        session->has_delivered = true;
        return FV_OK;
    }
    g_autofree char *why =
        g_strdup_printf("the server answered %ld%s", session->status,
                        session->status / 100 == 3 ? ", a redirect; give the final `url`" : "");
    if (session->status == HTTP_BAD_REQUEST || session->status == HTTP_CONTENT_TOO_LARGE ||
        session->status == HTTP_UNPROCESSABLE_CONTENT)
        return reject(session, message, why);
    return handle_failure(session, message, fv_fail(FV_FAILED, "%s", why));
}

/* With jitter, so that the cameras of a site do not all come back at once. */
static double retry_delay(void *connection, int32_t failures)
{
    const struct session *session = connection;
    curl_off_t asked = 0;
    curl_easy_getinfo(session->easy, CURLINFO_RETRY_AFTER, &asked);
    const double delay = fmin(ldexp(shortest_delay, failures - 1), longest_delay);
    return fmax(delay * g_random_double_range(0.5, 1), fmin((double)asked, longest_retry_after));
}

static void close_session(void *connection)
{
    g_autofree struct session *session = connection;
    curl_easy_cleanup(session->easy);
    curl_multi_cleanup(session->multi);
}

const struct transport http_post_transport = {open_session, send_one, close_session, retry_delay};
