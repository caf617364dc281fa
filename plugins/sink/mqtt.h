/* What `mqtt` and `mqtt_state` share. */
#ifndef FOVEA_SINK_MQTT_H
#define FOVEA_SINK_MQTT_H

#include "sink/broker.h"

#define MQTT_ADDRESS_PROPERTIES                                                                    \
    FV_TEXT(struct broker, host, .required = true, .help = "The broker's name or IP address"),     \
        FV_INT(struct broker, port, .min = 1, .max = 65535,                                        \
               .help = "By default 1883, or 8883 with TLS")

#define MQTT_CLIENT_ID_PROPERTY                                                                    \
    FV_TEXT(struct broker, client_id, .help = "Unique on the broker; by default it chooses one")

FV_MUST_CHECK fv_status mqtt_check(fv_node *node, const void *state);
FV_MUST_CHECK fv_status mqtt_connect(fv_node *node, struct broker *self);

#endif
