#include <fovea/plugin.h>

#include "common/path.h"
#include "common/pictures.h"
#include "sink/copier.h"
#include "sink/encoder.h"
#include "sink/pre_roll.h"
#include "sink/retention.h"

#include <math.h>

enum {
    SECONDS_BETWEEN_KEY_FRAMES = 4,
};

struct write_video {
    const char *path;
    int32_t quality, preset;
    double fps, segment, max_age, max_megabytes;
    bool copy;

    struct copier copier;
    struct pre_roll gop; /* of a copy, so that a file can begin at any frame */
    struct encoder encoder;
    struct locked_file output;
    struct mp4 *file; /* NULL until a frame gives the size */
    struct retention *retention;
    double room_checked;

    /* For {stem} over several videos. */
    char *source;               /* of the open file */
    GHashTable *source_by_path; /* of the files that are finished */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_video, path, .required = true, .help = "The .mp4 file to write"),
    ENCODER_PROPERTIES(struct write_video),
    FV_NUMBER(struct write_video, fps, .initial = 25, .min = 0.01, .max = 1000,
              .help = "Frames a second for pictures; frames of a video keep their own times"),
    FV_DURATION(struct write_video, segment,
                .help = "Begin a new file after this much video; 0 for one file"),
    COPY_PROPERTY(struct write_video),
    RETENTION_PROPERTIES(struct write_video),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_video *self = state;
    if (!g_str_equal(self->path, "-") && !PATH_ENDS_IN(self->path, "mp4", "m4v"))
        return fv_node_reject(node, "path", "the video is MP4, so the path must end in .mp4");
    if (self->segment > 0) {
        FV_TRY(copier_check(node, self->copy, false));
        return retention_check_path(node, self->path);
    }
    if (self->copy)
        return fv_node_reject(node, "copy",
                              "a copy needs a new file whenever the video changes; add a "
                              "`segment`, such as 10m");
    if (self->max_age > 0 || self->max_megabytes > 0)
        return fv_node_reject(node, self->max_age > 0 ? "max_age" : "max_megabytes",
                              "only whole files are deleted; add a `segment`, such as 10m");
    return FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    struct write_video *self = state;
    self->encoder.options = (struct encoder_options){.gpu = fv_node_queue(node),
                                                     .quality = self->quality,
                                                     .preset = self->preset,
                                                     .fps = self->fps,
                                                     .key_interval = SECONDS_BETWEEN_KEY_FRAMES};
    if (self->segment > 0) {
        self->copier = copier_start(node, self->copy, false);
        self->retention = retention_new(node, self->path, self->max_age, self->max_megabytes);
    }
    self->source_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return FV_OK;
}

/* Sets `*path`, unless it is standard output. a/1.mp4 and b/1.mp4 have the same stem. */
static fv_status name_file(fv_node *node, struct write_video *self, const fv_packet *first,
                           char **path)
{
    if (g_str_equal(self->path, "-"))
        return FV_OK;
    FV_TRY(fv_node_output_path(node, self->path, first, path));
    const char *owner = g_hash_table_lookup(self->source_by_path, *path);
    if (owner)
        return fv_fail(FV_BAD_DATA, "%s was already written for %s; add {frame} to the path", *path,
                       owner);
    g_free(self->source);
    self->source = g_strdup(fv_packet_frame(first)->source);
    return FV_OK;
}

static fv_status open_file(fv_node *node, struct write_video *self, const char *path)
{
    FV_TRY(mp4_open(node, &self->output, path ? path : "-", &self->file));
    return path ? retention_begin_file(self->retention, path) : FV_OK;
}

static fv_status write_encoded(struct write_video *self)
{
    for (;;) {
        g_autoptr(AVPacket) encoded = encoder_receive(&self->encoder);
        if (!encoded)
            return FV_OK;
        const fv_status status = mp4_write(self->file, encoded);
        if (status != FV_OK) {
            g_clear_pointer(&self->file, mp4_free);
            return status;
        }
    }
}

static fv_status finish_file(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_video *self = state;
    if (!self->file)
        return FV_OK;
    if (self->encoder.context) {
        FV_TRY(encoder_send(&self->encoder, NULL));
        FV_TRY(write_encoded(self));
        encoder_clear(&self->encoder);
    }
    const fv_status status = mp4_finish(self->file);
    g_clear_pointer(&self->file, mp4_free);
    return status == FV_OK ? retention_end_file(self->retention) : status;
}

