#include <fovea/plugin.h>

#include "common/cleanup.h"
#include "common/device.h"
#include "common/windows.h"
#include "sink/overlay.h"

#include <pango/pango.h>
#include <string.h>

enum {
    MAX_TRAIL = 100,
};

enum color_by {
    BY_LABEL,
    BY_TRACK,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_display_list, fv_display_list_free)

struct trail {
    fv_point points[MAX_TRAIL];
    int32_t count;
};

struct draw {
    const char *image;
    bool captions, scores, attention;
    int32_t trail, color_by;
    fv_map colors;

    fv_named_color *named; /* as many as `colors` */
    fv_caption_history *history;
};

static const fv_property properties[] = {
    FV_STEP(struct draw, image, .help = "The step whose image to draw on, if not the source image"),
    FV_BOOL(struct draw, captions, .initial = true,
            .help = "Give each box its label, track and attributes"),
    FV_BOOL(struct draw, scores, .initial = true,
            .help = "Add the score to the caption of an object that has no track"),
    FV_BOOL(struct draw, attention, .help = "Show the windows in which `infer` looked"),
    FV_INT(struct draw, trail, .initial = 30, .min = 0, .max = MAX_TRAIL,
           .help = "For how many frames to show where a track has been"),
    FV_MAP(struct draw, colors,
           .help = "For labels, lines and zones, as in {car: orange, door: \"#00c0ff\"}"),
    FV_CHOICE(struct draw, color_by, .choices = FV_CHOICES("label", "track"),
              .help = "What gives an object its colour, unless that is set or has a meaning"),
};

/* 0 if it is none. */
static uint32_t parse_color(const char *text)
{
    PangoColor color;
    if (!pango_color_parse(&color, text))
        return 0;
    return 0xff000000U | (color.red >> 8) << 16 | (color.green >> 8) << 8 | color.blue >> 8;
}

static fv_status check(fv_node *node, const void *state)
{
    const fv_map *colors = &((const struct draw *)state)->colors;
    for (size_t i = 0; i < colors->count; i++) {
        if (!parse_color(colors->values[i]))
            return fv_node_reject(node, "colors",
                                  "'%s' is no colour for '%s'; write a name such as orange, or "
                                  "\"#ff8000\" with its quotes",
                                  colors->values[i], colors->keys[i]);
    }
    return FV_OK;
}

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct draw *self = state;
    self->history = fv_caption_history_new();
    self->named = g_new(fv_named_color, self->colors.count);
    for (size_t i = 0; i < self->colors.count; i++)
        self->named[i] =
            (fv_named_color){self->colors.keys[i], parse_color(self->colors.values[i])};
    return FV_OK;
}

static void draw_trail(const void *value, fv_display_list *list)
{
    const struct trail *trail = value;
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_LINE, .points = trail->points,
                                         .point_count = trail->count));
}

static const fv_meta_type trail_type = {.struct_size = sizeof(fv_meta_type),
                                        .name = "fovea.trail",
                                        .size = sizeof(struct trail),
                                        .draw = draw_trail};

/* Even an empty one, which replaces that of an earlier `draw`. */
static fv_status add_trail(fv_node *node, int32_t length, fv_object *object)
{
    struct trail *trail = fv_node_track_state(node, object->track, sizeof *trail);
    if (length && trail->count == length)
        memmove(trail->points, trail->points + 1, --trail->count * sizeof *trail->points);
    if (length)
        trail->points[trail->count++] =
            (fv_point){(object->box.x0 + object->box.x1) / 2, object->box.y1};
    return fv_object_add_meta(object, &trail_type, trail, NULL);
}

/* A step with `when` makes snapshots: it has no frames between them for a trail, and can dim all
 * but what its events are about without making a video flash. */
static fv_status prepare(fv_node *node, const struct draw *self, fv_packet *packet)
{
    const bool is_snapshot = fv_node_has(node, "when");
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->track)
            FV_TRY(add_trail(node, is_snapshot ? 0 : self->trail, object));
    }
    g_autoptr(GArray) tracks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const fv_event *event;
    for (size_t i = 0; is_snapshot && (event = fv_packet_event(packet, i)); i++) {
        if (event->track && fv_node_wants_event(node, event))
            g_array_append_val(tracks, event->track);
    }
    return fv_packet_set_display_options(
        packet,
        FV_OPTIONS(fv_display_options, .no_captions = !self->captions, .no_scores = !self->scores,
                   .colors = self->named, .color_count = self->colors.count,
                   .spotlight = (const int64_t *)tracks->data, .spotlight_count = tracks->len,
                   .color_by_track = self->color_by == BY_TRACK));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct draw *self = state;
    FV_TRY(fv_packet_restore_image(packet, self->image));
    FV_TRY(prepare(node, self, packet));
    g_autoptr(fv_display_list) list = fv_display_list_new(packet, NULL);
    if (self->attention)
        windows_draw(packet, list);
    if (!fv_display_list_item(list, 0))
        return FV_OK;

    fv_transform to_source;
    g_autoptr(fv_image) image = NULL;
    fv_image *painted;
    FV_TRY(image_for_step(node, fv_packet_image(packet, &to_source), &image));
    FV_TRY(overlay_paint(image, &to_source, list, self->history, &painted));
    fv_packet_set_image(packet, painted, NULL);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    const struct draw *self = state;
    g_free(self->named);
    fv_caption_history_free(self->history);
}

FV_PLUGIN(.name = "draw",
          .help =
              "Draw what is known of the frame: objects, tracks, classes, lines, zones and counts",
          .needs = FV_IMAGE,
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_STATELESS | FV_ON_DEVICE |
                   FV_OWN_TRANSFERS,
          .state_size = sizeof(struct draw), .properties = FV_LIST(properties), .check = check,
          .start = start, .process = process, .stop = stop);
