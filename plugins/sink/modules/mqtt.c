/* The transport of `mqtt` and `mqtt_state`, over libmosquitto. */
#include "sink/broker.h"
#include "sink/retained.h"

#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <string.h>

enum {
    KEEP_ALIVE_SECONDS = 30,
    POLL_MILLISECONDS = 50,
    UNANSWERED = -1,
    MAX_UNCONFIRMED = 200,
};

struct session {
    const struct broker *settings;
    const struct patience *patience;
    struct mosquitto *client;
    int answer;      /* the broker's, to the request to connect */
    char *complaint; /* the library's first, which says more than its code does */

    /* The batch that is being sent. */
    struct message *const *messages;
    int *ids;
    size_t count, settled;

    /* With retained topics. */
    GHashTable *held; /* what the broker has under each; empty text if that is in doubt */
    size_t unconfirmed;
    bool heard; /* from the broker, in the last turn */
    bool withdrawn;
};

static void on_connect(G_GNUC_UNUSED struct mosquitto *client, void *user, int answer)
{
    ((struct session *)user)->answer = answer;
}

static void on_publish(G_GNUC_UNUSED struct mosquitto *client, void *user, int id)
{
    struct session *session = user;
    session->unconfirmed -= session->unconfirmed > 0;
    for (size_t i = 0; i < session->count; i++) {
        if (session->ids[i] == id && session->messages[i]->state == MESSAGE_WAITING) {
            session->messages[i]->state = MESSAGE_DELIVERED;
            session->settled++;
        }
    }
}

static void doubt(const struct session *session, const char *topic)
{
    g_hash_table_insert(session->held, g_strdup(topic), g_strdup(""));
}

static bool says(const struct mosquitto_message *message, const char *word)
{
    return (size_t)message->payloadlen == strlen(word) &&
           memcmp(message->payload, word, strlen(word)) == 0;
}

static void on_message(G_GNUC_UNUSED struct mosquitto *client, void *user,
                       const struct mosquitto_message *message)
{
    const struct session *session = user;
    const struct retained *retained = session->settings->retained;
    if (g_strcmp0(message->topic, retained->birth_topic) == 0) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, session->held);
        while (says(message, RETAINED_ONLINE) && !message->retain &&
               g_hash_table_iter_next(&each, NULL, NULL))
            g_hash_table_iter_replace(&each, g_strdup(""));
    } else if (strcmp(message->topic, retained->status_topic) == 0) {
        /* The will of an earlier connection, which the broker has only now given up. */
        if (says(message, RETAINED_OFFLINE) && !message->retain)
            doubt(session, message->topic);
    } else if (message->retain && !g_hash_table_contains(session->held, message->topic)) {
        doubt(session, message->topic);
    }
}

static void on_log(G_GNUC_UNUSED struct mosquitto *client, void *user, int level, const char *text)
{
    struct session *session = user;
    if (level == MOSQ_LOG_ERR && !session->complaint)
        session->complaint = g_strdup(text);
}

static fv_status judge(const struct session *session, int result)
{
    if (result == MOSQ_ERR_SUCCESS)
        return FV_OK;
    if (session->answer == CONNACK_REFUSED_BAD_USERNAME_PASSWORD ||
        session->answer == CONNACK_REFUSED_NOT_AUTHORIZED)
        return fv_fail(FV_INVALID, "it refused the user or the password");
    /* OpenSSL has nothing to say where it was the socket that failed. */
    if (result == MOSQ_ERR_TLS && !session->complaint && session->answer == UNANSWERED)
        return fv_fail(FV_FAILED, "%s", g_strerror(ECONNREFUSED));
    g_autofree char *reason =
        g_strdup(session->answer > 0  ? mosquitto_connack_string(session->answer)
                 : session->complaint ? session->complaint
                                      : mosquitto_strerror(result));
    return fv_fail(FV_FAILED, "%s", g_strchomp(g_strdelimit(reason, ".", ' ')));
}

