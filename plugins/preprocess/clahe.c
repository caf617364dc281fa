#include <fovea/plugin.h>

struct clahe {
    double clip_limit;
    int32_t columns, rows;
};

static const fv_property properties[] = {
    FV_NUMBER(struct clahe, clip_limit, .initial = 2, .min = 0.01, .max = 256,
              .help = "In multiples of a histogram bin's mean count. Higher gives more contrast, "
                      "and more noise; 256 is no limit"),
    FV_INT(struct clahe, columns, .initial = 8, .min = 1, .max = FV_MAX_CLAHE_TILES,
           .help = "Tiles across"),
    FV_INT(struct clahe, rows, .initial = 8, .min = 1, .max = FV_MAX_CLAHE_TILES,
           .help = "Tiles down"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct clahe *self = state;
    const fv_clahe_options *options = FV_OPTIONS(fv_clahe_options, .clip_limit = self->clip_limit,
                                                 .columns = self->columns, .rows = self->rows);
    fv_image *result;
    FV_TRY(fv_image_clahe(fv_packet_image(packet, NULL), options, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "clahe", .help = "Contrast-limited adaptive histogram equalisation of luma",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct clahe), .properties = FV_LIST(properties),
          .process = process);
