#include "analytics/track_view.h"

#include "common/cleanup.h"

#include <fovea/embedding.h>
#include <fovea/geometry.h>

enum {
    THUMBNAIL_SIDE = 480, /* the longer */
};

fv_status track_view_read(struct track_view *self, const fv_image *source)
{
    g_clear_pointer(&self->thumbnail, fv_image_unref);
    if (!source)
        return FV_OK;
    const fv_image_info *info = fv_image_describe(source);
    const int32_t longer = MAX(THUMBNAIL_SIDE, MAX(info->width, info->height));
    g_autoptr(fv_image) small = NULL;
    FV_TRY(fv_image_resize(source,
                           FV_OPTIONS(fv_resize_options,
                                      .width = MAX(1, info->width * THUMBNAIL_SIDE / longer),
                                      .height = MAX(1, info->height * THUMBNAIL_SIDE / longer)),
                           &small, &self->to_source));
    if (!fv_transform_invert(&self->to_source, &self->from_source))
        return FV_OK;
    FV_TRY(fv_image_convert(small, FV_I420, &self->thumbnail));
    return fv_image_pixels(self->thumbnail, &self->pixels);
}

static void add_box(const struct track_view *self, GArray *boxes, fv_box box)
{
    const fv_box small = fv_transform_box(&self->from_source, box);
    g_array_append_val(boxes, small);
}

void track_view_follow_camera(struct track_view *self, const fv_packet *packet,
                              struct tracker *tracker)
{
    if (!self->thumbnail)
        return;
    g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(fv_box));
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (object->score >= (float)tracker->min_score)
            add_box(self, objects, object->box);
    }
    for (guint i = 0; i < tracker->tracks->len; i++) {
        const struct tracked *track = tracker->tracks->pdata[i];
        if (!track->missed)
            add_box(self, objects, tracked_box_at(track, track->last_seen));
    }
    fv_transform map;
    if (!camera_motion_update(&self->camera, &self->pixels.planes[0], (fv_box *)objects->data,
                              objects->len, &map))
        return;
    map = fv_transform_chain(&self->from_source, &map);
    map = fv_transform_chain(&map, &self->to_source);
    tracker_move_view(tracker, &map);
}

void track_view_describe(struct track_view *self, struct detection *detections, size_t count,
                         struct tracker *tracker)
{
    for (size_t i = 0; i < count && !self->has_embeddings; i++) {
        self->has_embeddings = fv_object_embedding(detections[i].object, 0);
        if (self->has_embeddings)
            tracker->scale = (struct appearance_scale){0};
    }
    for (struct detection *found = detections; found < detections + count; found++) {
        const fv_embedding *embedding = fv_object_embedding(found->object, 0);
        if (embedding)
            found->appearance = appearance_of_vector(embedding->values, embedding->count);
        else if (!self->has_embeddings && self->thumbnail)
            found->appearance = appearance_of_colors(
                &self->pixels, fv_transform_box(&self->from_source, found->object->box));
    }
}

void track_view_clear(struct track_view *self)
{
    fv_image_unref(self->thumbnail);
    camera_motion_clear(&self->camera);
}
