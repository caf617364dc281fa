#include <fovea/plugin.h>

#include <stdio.h>

struct alternate {
    const char *touch;
};

static const fv_property properties[] = {
    FV_TEXT(struct alternate, touch, .help = "A file to make, behind core's back"),
};

static fv_status check(fv_node *node, const void *state)
{
    if (((const struct alternate *)state)->touch)
        fv_node_set_sink(node);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct alternate *self = state;
    FILE *file = self->touch ? fopen(self->touch, "w") : NULL;
    if (file)
        fclose(file);
    return fv_packet_frame(packet)->index % 2 ? FV_SKIP : FV_OK;
}

FV_PLUGIN(.name = "alternate", .help = "Skip every second frame; with `touch`, be a sink too",
          .flags = FV_TEMPORAL, .state_size = sizeof(struct alternate),
          .properties = FV_LIST(properties), .check = check, .process = process);
