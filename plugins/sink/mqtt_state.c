#include "common/path.h"
#include "sink/home_assistant.h"
#include "sink/mqtt.h"
#include "sink/retained.h"

#include <fovea-private/state.h>
#include <fovea/notify.h>

#include <jansson.h>
#include <string.h>

enum {
    MAX_WAKE_UPS = 1000,
};

struct mqtt_state {
    struct broker broker; /* first, for its properties */
    bool discovery;
    const char *discovery_prefix;

    struct retained retained;
    char *camera_topic;
    struct device device;
    const fv_event *const *declared; /* that the topics were made for */
    json_t *totals;                  /* of the lines, by topic */
};

/* A topic is TOPIC/FOLDER/NAME/LEAF. */
static const struct kind {
    const char *type, *folder;
    const char *part;  /* the key in the event's data that gives the leaf; else that is `value` */
    const char *value; /* the key that gives the payload; else it is a running total */
    enum entity_kind entity;
} kinds[] = {
    {"cross", "lines", "direction", NULL, ENTITY_TOTAL},
    {"occupancy", "zones", NULL, "count", ENTITY_NUMBER},
    {"occupancy", "zones", NULL, "free", ENTITY_NUMBER},
    {"bay", "bays", "bay", "occupied", ENTITY_OCCUPIED},
};

static const fv_property properties[] = {
    MQTT_ADDRESS_PROPERTIES,
    FV_TEXT(struct broker, topic,
            .help = "What its topics begin with, which no other stream may share; by default "
                    "fovea/ and the stream's name"),
    FV_BOOL(struct mqtt_state, discovery, .initial = true,
            .help = "Announce the lines, zones and bays to Home Assistant"),
    FV_TEXT(struct mqtt_state, discovery_prefix, .initial_text = "homeassistant",
            .help = "As it is set in Home Assistant"),
    MQTT_CLIENT_ID_PROPERTY,
    BROKER_LOGIN_PROPERTIES,
};

static fv_status check_topic(fv_node *node, const char *property, const char *topic)
{
    if (!g_utf8_validate(topic, -1, NULL) ||
        !g_regex_match_simple("^(?!\\$)[^+#\\p{Cc}\\p{Cn}]{1,1000}(?<!/)\\z", topic, 0, 0))
        return fv_node_reject(node, property,
                              "a topic has no + or # or control character, no $ at its start and "
                              "no / at its end");
    return refuse_fields(node, property, topic);
}

static fv_status check(fv_node *node, const void *state)
{
    const struct mqtt_state *self = state;
    if (fv_node_has(node, "when"))
        return fv_node_reject(node, "when", "it has to see every event; leave `when` out");
    if (is_given(self->broker.topic))
        FV_TRY(check_topic(node, "topic", self->broker.topic));
    FV_TRY(check_topic(node, "discovery_prefix", self->discovery_prefix));
    return mqtt_check(node, state);
}

/* One level of a topic, whatever the name; and no two names give the same. */
static char *escape(const char *name)
{
    return g_uri_escape_string(name, NULL, FALSE);
}

static GHashTable *new_values(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static fv_status start(fv_node *node, void *state)
{
    struct mqtt_state *self = state;
    struct broker *broker = &self->broker;
    g_autofree char *stream = escape(fv_node_stream(node));
    if (!is_given(broker->topic))
        broker->topic = broker->default_topic = g_strconcat("fovea/", stream, NULL);
    broker->retained = &self->retained;
    broker->buffer = MAX_WAKE_UPS;
    self->retained = (struct retained){
        .status_topic = g_strconcat(broker->topic, "/status", NULL),
        .birth_topic =
            self->discovery ? g_strconcat(self->discovery_prefix, "/status", NULL) : NULL,
        .filters = g_ptr_array_new_with_free_func(g_free),
        .values = new_values()};
    self->camera_topic = g_strconcat(broker->topic, "/camera", NULL);
    self->device = (struct device){self->discovery_prefix, fv_node_stream(node),
                                   self->retained.status_topic, self->camera_topic};
    for (const char *const *folder = FV_CHOICES("lines", "zones", "bays"); *folder; folder++)
        g_ptr_array_add(self->retained.filters,
                        g_strdup_printf("%s/%s/+/+", broker->topic, *folder));
    g_ptr_array_add(self->retained.filters, home_assistant_filter(&self->device));
    fv_node_ask_for_values(node);
    return broker_check_files(broker);
}

/* NULL if the event has nothing for this kind of topic. */
static const char *leaf_of(const struct kind *kind, const fv_event *event, const json_t *data)
{
    if (strcmp(kind->type, event->type) != 0 || !event->name)
        return NULL;
    if (kind->part)
        return json_string_value(json_object_get(data, kind->part));
    return strcmp(kind->value, "count") == 0 || json_object_get(data, kind->value) ? kind->value
                                                                                   : NULL;
}

static char *topic_of(const struct mqtt_state *self, const struct kind *kind, const char *name,
                      const char *leaf)
{
    g_autofree char *own = escape(name);
    g_autofree char *last = escape(leaf);
    return g_strjoin("/", self->broker.topic, kind->folder, own, last, NULL);
}

static char *payload_of(const json_t *value)
{
    return json_dumps(value ? value : json_null(), JSON_ENCODE_ANY | JSON_COMPACT);
}

/* With the value that it had before an edit, or in the last run. */
static void add_topics(const struct mqtt_state *self, const fv_event *event, GHashTable *values,
                       json_t *totals)
{
    json_auto_t *data = json_loads(event->data, 0, NULL);
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        const char *leaf = leaf_of(kind, event, data);
        if (!leaf)
            continue;
        char *topic = topic_of(self, kind, event->name, leaf);
        if (!kind->value)
            json_object_set_new(
                totals, topic,
                json_integer(json_integer_value(json_object_get(self->totals, topic))));
        g_autofree char *name = g_strconcat(event->name, " ", leaf, NULL);
        if (self->discovery)
            home_assistant_describe(&self->device, kind->entity, name, topic, values);
        const char *earlier = g_hash_table_lookup(self->retained.values, topic);
        g_hash_table_insert(values, topic,
                            earlier ? g_strdup(earlier)
                                    : payload_of(json_object_get(totals, topic)));
    }
}

