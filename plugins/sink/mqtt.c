#include "sink/mqtt.h"

#include <string.h>

static const fv_property properties[] = {
    MQTT_ADDRESS_PROPERTIES,
    FV_TEXT(struct broker, topic, .help = "By default fovea/ and the stream's name"),
    FV_INT(struct broker, qos, .initial = 1, .min = 0, .max = 2,
           .help = "MQTT's quality of service; at 0, the broker confirms nothing"),
    FV_BOOL(struct broker, retain, .help = "Have the broker give new subscribers the last message"),
    MQTT_CLIENT_ID_PROPERTY,
    BROKER_PROPERTIES,
};

static const struct module module = {"mqtt", "libmosquitto"};

fv_status mqtt_check(fv_node *node, const void *state)
{
    const struct broker *self = state;
    if (!*self->host || (strpbrk(self->host, ":/@ ") && !g_hostname_is_ip_address(self->host)))
        return fv_node_reject(node, "host", "give just a name; `port` and `tls` say the rest");
    if (self->topic && strpbrk(self->topic, "+#"))
        return fv_node_reject(node, "topic", "+ and # are only for subscribing");
    return broker_check(node, self, module);
}

fv_status mqtt_connect(fv_node *node, struct broker *self)
{
    const bool tls = broker_uses_tls(self);
    if (!self->port)
        self->port = tls ? 8883 : 1883;
    GPtrArray *addresses = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(addresses, g_uri_join(0, tls ? "mqtts" : "mqtt", NULL, self->host, self->port,
                                          "", NULL, NULL));
    return broker_start(node, self, module, addresses);
}

static fv_status start(fv_node *node, void *state)
{
    struct broker *self = state;
    if (!is_given(self->topic))
        self->topic = self->default_topic =
            g_strdelimit(g_strconcat("fovea/", fv_node_stream(node), NULL), "+#", '_');
    return mqtt_connect(node, self);
}

FV_PLUGIN(.name = "mqtt", .help = "Publish each frame's results to an MQTT broker" MQTT_NOTE,
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct broker),
          .properties = FV_LIST(properties), .check = mqtt_check, .start = start,
          .process = broker_process, .drain = broker_drain, .stop = broker_stop);
