#include <fovea/plugin.h>

#include <string.h>

struct counter {
    int32_t frames;
    double period;
    bool live;
    int32_t sent;
};

static const fv_property properties[] = {
    FV_INT(struct counter, frames, .initial = 20),
    FV_DURATION(struct counter, period),
    FV_BOOL(struct counter, live),
};

static fv_status start(fv_node *node, void *state)
{
    if (((struct counter *)state)->live)
        fv_node_set_live(node);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct counter *self = state;
    if (self->sent == self->frames)
        return FV_END;
    FV_TRY(fv_node_wait(node, self->period));
    fv_image *image;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&(fv_image_info){.format = FV_GRAY8, .width = 64, .height = 48}, &image,
                        &pixels));
    memset(pixels.planes[0].data, self->sent, pixels.planes[0].stride * 48);
    fv_packet_set_source_image(packet, image);
    fv_packet_set_time(packet, self->sent++ / 10.0, 0.1);
    return FV_OK;
}

FV_PLUGIN(.name = "counter", .help = "Make grey frames whose level is their number",
          .makes = FV_IMAGE, .flags = FV_SOURCE, .state_size = sizeof(struct counter),
          .properties = FV_LIST(properties), .start = start, .process = process);