/* Under the lock, as are the next two. */
static void make_topics(struct mqtt_state *self)
{
    GHashTable *values = new_values();
    json_t *totals = json_object();
    for (const fv_event *const *event = self->declared; *event; event++)
        add_topics(self, *event, values, totals);
    const char *camera = g_hash_table_lookup(self->retained.values, self->camera_topic);
    g_hash_table_insert(values, g_strdup(self->camera_topic),
                        g_strdup(camera ? camera : RETAINED_OFFLINE));
    if (self->discovery)
        home_assistant_describe(&self->device, ENTITY_CAMERA, "Camera", self->camera_topic, values);
    g_hash_table_unref(self->retained.values);
    self->retained.values = values;
    json_decref(self->totals);
    self->totals = totals;
}

/* Whether that is news. Events that no step has declared have no topic. */
static bool set_value(struct mqtt_state *self, const char *topic, const char *payload)
{
    const char *earlier = g_hash_table_lookup(self->retained.values, topic);
    if (!earlier || strcmp(earlier, payload) == 0)
        return false;
    g_hash_table_insert(self->retained.values, g_strdup(topic), g_strdup(payload));
    return true;
}

static bool apply(struct mqtt_state *self, const fv_event *event, bool *counted)
{
    if (strcmp(event->type, "offline") == 0)
        return set_value(self, self->camera_topic, RETAINED_OFFLINE);
    bool changed = false;
    json_auto_t *data = json_loads(event->data, 0, NULL);
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        const char *leaf = leaf_of(kind, event, data);
        if (!leaf)
            continue;
        g_autofree char *topic = topic_of(self, kind, event->name, leaf);
        json_t *total = json_object_get(self->totals, topic);
        *counted |= json_integer_set(total, json_integer_value(total) + 1) == 0;
        g_autofree char *payload = payload_of(total ? total : json_object_get(data, kind->value));
        changed |= set_value(self, topic, payload);
    }
    return changed;
}

/* Whether the transport has to be woken. */
static bool update(fv_node *node, struct mqtt_state *self, const fv_packet *packet, bool *counted)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->retained.lock);
    bool changed = self->declared != fv_node_declared_events(node);
    self->declared = fv_node_declared_events(node);
    if (changed)
        make_topics(self);
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++)
        changed |= apply(self, event, counted);
    if (fv_packet_frame(packet)->index >= 0)
        changed |= set_value(self, self->camera_topic, RETAINED_ONLINE);
    const bool wakes = changed && !self->retained.sync_posted;
    self->retained.sync_posted |= changed;
    return wakes;
}

/* It connects only once it has the last run's totals: a 0 before them would be taken for a reset,
 * and all would be counted again. */
static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct mqtt_state *self = state;
    if (!self->declared) {
        /* The totals are the topics', and go on if the camera gets another address. */
        fv_node_set_state_key(node, self->broker.topic);
        g_autofree char *saved = fv_node_load_state(node);
        self->totals = json_loads(saved, 0, NULL);
    }
    bool counted = false;
    const bool wakes = update(node, self, packet, &counted);
    if (counted) {
        g_autofree char *line = json_dumps(self->totals, JSON_COMPACT);
        fv_node_save_state(node, NULL, line);
    }
    if (!self->broker.publisher)
        FV_TRY(mqtt_connect(node, &self->broker));
    if (wakes)
        publisher_post(self->broker.publisher, (struct message){0}, false);
    return FV_OK;
}

static void withdraw(struct mqtt_state *self)
{
    g_mutex_lock(&self->retained.lock);
    g_hash_table_remove_all(self->retained.values);
    self->retained.withdrawn = true;
    g_mutex_unlock(&self->retained.lock);
    publisher_post(self->broker.publisher, (struct message){0}, false);
}

static fv_status drain(fv_node *node, void *state)
{
    struct mqtt_state *self = state;
    if (!self->broker.publisher)
        return FV_OK;
    if (fv_node_is_removed(node))
        withdraw(self);
    return publisher_finish(self->broker.publisher, NULL);
}

static void stop(fv_node *node, void *state)
{
    struct mqtt_state *self = state;
    broker_stop(node, state);
    g_free(self->retained.status_topic);
    g_free(self->retained.birth_topic);
    g_ptr_array_unref(self->retained.filters);
    g_hash_table_unref(self->retained.values);
    g_mutex_clear(&self->retained.lock);
    g_free(self->camera_topic);
    json_decref(self->totals);
}

FV_PLUGIN(.name = "mqtt_state",
          .help = "Keep the counts of lines, zones and bays in retained MQTT topics, and announce "
                  "them to Home Assistant" MQTT_NOTE,
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct mqtt_state), .properties = FV_LIST(properties),
          .main_property = "host", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop);
