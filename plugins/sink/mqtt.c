#include "sink/broker.h"

#include <string.h>

static const fv_property properties[] = {
    FV_TEXT(struct broker, host, .required = true, .help = "The broker's name or IP address"),
    FV_INT(struct broker, port, .min = 1, .max = 65535,
           .help = "By default 1883, or 8883 with TLS"),
    FV_TEXT(struct broker, topic, .help = "By default fovea/ and the stream's name"),
    FV_INT(struct broker, qos, .initial = 1, .min = 0, .max = 2,
           .help = "MQTT's quality of service; at 0, the broker confirms nothing"),
    FV_BOOL(struct broker, retain, .help = "Have the broker give new subscribers the last message"),
    FV_TEXT(struct broker, client_id, .help = "Unique on the broker; by default it chooses one"),
    BROKER_PROPERTIES,
};

static const struct module module = {"mqtt", "libmosquitto"};

static fv_status check(fv_node *node, const void *state)
{
    const struct broker *self = state;
    if (!*self->host || (strpbrk(self->host, ":/@ ") && !g_hostname_is_ip_address(self->host)))
        return fv_node_reject(node, "host", "give just a name; `port` and `tls` say the rest");
    if (self->topic && strpbrk(self->topic, "+#"))
        return fv_node_reject(node, "topic", "+ and # are only for subscribing");
    return broker_check(node, self, module);
}

static fv_status start(fv_node *node, void *state)
{
    struct broker *self = state;
    const bool tls = broker_uses_tls(self);
    if (!self->port)
        self->port = tls ? 8883 : 1883;
    if (!is_given(self->topic))
        self->topic = self->default_topic =
            g_strdelimit(g_strconcat("fovea/", fv_node_stream(node), NULL), "+#", '_');
    GPtrArray *addresses = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(addresses, g_uri_join(0, tls ? "mqtts" : "mqtt", NULL, self->host, self->port,
                                          "", NULL, NULL));
    return broker_start(node, self, module, addresses);
}

FV_PLUGIN(.name = "mqtt", .help = "Publish each frame's results to an MQTT broker" MQTT_NOTE,
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct broker),
          .properties = FV_LIST(properties), .check = check, .start = start,
          .process = broker_process, .drain = broker_drain, .stop = broker_stop);
