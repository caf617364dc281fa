#include "sink/clips.h"

#include "common/cleanup.h"
#include "sink/pre_roll.h"

enum {
    SECONDS_BETWEEN_KEY_FRAMES = 1, /* of encoded video; a clip begins at one */
};

struct clips {
    fv_node *node;
    struct clip_options options;
    struct copier copier;
    /* What can't be copied is all encoded, since that makes the last seconds small enough to keep.
     */
    struct encoder encoder;
    struct pre_roll recent;
    int64_t now; /* the latest frame's time among those packets */
    bool spent;  /* a clip has had the last of them, and no frame has come since */

    bool filming;
    int64_t end;    /* in the same ticks */
    double end_utc; /* for when no more frames come */
    struct locked_file output;
    struct mp4 *file; /* NULL between clips, and while one waits for a key frame */
    char *path;
};

struct clips *clips_new(fv_node *node, const struct clip_options *options)
{
    struct clips *self = g_new(struct clips, 1);
    *self = (struct clips){.node = node,
                           .options = *options,
                           .copier = copier_start(node, options->copy, options->of_source),
                           .encoder.options = {.gpu = fv_node_queue(node),
                                               .quality = options->quality,
                                               .preset = options->preset,
                                               .key_interval = SECONDS_BETWEEN_KEY_FRAMES,
                                               .immediate = true}};
    return self;
}

void clips_free(struct clips *self)
{
    if (!self)
        return;
    mp4_free(self->file);
    pre_roll_clear(&self->recent);
    encoder_clear(&self->encoder);
    g_free(self->path);
    g_free(self);
}

static fv_status open_file(struct clips *self, const fv_packet *packet)
{
    const struct clip_options *options = &self->options;
    g_clear_pointer(&self->path, g_free);
    FV_TRY(options->name_file(options->user, packet, &self->path));
    FV_TRY(mp4_open(self->node, &self->output, self->path, &self->file));
    return options->began ? options->began(options->user, self->path) : FV_OK;
}

static fv_status finish_file(struct clips *self)
{
    if (!self->file)
        return FV_OK;
    const fv_status status = mp4_finish(self->file);
    g_clear_pointer(&self->file, mp4_free);
    FV_TRY(status);
    return self->options.finished ? self->options.finished(self->options.user, self->path) : FV_OK;
}

fv_status clips_finish(struct clips *self)
{
    self->filming = false;
    return finish_file(self);
}

bool clips_are_filming(const struct clips *self)
{
    return self->filming;
}

/* `now` is the time of `packet`'s frame, which after a break is on another clock than before. */
static fv_status add_coded(struct clips *self, const fv_packet *packet, const AVPacket *coded,
                           int64_t now)
{
    if (!pre_roll_continues(&self->recent, coded)) {
        FV_TRY(finish_file(self));
        self->end += now - self->now;
        self->now = now;
    }
    FV_TRY(pre_roll_add(&self->recent, coded, now - ticks(self->options.before)));
    /* By the time of decoding, so that no B-frame before the end is missing. */
    if (coded->dts > self->end)
        FV_TRY(clips_finish(self));
    if (self->file && mp4_is_full(self->file, coded, self->options.max_length))
        FV_TRY(finish_file(self));
    if (self->filming && !self->file && packet_is_key(coded))
        FV_TRY(open_file(self, packet));
    return self->file ? mp4_write(self->file, coded) : FV_OK;
}

static fv_status add_frame(struct clips *self, const fv_packet *packet)
{
    int64_t now;
    g_autoptr(GPtrArray) coded = copier_read(&self->copier, packet, &now);
    if (coded && self->encoder.context) {
        encoder_clear(&self->encoder);
    } else if (!coded) {
        FV_TRY(encoder_send(&self->encoder, packet));
        now = ticks(self->encoder.time);
        coded = g_ptr_array_new_with_free_func(packet_free);
        for (AVPacket *encoded; (encoded = encoder_receive(&self->encoder));)
            g_ptr_array_add(coded, encoded);
    }
    for (guint i = 0; i < coded->len; i++)
        FV_TRY(add_coded(self, packet, coded->pdata[i], now));
    self->now = now;
    self->spent = false;
    return FV_OK;
}

fv_status clips_add(struct clips *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const bool has_image = fv_packet_image(packet, NULL) != NULL;
    const bool ran_out = self->filming && !has_image && frame->utc > self->end_utc;
    self->spent |= ran_out && frame->index < 0;
    if (frame->discontinuity || ran_out) {
        FV_TRY(clips_finish(self));
        /* A copy shows its own breaks, and could not begin again before the next key frame. */
        if (self->encoder.context)
            pre_roll_clear(&self->recent);
        encoder_clear(&self->encoder);
    }
    if (!has_image || !self->options.of_source)
        return has_image ? add_frame(self, packet) : FV_OK;
    g_autoptr(fv_packet) restored = fv_packet_copy(packet);
    FV_TRY(fv_packet_restore_image(restored, NULL));
    return add_frame(self, restored);
}

fv_status clips_trigger(struct clips *self, const fv_packet *packet, const char **path,
                        double *offset)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const bool has_video = self->recent.packets.head && !self->spent;
    self->filming = has_video || fv_packet_image(packet, NULL);
    fv_node_count_dropped(self->node, !self->filming && frame->index >= 0);
    self->end = self->now + ticks(self->options.after);
    self->end_utc = frame->utc + self->options.after;
    if (!self->file && has_video) {
        FV_TRY(open_file(self, packet));
        FV_TRY(pre_roll_write(&self->recent, self->file));
    }
    if (path)
        *path = self->file ? self->path : NULL;
    if (offset)
        *offset = self->file ? mp4_time_of(self->file, self->now) : 0;
    return FV_OK;
}
