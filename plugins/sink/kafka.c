#include "sink/broker.h"

#include <string.h>

static const fv_property properties[] = {
    FV_TEXTS(struct broker, brokers, .required = true, .min_count = 1,
             .help = "One or more of the cluster's brokers, each as host:port"),
    FV_TEXT(struct broker, topic, .initial_text = "fovea",
            .help = "Messages have the stream's name as their key, and so stay in order"),
    FV_CHOICE(struct broker, mechanism, .choices = KAFKA_MECHANISMS,
              .help = "How SASL checks the password"),
    BROKER_PROPERTIES,
};

static const struct module module = {"kafka", "librdkafka"};

static fv_status check(fv_node *node, const void *state)
{
    const struct broker *self = state;
    for (size_t i = 0; i < self->brokers.count; i++) {
        if (!*self->brokers.items[i] || strpbrk(self->brokers.items[i], "/@, "))
            return fv_node_reject(node, "brokers", "write them as [host:9092, other:9092]");
    }
    if (!g_regex_match_simple("^[\\w.-]{1,249}\\z", self->topic, G_REGEX_RAW, 0))
        return fv_node_reject(node, "topic", "Kafka takes up to 249 of a-z, A-Z, 0-9, ., _ and -");
    return broker_check(node, self, module);
}

static fv_status start(fv_node *node, void *state)
{
    struct broker *self = state;
    GPtrArray *addresses = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < self->brokers.count; i++)
        g_ptr_array_add(addresses, g_strconcat("kafka://", self->brokers.items[i], NULL));
    return broker_start(node, self, module, addresses);
}

FV_PLUGIN(.name = "kafka", .help = "Send each frame's results to a Kafka topic" KAFKA_NOTE,
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct broker),
          .properties = FV_LIST(properties), .check = check, .start = start,
          .process = broker_process, .drain = broker_drain, .stop = broker_stop);
