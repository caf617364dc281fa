#include <fovea/plugin.h>

#define SCORE 0.25f

struct faint {
    double min_score;
};

static const fv_property properties[] = {
    FV_NUMBER(struct faint, min_score, .initial = 0.5, .help = "Keep only what scores more"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    if (SCORE <= ((struct faint *)state)->min_score)
        return FV_OK;
    fv_object *object = fv_packet_add_object(packet, "red");
    object->box = (fv_box){8, 8, 56, 40};
    object->score = SCORE;
    return FV_OK;
}

FV_PLUGIN(.name = "faint", .help = "Find one weak object, as a user's reader of tensors would",
          .needs = FV_TENSORS | FV_DECODABLE, .makes = FV_OBJECTS, .flags = FV_STATELESS,
          .state_size = sizeof(struct faint), .properties = FV_LIST(properties),
          .process = process);
