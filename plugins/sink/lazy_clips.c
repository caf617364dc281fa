#include "sink/lazy_clips.h"

#include "common/cleanup.h"
#include "sink/fit.h"

#include <math.h>

enum {
    FRAMES_A_SECOND = 10,
    LONGEST_SIDE = 960,
    QUALITY = 60,
    PRESET = 0,
};

struct lazy_clips {
    fv_node *node;
    struct clip_options options;
    bool copies;
    struct clips *clips; /* unless it copies, only while it films */
    GQueue recent;       /* packets with a small image and little else */
    double slot;         /* the tenth of a second that the last of them is in */
};

struct lazy_clips *lazy_clips_new(fv_node *node, const struct clip_options *options)
{
    struct lazy_clips *self = g_new(struct lazy_clips, 1);
    *self = (struct lazy_clips){.node = node, .options = *options, .slot = NAN};
    self->options.quality = QUALITY;
    self->options.preset = PRESET;
    self->options.of_source = true;
    return self;
}

static void forget_frames(struct lazy_clips *self)
{
    g_queue_clear_full(&self->recent, (GDestroyNotify)fv_packet_free);
    self->slot = NAN;
}

void lazy_clips_free(struct lazy_clips *self)
{
    if (!self)
        return;
    clips_free(self->clips);
    forget_frames(self);
    g_free(self);
}

static bool can_copy(fv_node *node, const fv_packet *packet)
{
    const struct coded_batch *own = NULL, *batch;
    for (size_t i = 0; (batch = fv_packet_coded(packet, &coded_batch_type, i)); i++)
        own = batch;
    return own && !own->obstacle && own->plays_anywhere && !fv_node_want_coded(node, true);
}

static void start_clips(struct lazy_clips *self)
{
    self->options.copy = self->copies;
    self->clips = clips_new(self->node, &self->options);
}

static double time_of(const fv_packet *packet)
{
    return fv_packet_frame(packet)->time;
}

static fv_status remember(struct lazy_clips *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const double slot = floor(frame->time * FRAMES_A_SECOND + 0.01);
    if (slot == self->slot)
        return FV_OK;
    self->slot = slot;
    fv_image *image;
    FV_TRY(shrink_image(fv_packet_image(packet, NULL), LONGEST_SIDE, FV_RESIZE_BILINEAR, &image,
                        NULL));
    fv_packet *small = fv_packet_copy(packet);
    fv_packet_set_source_image(small, image);
    fv_packet_set_time(small, frame->time, fmax(frame->duration, 1.0 / FRAMES_A_SECOND));
    while (fv_packet_inference_count(small))
        fv_packet_remove_inference(small, 0);
    g_queue_push_tail(&self->recent, small);
    while (self->recent.length > self->options.before * FRAMES_A_SECOND + 1 ||
           (self->recent.length > 1 &&
            time_of(self->recent.head->next->data) < frame->time - self->options.before))
        fv_packet_free(g_queue_pop_head(&self->recent));
    return self->clips ? clips_add(self->clips, small) : FV_OK;
}

fv_status lazy_clips_add(struct lazy_clips *self, const fv_packet *packet, bool of_source)
{
    if (fv_packet_frame(packet)->discontinuity)
        forget_frames(self);
    if (self->clips && !self->copies && !clips_are_filming(self->clips))
        g_clear_pointer(&self->clips, clips_free);
    if (!fv_packet_source_image(packet))
        return self->clips ? clips_add(self->clips, packet) : FV_OK;

    if ((of_source && can_copy(self->node, packet)) != self->copies) {
        FV_TRY(lazy_clips_finish(self));
        g_clear_pointer(&self->clips, clips_free);
        forget_frames(self);
        self->copies = !self->copies;
        if (self->copies)
            start_clips(self);
    }
    return self->copies ? clips_add(self->clips, packet) : remember(self, packet);
}

bool lazy_clips_are_filming(const struct lazy_clips *self)
{
    return self->clips && clips_are_filming(self->clips);
}

fv_status lazy_clips_trigger(struct lazy_clips *self, const fv_packet *packet, const char **path,
                             double *offset)
{
    if (!self->clips) {
        start_clips(self);
        for (const GList *link = self->recent.head; link; link = link->next)
            FV_TRY(clips_add(self->clips, link->data));
    }
    return clips_trigger(self->clips, packet, path, offset);
}

fv_status lazy_clips_finish(struct lazy_clips *self)
{
    return self->clips ? clips_finish(self->clips) : FV_OK;
}
