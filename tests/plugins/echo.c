#include <fovea/plugin.h>

#include <stdio.h>

struct echo {
    bool flag;
    int32_t count;
    double number, time;
    const char *text, *secret, *path;
    fv_numbers numbers;
    fv_points points;
    fv_texts texts;
    fv_map map;
};

static const fv_property properties[] = {
    FV_BOOL(struct echo, flag),
    FV_INT(struct echo, count, .initial = 7, .min = 0, .max = 100),
    FV_NUMBER(struct echo, number),
    FV_DURATION(struct echo, time),
    FV_TEXT(struct echo, text, .initial_text = "default"),
    FV_SECRET(struct echo, secret),
    FV_INPUT_PATH(struct echo, path),
    FV_NUMBERS(struct echo, numbers, .initial_text = "[1, 2]", .max_count = 4),
    FV_POINTS(struct echo, points),
    FV_TEXTS(struct echo, texts),
    FV_MAP(struct echo, map),
};

#define ECHO(property, ...)                                                                        \
    do {                                                                                           \
        char value[512];                                                                           \
        snprintf(value, sizeof value, __VA_ARGS__);                                                \
        FV_TRY(                                                                                    \
            fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = (property), .name = value))); \
    } while (0)

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct echo *self = state;
    if (self->secret)
        fv_node_log(node, FV_LOG_WARNING, "the secret is %s", self->secret);
    ECHO("flag", "%d", self->flag);
    ECHO("count", "%d", self->count);
    ECHO("number", "%g", self->number);
    ECHO("time", "%g", self->time);
    ECHO("text", "%s", self->text);
    if (self->path)
        ECHO("path", "%s", self->path);
    for (size_t i = 0; i < self->numbers.count; i++)
        ECHO("numbers", "%g", self->numbers.items[i]);
    for (size_t i = 0; i < self->points.count; i++)
        ECHO("points", "%g %g", self->points.items[i].x, self->points.items[i].y);
    for (size_t i = 0; i < self->texts.count; i++)
        ECHO("texts", "%s", self->texts.items[i]);
    for (size_t i = 0; i < self->map.count; i++)
        ECHO("map", "%s is %s", self->map.keys[i], self->map.values[i]);
    return FV_OK;
}

FV_PLUGIN(.name = "echo", .help = "Give each of its properties back as an event",
          .makes = FV_EVENTS, .state_size = sizeof(struct echo), .properties = FV_LIST(properties),
          .process = process);
