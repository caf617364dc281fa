/* A step that keeps state from frame to frame, has a list property and raises events. */
#include <fovea/plugin.h>

#include <stdio.h>

struct crowd {
    fv_texts objects;
    int32_t at_least, frames;

    bool crowded;
    int32_t frames_otherwise; /* in a row, that said the opposite of `crowded` */
};

static const fv_property properties[] = {
    FV_LABELS(struct crowd, objects, .help = "The labels to count; by default all"),
    FV_INT(struct crowd, at_least, .initial = 5, .min = 1, .max = 10000,
           .help = "How many make a crowd"),
    FV_INT(struct crowd, frames, .initial = 3, .min = 1, .max = 10000,
           .help = "How many frames in a row must agree, so that one missed object is no event"),
};

/* Skipped and failed frames say nothing of the crowd. Core keeps them away by default. */
static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    struct crowd *self = state;
    int32_t count = 0;
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++)
        count += fv_labels_include(self->objects, object->label);

    const bool crowded = count >= self->at_least;
    if (crowded == self->crowded || fv_packet_frame(packet)->discontinuity)
        self->frames_otherwise = 0;
    if (crowded == self->crowded || ++self->frames_otherwise < self->frames)
        return FV_OK;
    self->crowded = crowded;
    self->frames_otherwise = 0;

    char data[32];
    snprintf(data, sizeof data, "{\"count\": %d}", count);
    return fv_packet_add_event(
        packet, FV_OPTIONS(fv_event, .type = crowded ? "gathered" : "dispersed", .data = data));
}

FV_PLUGIN(.name = "crowd", .help = "Raise an event when a crowd gathers, and when it disperses",
          .needs = FV_OBJECTS, .makes = FV_EVENTS, .events = FV_CHOICES("gathered", "dispersed"),
          .state_size = sizeof(struct crowd), .properties = FV_LIST(properties),
          .process = process);
