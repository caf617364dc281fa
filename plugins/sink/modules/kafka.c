/* The transport of `kafka`, over librdkafka. Its own queue holds only the batch that is being sent.
 */
#include "sink/broker.h"

#include <librdkafka/rdkafka.h>
#include <string.h>

enum {
    POLL_MILLISECONDS = 50,
    SCRAM_FIXED_IN = 0x020601ff, /* before, it sent its nonce twice, which Kafka 4 refuses */
};

struct session {
    const struct broker *settings;
    const struct patience *patience;
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    size_t unsettled;
    fv_status failure;
    char *complaint; /* the first, since "all brokers are down" does not say why */
};

static void on_log(G_GNUC_UNUSED const rd_kafka_t *producer, G_GNUC_UNUSED int level,
                   G_GNUC_UNUSED const char *facility, const char *text)
{
    fv_log(FV_LOG_DEBUG, "librdkafka: %s", text);
}

static void on_error(G_GNUC_UNUSED rd_kafka_t *producer, int error, const char *reason, void *user)
{
    struct session *session = user;
    /* Less the timing at its end, so that one cause is told once. */
    const char *timing = strstr(reason, " (after ");
    if (!session->complaint)
        session->complaint = timing ? g_strndup(reason, timing - reason) : g_strdup(reason);
    if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        session->failure = FV_INVALID;
    else if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && session->failure == FV_OK)
        session->failure = FV_FAILED;
}

static void reject(const struct session *session, struct message *message,
                   rd_kafka_resp_err_t error)
{
    message->state = MESSAGE_REJECTED;
    fv_log_once(FV_LOG_WARNING, "stream '%s': Kafka rejects messages for topic '%s': %s",
                session->settings->stream, session->settings->topic, rd_kafka_err2str(error));
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *producer, const rd_kafka_message_t *report,
                        void *user)
{
    struct session *session = user;
    struct message *message = report->_private;
    session->unsettled--;
    if (report->err)
        reject(session, message, report->err);
    else
        message->state = MESSAGE_DELIVERED;
}

static fv_status turn(const struct session *session, int milliseconds)
{
    if (session->patience->has_run_out(session->patience->user))
        return FV_END;
    rd_kafka_poll(session->producer, milliseconds);
    if (session->failure == FV_INVALID && rd_kafka_version() < SCRAM_FIXED_IN &&
        g_str_has_prefix(KAFKA_MECHANISMS[session->settings->mechanism], "scram"))
        return fv_fail(
            FV_INVALID,
            "Kafka 4 refuses any password by SCRAM from librdkafka before 2.6.1, and this "
            "is %s; upgrade it, or use `mechanism: plain` with `tls` (%s)",
            rd_kafka_version_str(), session->complaint);
    return session->failure == FV_OK ? FV_OK : fv_fail(session->failure, "%s", session->complaint);
}

static fv_status configure(const struct broker *settings, rd_kafka_conf_t *configuration)
{
    g_autoptr(GString) brokers = g_string_new(NULL);
    for (size_t i = 0; i < settings->brokers.count; i++)
        g_string_append_printf(brokers, "%s%s", i ? "," : "", settings->brokers.items[i]);
    const bool sasl = is_given(settings->user), tls = broker_uses_tls(settings);
    g_autofree char *mechanism = g_ascii_strup(KAFKA_MECHANISMS[settings->mechanism], -1);
    const char *const rows[][2] = {
        {"bootstrap.servers", brokers->str},
        {"client.id", "fovea"},
        {"max.in.flight.requests.per.connection", "1"}, /* so that a retry keeps the order */
        {"partitioner", "murmur2_random"},              /* as Kafka's own clients */
        {"socket.nagle.disable", "true"},
        {"security.protocol",
         sasl ? (tls ? "sasl_ssl" : "sasl_plaintext") : (tls ? "ssl" : "plaintext")},
        {"sasl.mechanisms", sasl ? mechanism : NULL},
        {"sasl.username", settings->user},
        {"sasl.password", settings->password},
        {"ssl.endpoint.identification.algorithm", tls ? "https" : NULL},
        {"ssl.ca.location", settings->ca_file},
        {"ssl.certificate.location", settings->cert_file},
        {"ssl.key.location", settings->key_file},
    };
    char why[512];
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (is_given(rows[i][1]) && rd_kafka_conf_set(configuration, rows[i][0], rows[i][1], why,
                                                      sizeof why) != RD_KAFKA_CONF_OK)
            return fv_fail(FV_FAILED, "%s", why);
    }
    return FV_OK;
}

static fv_status make_producer(struct session *session)
{
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(configuration, session);
    rd_kafka_conf_set_log_cb(configuration, on_log);
    rd_kafka_conf_set_error_cb(configuration, on_error);
    rd_kafka_conf_set_dr_msg_cb(configuration, on_delivery);
    char why[512];
    fv_status status = configure(session->settings, configuration);
    if (status == FV_OK &&
        !(session->producer = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, why, sizeof why)))
        status = fv_fail(FV_FAILED, "%s", why);
    if (status != FV_OK)
        rd_kafka_conf_destroy(configuration);
    return status;
}

static fv_status reach_cluster(struct session *session)
{
    FV_TRY(make_producer(session));
    if (!(session->topic = rd_kafka_topic_new(session->producer, session->settings->topic, NULL)))
        return fv_fail(FV_FAILED, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    /* Knowing the cluster's id shows that a broker has answered. */
    char *cluster;
    while (!(cluster = rd_kafka_clusterid(session->producer, POLL_MILLISECONDS)))
        FV_TRY(turn(session, 0));
    rd_kafka_mem_free(session->producer, cluster);
    return FV_OK;
}

/* It polls no more, so no report reaches a message that the publisher has taken back. */
static void leave_cluster(struct session *session)
{
    g_clear_pointer(&session->topic, rd_kafka_topic_destroy);
    g_clear_pointer(&session->producer, rd_kafka_destroy);
    g_clear_pointer(&session->complaint, g_free);
    session->failure = FV_OK;
}

static fv_status open_session(const void *state, const struct patience *patience, void **connection)
{
    struct session *session = *connection = g_new(struct session, 1);
    *session = (struct session){.settings = state, .patience = patience};
    return reach_cluster(session);
}

static fv_status produce(void *connection, struct message *const *messages, size_t count)
{
    struct session *session = connection;
    /* Brokers close idle connections, so that is a failure only if there is no getting back. */
    rd_kafka_poll(session->producer, 0);
    if (session->failure != FV_OK) {
        leave_cluster(session);
        FV_TRY(reach_cluster(session));
    }
    g_clear_pointer(&session->complaint, g_free);

    const char *key = session->settings->stream;
    for (size_t i = 0; i < count; i++) {
        if (rd_kafka_produce(session->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                             messages[i]->data, messages[i]->size, key, strlen(key),
                             messages[i]) == 0)
            session->unsettled++;
        else
            reject(session, messages[i], rd_kafka_last_error());
    }
    while (session->unsettled > 0)
        FV_TRY(turn(session, POLL_MILLISECONDS));
    return FV_OK;
}

static void close_session(void *connection)
{
    leave_cluster(connection);
    g_free(connection);
}

MODULE_TABLE(struct transport) = {open_session, produce, .disconnect = close_session};
