#include <fovea/plugin.h>

#include "sink/overlay.h"

#include <glib.h>
#include <string.h>

enum {
    MAX_TRAIL = 100,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_display_list, fv_display_list_free)

struct trail {
    fv_point points[MAX_TRAIL];
    int32_t count;
};

struct draw {
    const char *image;
    bool captions, scores;
    int32_t trail;
};

static const fv_property properties[] = {
    FV_STEP(struct draw, image, .help = "The step whose image to draw on, if not the source image"),
    FV_BOOL(struct draw, captions, .initial = true,
            .help = "Give each box its label, track and attributes"),
    FV_BOOL(struct draw, scores, .initial = true,
            .help = "Add the score to the caption of an object that has no track"),
    FV_INT(struct draw, trail, .initial = 30, .min = 0, .max = MAX_TRAIL,
           .help = "For how many frames to show where a track has been"),
};

static void add_trail(fv_node *node, const struct draw *self, const fv_object *object,
                      fv_display_list *list)
{
    struct trail *trail = fv_node_track_state(node, object->track, sizeof *trail);
    if (trail->count == self->trail)
        memmove(trail->points, trail->points + 1, --trail->count * sizeof *trail->points);
    trail->points[trail->count++] =
        (fv_point){(object->box.x0 + object->box.x1) / 2, object->box.y1};
    fv_display_list_add(list,
                        FV_OPTIONS(fv_shape, .kind = FV_SHAPE_LINE, .points = trail->points,
                                   .point_count = trail->count, .color = fv_object_color(object)));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct draw *self = state;
    FV_TRY(fv_packet_restore_image(packet, self->image));
    g_autoptr(fv_display_list) list =
        fv_display_list_new(packet, FV_OPTIONS(fv_display_options, .no_captions = !self->captions,
                                               .no_scores = !self->scores));
    const fv_object *object;
    for (size_t i = 0; self->trail && (object = fv_packet_object(packet, i)); i++) {
        if (object->track)
            add_trail(node, self, object, list);
    }
    if (!fv_display_list_item(list, 0))
        return FV_OK;

    struct canvas canvas;
    fv_transform to_source;
    const fv_format format = fv_image_describe(fv_packet_image(packet, &to_source))->format;
    FV_TRY(fv_packet_edit_pixels(packet, format == FV_GRAY8 ? FV_RGB : format, &canvas.pixels));
    canvas.info = *fv_image_describe(fv_packet_image(packet, NULL));
    return overlay_paint(&canvas, &to_source, list);
}

FV_PLUGIN(.name = "draw",
          .help =
              "Draw what is known of the frame: objects, tracks, classes, lines, zones and counts",
          .needs = FV_IMAGE, .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_STATELESS,
          .state_size = sizeof(struct draw), .properties = FV_LIST(properties), .process = process);
