#include <fovea/plugin.h>

enum {
    ACROSS = 8,
};

struct regions {
    fv_model *model;
    fv_points corners;
};

static const fv_property properties[] = {
    FV_MODEL(struct regions, model, .required = true),
    FV_POINTS(struct regions, corners, .min_count = 4, .max_count = 4),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    fv_region strips[ACROSS] = {0};
    for (int32_t i = 0; i < ACROSS; i++) {
        strips[i].struct_size = sizeof strips[i];
        strips[i].image = fv_packet_image(packet, &strips[i].to_source);
        const fv_image_info *info = fv_image_describe(strips[i].image);
        strips[i].rect = (fv_rect){i * info->width / ACROSS, 0, info->width / ACROSS, info->height};
    }
    const struct regions *self = state;
    const size_t count = self->corners.count ? 1 : ACROSS;
    strips[0].corners = self->corners.count ? self->corners.items : NULL;
    const fv_inference *results[ACROSS];
    FV_TRY(fv_model_run(self->model, strips, count, results));
    for (size_t i = 0; i < count; i++)
        fv_packet_add_inference(packet, results[i]);
    return FV_OK;
}

FV_PLUGIN(.name = "regions",
          .help = "Run a model on eight upright strips at once, or within four corners",
          .needs = FV_IMAGE, .makes = FV_TENSORS, .state_size = sizeof(struct regions),
          .properties = FV_LIST(properties), .process = process);