/* mosquitto_loop() uses select(), which fails in a process with a thousand open files. */
static fv_status turn(struct session *session, int milliseconds)
{
    if (session->patience->has_run_out(session->patience->user))
        return FV_END;
    struct mosquitto *client = session->client;
    struct pollfd socket = {.fd = mosquitto_socket(client),
                            .events = POLLIN | (mosquitto_want_write(client) ? POLLOUT : 0)};
    poll(&socket, 1, milliseconds);
    session->heard = socket.revents & POLLIN;
    if (socket.revents & ~POLLOUT)
        FV_TRY(judge(session, mosquitto_loop_read(client, 1)));
    if (socket.revents & POLLOUT)
        FV_TRY(judge(session, mosquitto_loop_write(client, 1)));
    /* Under TLS, an older library takes a connection that failed for one that is still opening. */
    if ((socket.revents & POLLHUP) && session->answer == UNANSWERED)
        return fv_fail(FV_FAILED, "%s", g_strerror(ECONNREFUSED));
    return judge(session, mosquitto_loop_misc(client));
}

/* Otherwise OpenSSL would ask for an encrypted key's passphrase on the terminal. */
static int give_no_passphrase(G_GNUC_UNUSED char *buffer, G_GNUC_UNUSED int size,
                              G_GNUC_UNUSED int writing, G_GNUC_UNUSED void *user)
{
    return 0;
}

static const char *or_null(const char *text)
{
    return is_given(text) ? text : NULL;
}

static fv_status set_up_tls(const struct session *session)
{
    const struct broker *settings = session->settings;
    const char *trusted = or_null(settings->ca_file);
    FV_TRY(
        judge(session, mosquitto_int_option(session->client, MOSQ_OPT_TLS_USE_OS_CERTS, !trusted)));
    /* It takes a client's certificate only together with a file or a folder to trust. */
    return judge(session,
                 mosquitto_tls_set(session->client, trusted, trusted ? NULL : "/etc/ssl/certs",
                                   or_null(settings->cert_file), or_null(settings->key_file),
                                   give_no_passphrase));
}

static void *start_library(G_GNUC_UNUSED void *unused)
{
    mosquitto_lib_init();
    return NULL;
}

static fv_status leave_will(struct session *session)
{
    session->held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    mosquitto_message_callback_set(session->client, on_message);
    return judge(session,
                 mosquitto_will_set(session->client, session->settings->retained->status_topic,
                                    strlen(RETAINED_OFFLINE), RETAINED_OFFLINE, 1, true));
}

/* A broker that refuses these only costs the tidying up. */
static fv_status subscribe(const struct session *session)
{
    const struct retained *retained = session->settings->retained;
    struct mosquitto *client = session->client;
    FV_TRY(judge(session, mosquitto_subscribe(client, NULL, retained->status_topic, 0)));
    if (retained->birth_topic)
        FV_TRY(judge(session, mosquitto_subscribe(client, NULL, retained->birth_topic, 0)));
    for (guint i = 0; i < retained->filters->len; i++)
        FV_TRY(judge(session, mosquitto_subscribe(client, NULL, retained->filters->pdata[i], 0)));
    return FV_OK;
}

static fv_status open_session(const void *state, const struct patience *patience, void **connection)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_library, NULL);
    const struct broker *settings = state;
    struct session *session = *connection = g_new(struct session, 1);
    *session = (struct session){.settings = settings, .patience = patience, .answer = UNANSWERED};
    struct mosquitto *client = mosquitto_new(or_null(settings->client_id), true, session);
    if (!(session->client = client))
        return fv_fail(FV_FAILED, "%s", g_strerror(errno));
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_callback_set(client, on_publish);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    FV_TRY(judge(session, mosquitto_username_pw_set(client, or_null(settings->user),
                                                    or_null(settings->password))));
    if (broker_uses_tls(settings))
        FV_TRY(set_up_tls(session));
    if (settings->retained)
        FV_TRY(leave_will(session));
    FV_TRY(judge(session, mosquitto_connect_async(client, settings->host, settings->port,
                                                  KEEP_ALIVE_SECONDS)));
    while (session->answer != CONNACK_ACCEPTED)
        FV_TRY(turn(session, POLL_MILLISECONDS));
    return settings->retained ? subscribe(session) : FV_OK;
}

