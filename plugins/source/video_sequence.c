#include "source/video_sequence.h"

#include <math.h>

struct video_sequence {
    fv_node *node;
    struct video_options options;
    size_t opened;       /* of the files */
    struct video *video; /* NULL between two */
    bool has_begun;      /* it has given a frame */
    int64_t next_index;
    double offset, end; /* in the stream's time: that video's 0, and the latest frame's end */
};

/* Where in its own video a frame is. */
struct position {
    int64_t frame;
    double time;
};

static void write_position(const void *value, fv_json *parent, const char *key)
{
    const struct position *position = value;
    fv_json *map = fv_json_add_object(parent, key);
    fv_json_add_integer(map, "frame", position->frame);
    fv_json_add_number(map, "time", position->time, 6);
}

static const fv_meta_type position_type = {.struct_size = sizeof position_type,
                                           .name = "in_source",
                                           .size = sizeof(struct position),
                                           .write_json = write_position};

struct video_sequence *video_sequence_new(fv_node *node, const struct video_options *options)
{
    struct video_sequence *self = g_new(struct video_sequence, 1);
    *self = (struct video_sequence){.node = node, .options = *options};
    return self;
}

void video_sequence_free(struct video_sequence *self)
{
    video_free(self->video);
    g_free(self);
}

/* FV_END only after the last video, or at a stop. */
static fv_status read_frame(struct video_sequence *self, struct video_frame *frame)
{
    while (!fv_node_stopping(self->node)) {
        if (!self->video) {
            self->options.uri = fv_node_peek_file(self->node, self->opened++);
            if (!self->options.uri)
                break;
            self->has_begun = false;
            FV_TRY(video_open(self->node, &self->options, &self->video));
            fv_node_set_expected_frames(self->node, 0); /* those of the rest are unknown */
        }
        const fv_status status = video_read(self->video, frame);
        if (status != FV_OK && status != FV_BAD_DATA)
            g_clear_pointer(&self->video, video_free);
        if (status != FV_END)
            return status;
    }
    return FV_END;
}

fv_status video_sequence_read(struct video_sequence *self, fv_packet *packet)
{
    struct video_frame frame = {0};
    const fv_status status = read_frame(self, &frame);
    if (status == FV_END)
        return FV_END;
    if (!self->video) {
        fv_packet_set_source_name(packet, self->options.uri);
        fv_packet_set_index(packet, self->next_index++);
        return fv_fail(FV_BAD_DATA, "%s", fv_error_message());
    }
    const struct position position = {frame.index, frame.time};
    if (!self->has_begun) {
        self->offset = self->end - frame.time;
        frame.discontinuity = self->next_index > 0;
    }
    self->has_begun = true;
    frame.index = self->next_index++;
    frame.time += self->offset;
    self->end = frame.time + fmax(frame.duration, 0.001);
    FV_TRY(video_fill_packet(self->options.uri, &frame, packet));
    FV_TRY(fv_packet_add_meta(packet, &position_type, &position, NULL));
    return status == FV_OK && position.frame % self->options.every ? FV_SKIP : status;
}
