#include <fovea/canvas.h>
#include <fovea/coverage.h>

#include "analytics/points.h"
#include "analytics/roi.h"
#include "common/boxes.h"
#include "common/cleanup.h"
#include "common/device.h"

static const uint32_t black = 0xff000000, white = 0xffffffff;

struct privacy_mask {
    fv_points points;

    struct roi roi;
    fv_image *hidden; /* as fv_packet_mark_hidden() takes it; NULL until it is needed */
};

static const fv_property properties[] = {
    FV_POINTS(struct privacy_mask, points, .required = true, .min_count = 3,
              .max_count = ROI_MAX_POINTS,
              .help = "The area's corners in order, in pixels or in fractions of the frame"),
};

static fv_status check(fv_node *node, const void *state)
{
    return points_check(node, &((const struct privacy_mask *)state)->points);
}

static fv_status make_hidden(struct privacy_mask *self)
{
    const struct roi *roi = &self->roi;
    const fv_image_info info = {
        .format = FV_GRAY8, .width = (roi->width + 1) / 2, .height = (roi->height + 1) / 2};
    fv_point halved[ROI_MAX_POINTS];
    for (size_t i = 0; i < roi->count; i++)
        halved[i] = (fv_point){roi->points[i].x / 2, roi->points[i].y / 2};
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, &self->hidden, &pixels));
    fv_canvas *canvas = fv_canvas_new(NULL, &info, &pixels);
    fv_canvas_fill(canvas, (fv_rect){0, 0, info.width, info.height}, black);
    fv_canvas_fill_polygon(canvas, halved, roi->count, white);
    return fv_canvas_finish(canvas);
}

/* Models that come after the mask can learn nothing that `draw` would give away. */
static bool was_analysed(const fv_packet *packet)
{
    return fv_packet_frame(packet)->searched || fv_packet_object(packet, 0) ||
           fv_packet_inference(packet, 0) || fv_packet_class(packet, 0) ||
           fv_packet_class_map(packet);
}

/* The result becomes the current image, and must not bring back what a `crop` has cut off. */
static void cover_cropped(const fv_packet *packet, fv_canvas *canvas)
{
    const fv_image *source = fv_packet_source_image(packet);
    fv_transform to_source;
    const fv_box current = box_of_image(fv_packet_image(packet, &to_source));
    const fv_rect all = box_pixels(box_of_image(source), 0, source);
    const fv_rect kept = box_pixels(fv_transform_box(&to_source, current), 0, source);
    const int32_t right = kept.x + kept.width, bottom = kept.y + kept.height;
    const fv_rect sides[] = {{0, 0, all.width, kept.y},
                             {0, bottom, all.width, all.height - bottom},
                             {0, 0, kept.x, all.height},
                             {right, 0, all.width - right, all.height}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (sides[i].width && sides[i].height)
            fv_canvas_fill(canvas, sides[i], black);
    }
}

static fv_status cover(const fv_node *node, fv_packet *packet, const fv_point *points, size_t count)
{
    g_autoptr(fv_image) source = NULL;
    g_autoptr(fv_image) result = NULL;
    fv_pixels pixels;
    FV_TRY(image_for_step(node, fv_packet_source_image(packet), &source));
    FV_TRY(fv_image_copy_on(fv_image_queue(source), source, &result, &pixels));
    fv_canvas *canvas = fv_canvas_new(fv_image_queue(result), fv_image_describe(result), &pixels);
    fv_canvas_fill_polygon(canvas, points, count, black);
    cover_cropped(packet, canvas);
    FV_TRY(fv_canvas_finish(canvas));
    fv_packet_set_source_image(packet, g_steal_pointer(&result));
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct privacy_mask *self = state;
    const bool analysed = was_analysed(packet);
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    if (self->roi.changed)
        g_clear_pointer(&self->hidden, fv_image_unref);
    FV_TRY(cover(node, packet, self->roi.points, self->roi.count));
    if (analysed && !self->hidden)
        FV_TRY(make_hidden(self));
    if (analysed)
        fv_packet_mark_hidden(packet, NULL, 0, self->hidden);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    fv_image_unref(((struct privacy_mask *)state)->hidden);
}

FV_PLUGIN(.name = "privacy_mask",
          .help = "Black out a fixed area for good, as `blur` hides objects", .needs = FV_IMAGE,
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_REPLACES_SOURCE | FV_ON_DEVICE |
                   FV_OWN_TRANSFERS,
          .state_size = sizeof(struct privacy_mask), .properties = FV_LIST(properties),
          .main_property = "points", .check = check, .process = process, .stop = stop);