/* A file that was renamed gets its end. One that was emptied must not begin with that. */
static fv_status leave_rotated_file(fv_node *node, struct write_video *self)
{
    if (locked_file_was_moved(&self->output))
        return finish_file(node, self);
    g_clear_pointer(&self->file, mp4_free);
    encoder_clear(&self->encoder);
    return FV_OK;
}

/* Pictures stay together, as the frames of one video. */
static bool is_next_video(fv_node *node, const struct write_video *self, const fv_frame *frame)
{
    return self->file && self->source && frame->source && strstr(self->path, "{stem}") &&
           !g_str_equal(frame->source, self->source) && !fv_node_is_live(node) &&
           !isnan(frame->time) && !is_picture(frame->source);
}

static fv_status finish_video(fv_node *node, struct write_video *self)
{
    g_hash_table_insert(self->source_by_path, g_strdup(self->output.path),
                        g_steal_pointer(&self->source));
    return finish_file(node, self);
}

static fv_status copy_packet(fv_node *node, struct write_video *self, const fv_packet *packet,
                             const AVPacket *coded, bool may_cut)
{
    if (self->file && (!pre_roll_continues(&self->gop, coded) ||
                       (may_cut && mp4_is_full(self->file, coded, self->segment))))
        FV_TRY(finish_file(node, self));
    FV_TRY(pre_roll_add(&self->gop, coded, INT64_MAX));
    if (self->file)
        return mp4_write(self->file, coded);
    if (!self->gop.packets.head) {
        fv_node_count_dropped(node, 1);
        return FV_OK;
    }
    g_autofree char *path = NULL;
    FV_TRY(name_file(node, self, packet, &path));
    FV_TRY(open_file(node, self, path));
    return pre_roll_write(&self->gop, self->file);
}

static fv_status copy_frame(fv_node *node, struct write_video *self, const fv_packet *packet,
                            const GPtrArray *coded)
{
    if (self->encoder.context)
        FV_TRY(finish_file(node, self));
    /* Two files that began on one frame of a video file would have one name. */
    const bool may_cut = self->file || fv_node_is_live(node);
    for (guint i = 0; i < coded->len; i++)
        FV_TRY(copy_packet(node, self, packet, coded->pdata[i], may_cut));
    return FV_OK;
}

static fv_status encode_frame(fv_node *node, struct write_video *self, const fv_packet *packet)
{
    const double time = encoder_time_of(&self->encoder, fv_packet_frame(packet));
    const bool is_full = self->segment > 0 && time > self->segment - 1.0 / TICKS_A_SECOND;
    if (is_full || self->gop.packets.head)
        FV_TRY(finish_file(node, self));
    pre_roll_clear(&self->gop);
    g_autofree char *path = NULL;
    if (!self->file)
        FV_TRY(name_file(node, self, packet, &path));
    FV_TRY(encoder_send(&self->encoder, packet));
    if (!self->file)
        FV_TRY(open_file(node, self, path));
    return write_encoded(self);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_video *self = state;
    if (fv_node_is_live(node) && locked_file_was_rotated(&self->output))
        FV_TRY(leave_rotated_file(node, self));
    else if (is_next_video(node, self, fv_packet_frame(packet)))
        FV_TRY(finish_video(node, self));
    if (self->segment == 0 && !g_str_equal(self->path, "-"))
        FV_TRY(retention_check_room(node, self->output.path ? self->output.path : self->path, false,
                                    &self->room_checked));
    g_autoptr(GPtrArray) coded = copier_read(&self->copier, packet, NULL);
    return coded ? copy_frame(node, self, packet, coded) : encode_frame(node, self, packet);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_video *self = state;
    mp4_free(self->file);
    pre_roll_clear(&self->gop);
    encoder_clear(&self->encoder);
    retention_free(self->retention);
    g_free(self->source);
    g_clear_pointer(&self->source_by_path, g_hash_table_unref);
}

FV_PLUGIN(.name = "write_video",
          .help = "Save the current images as an H.264 video, or a camera's own", .needs = FV_IMAGE,
          .flags = ENCODER_FLAGS | FV_REPEATABLE, .state_size = sizeof(struct write_video),
          .properties = FV_LIST(properties), .main_property = "path", .check = check,
          .start = start, .process = process, .drain = finish_file, .stop = stop);
