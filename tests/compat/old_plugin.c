/* Built from the frozen headers. It reads and writes each kind of struct that it shares with core,
 * so that a field that has moved shows in its results. */
#include <fovea/plugin.h>

struct probe {
    const char *label;
    fv_points corners;
    double score;
    int32_t packets;
};

static const fv_property properties[] = {
    FV_TEXT(struct probe, label, .required = true),
    FV_POINTS(struct probe, corners, .min_count = 2),
    FV_NUMBER(struct probe, score, .initial = 0.25, .min = 0, .max = 1),
};

static fv_status start(fv_node *node, void *state)
{
    (void)node;
    ((struct probe *)state)->packets = 100;
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct probe *self = state;
    fv_pixels pixels;
    FV_TRY(fv_packet_edit_pixels(packet, FV_GRAY8, &pixels));
    const fv_plane *grey = &pixels.planes[0];
    const fv_point *corners = self->corners.items;

    fv_object *object = fv_packet_add_object(packet, self->label);
    object->class_id = grey->data[(grey->height - 1) * grey->stride + grey->width - 1];
    object->score = (float)self->score;
    object->box = (fv_box){corners[0].x, corners[0].y, corners[1].x, corners[1].y};
    object->track = self->packets++ + fv_packet_frame(packet)->index;
    return fv_packet_add_event(packet,
                               FV_OPTIONS(fv_event, .type = "seen", .name = fv_node_stream(node)));
}

FV_PLUGIN(.name = "old", .help = "Report the last pixel", .needs = FV_IMAGE,
          .makes = FV_OBJECTS | FV_EVENTS, .state_size = sizeof(struct probe),
          .properties = FV_LIST(properties), .start = start, .process = process);
