/* What `mqtt` and `kafka` share: results go out as JSON messages, through a publisher.
 * `mqtt_state` shares the connection's part. */
#ifndef FOVEA_SINK_BROKER_H
#define FOVEA_SINK_BROKER_H

#include "sink/module.h"
#include "sink/publisher.h"

#include <glib.h>

/* The state of both steps, and the settings that their transports get. */
struct broker {
    const char *topic, *user, *password;
    bool tls;
    const char *ca_file, *cert_file, *key_file;
    bool only_events;
    int32_t buffer;

    /* MQTT's */
    const char *host, *client_id;
    int32_t port, qos;
    bool retain;
    struct retained *retained; /* if given, it is sent in place of the messages */

    /* Kafka's */
    fv_texts brokers;
    int32_t mechanism;

    const char *stream;
    char *default_topic;
    GPtrArray *addresses;
    struct publisher *publisher;
    bool has_recalled;
};

#define KAFKA_MECHANISMS FV_CHOICES("plain", "scram-sha-256", "scram-sha-512")

#define BROKER_LOGIN_PROPERTIES                                                                    \
    FV_TEXT(struct broker, user, .help = "The name to log in with"),                               \
        FV_SECRET(struct broker, password, .help = "That user's password"),                        \
        FV_BOOL(struct broker, tls, .help = "Encrypt, and verify the broker's certificate"),       \
        FV_INPUT_PATH(struct broker, ca_file,                                                      \
                      .help = "PEM certificates to trust instead of the system's; turns TLS on"),  \
        FV_INPUT_PATH(struct broker, cert_file,                                                    \
                      .help = "A PEM certificate to show to the broker; turns TLS on"),            \
        FV_INPUT_PATH(struct broker, key_file, .help = "That certificate's PEM key")

#define BROKER_PROPERTIES                                                                          \
    FV_BOOL(struct broker, only_events, .help = "Send only the results that have events"),         \
        BROKER_LOGIN_PROPERTIES,                                                                   \
        FV_INT(struct broker, buffer, .initial = 10000, .min = 1, .max = 1000000,                  \
               .help = "How many messages wait for a broker that is away; older ones are dropped")

static inline bool broker_uses_tls(const struct broker *self)
{
    return self->tls || is_given(self->ca_file) || is_given(self->cert_file);
}

FV_MUST_CHECK fv_status broker_check(fv_node *node, const struct broker *self,
                                     struct module module);

/* For a `start` that connects only later. */
FV_MUST_CHECK fv_status broker_check_files(const struct broker *self);

/* Consumes `addresses`, a list of text that frees its items. */
FV_MUST_CHECK fv_status broker_start(fv_node *node, struct broker *self, struct module module,
                                     GPtrArray *addresses);

fv_status broker_process(fv_node *node, void *state, fv_packet *packet);
fv_status broker_drain(fv_node *node, void *state);
void broker_stop(fv_node *node, void *state);

#endif