static fv_status publish_batch(struct session *session)
{
    const struct broker *settings = session->settings;
    for (size_t i = 0; i < session->count; i++) {
        const struct message *message = session->messages[i];
        FV_TRY(judge(session, mosquitto_publish(session->client, &session->ids[i], settings->topic,
                                                (int)message->size, message->data, settings->qos,
                                                settings->retain)));
    }
    while (session->settled < session->count)
        FV_TRY(turn(session, POLL_MILLISECONDS));
    return FV_OK;
}

/* Pairs of a topic and its payload, which is empty to clear it. The status comes last, so that
 * nobody takes an old value for a current one. */
static GPtrArray *find_changes(struct session *session)
{
    struct retained *retained = session->settings->retained;
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&retained->lock);
    retained->sync_posted = false;
    GHashTableIter each;
    void *topic, *value;
    for (g_hash_table_iter_init(&each, session->held);
         g_hash_table_iter_next(&each, &topic, NULL);) {
        if (g_hash_table_contains(retained->values, topic) ||
            g_str_equal(topic, retained->status_topic))
            continue;
        g_ptr_array_add(changes, g_strdup(topic));
        g_ptr_array_add(changes, g_strdup(""));
    }
    for (g_hash_table_iter_init(&each, retained->values);
         g_hash_table_iter_next(&each, &topic, &value);) {
        if (g_strcmp0(g_hash_table_lookup(session->held, topic), value) == 0)
            continue;
        g_ptr_array_add(changes, g_strdup(topic));
        g_ptr_array_add(changes, g_strdup(value));
    }
    const char *status = g_hash_table_lookup(session->held, retained->status_topic);
    session->withdrawn = retained->withdrawn;
    if (retained->withdrawn || g_strcmp0(status, RETAINED_ONLINE) != 0) {
        g_ptr_array_add(changes, g_strdup(retained->status_topic));
        g_ptr_array_add(changes, g_strdup(retained->withdrawn ? "" : RETAINED_ONLINE));
    }
    return changes;
}

static fv_status send_changes(struct session *session, const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len; i += 2) {
        const char *topic = changes->pdata[i], *value = changes->pdata[i + 1];
        if (*value)
            g_hash_table_insert(session->held, g_strdup(topic), g_strdup(value));
        else
            g_hash_table_remove(session->held, topic);
        session->unconfirmed++;
        FV_TRY(judge(session, mosquitto_publish(session->client, NULL, topic, (int)strlen(value),
                                                value, 1, true)));
        while (session->unconfirmed >= MAX_UNCONFIRMED)
            FV_TRY(turn(session, POLL_MILLISECONDS));
    }
    while (session->unconfirmed > 0)
        FV_TRY(turn(session, POLL_MILLISECONDS));
    return FV_OK;
}

/* The messages only say that something has changed. */
static fv_status sync_retained(struct session *session, struct message *const *messages,
                               size_t count)
{
    do
        FV_TRY(turn(session, 0));
    while (session->heard);
    g_autoptr(GPtrArray) changes = find_changes(session);
    FV_TRY(send_changes(session, changes));
    for (size_t i = 0; i < count; i++)
        messages[i]->state = MESSAGE_DELIVERED;
    return FV_OK;
}

static fv_status publish(void *connection, struct message *const *messages, size_t count)
{
    struct session *session = connection;
    if (session->settings->retained)
        return sync_retained(session, messages, count);
    FV_TRY(turn(session, 0));
    g_autofree int *ids = g_new0(int, count);
    session->messages = messages;
    session->ids = ids;
    session->count = count;
    const fv_status status = publish_batch(session);
    session->count = session->settled = 0;
    /* Hanging up is a broker's only way to refuse a message. */
    return status == FV_FAILED ? FV_BAD_DATA : status;
}

static void close_session(void *connection)
{
    g_autofree struct session *session = connection;
    /* A goodbye would cancel the will. */
    const bool leaves_status = session->held && (!session->withdrawn || session->unconfirmed > 0);
    if (session->answer == CONNACK_ACCEPTED && !leaves_status)
        mosquitto_disconnect(session->client);
    mosquitto_destroy(session->client);
    g_clear_pointer(&session->held, g_hash_table_unref);
    g_free(session->complaint);
}

MODULE_TABLE(struct transport) = {open_session, publish, .disconnect = close_session};
