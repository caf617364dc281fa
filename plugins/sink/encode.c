#include "sink/encoder.h"

#include <glib.h>

enum format {
    JPEG,
    PNG,
    H264,
};

struct encode {
    int32_t format, quality;
    double key_interval;
    struct encoder encoder;
};

static const char *const media_types[] = {"image/jpeg", "image/png", "video/H264"};

static const fv_property properties[] = {
    FV_CHOICE(struct encode, format, .choices = FV_CHOICES("jpeg", "png", "h264"),
              .help = "A picture for each frame, or the next part of a raw H.264 stream"),
    FV_INT(struct encode, quality, .min = 1, .max = 100,
           .help = "Higher is sharper and larger; by default 90 for JPEG, and 70 for H.264"),
    FV_DURATION(struct encode, key_interval, .initial = 2, .min = 0.001, .max = 3600,
                .help = "The most time between the key frames of H.264"),
};

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct encode *self = state;
    self->encoder.options = (struct encoder_options){.quality = self->quality ? self->quality : 70,
                                                     .preset = 2,
                                                     .key_interval = self->key_interval,
                                                     .immediate = true};
    return FV_OK;
}

static fv_status encode_video(struct encoder *encoder, const fv_packet *packet, GByteArray *bytes)
{
    FV_TRY(encoder_send(encoder, packet));
    for (AVPacket *encoded; (encoded = encoder_receive(encoder)); packet_free(encoded)) {
        /* So that a reader can join at any key frame. */
        if (encoded->flags & AV_PKT_FLAG_KEY)
            g_byte_array_append(bytes, encoder->context->extradata,
                                encoder->context->extradata_size);
        g_byte_array_append(bytes, encoded->data, encoded->size);
    }
    return FV_OK;
}

static fv_status encode_picture(const struct encode *self, const fv_packet *packet,
                                GByteArray *bytes)
{
    g_autofree void *picture = NULL;
    size_t size = 0;
    const fv_picture_options *options =
        FV_OPTIONS(fv_picture_options, .type = self->format == PNG ? FV_PNG : FV_JPEG,
                   .quality = self->quality);
    FV_TRY(fv_picture_encode(fv_packet_image(packet, NULL), options, &picture, &size));
    g_byte_array_append(bytes, picture, (guint)size);
    return FV_OK;
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    struct encode *self = state;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    FV_TRY(self->format == H264 ? encode_video(&self->encoder, packet, bytes)
                                : encode_picture(self, packet, bytes));
    return fv_packet_set_payload(packet,
                                 FV_OPTIONS(fv_payload, .type = media_types[self->format],
                                            .bytes = bytes->data, .byte_count = bytes->len));
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    encoder_clear(&((struct encode *)state)->encoder);
}

FV_PLUGIN(.name = "encode",
          .help = "Make the current image a payload of JPEG, PNG or H.264, for the application",
          .needs = FV_IMAGE, .makes = FV_PAYLOAD, .flags = FV_KEEPS_IMAGE | FV_OWN_THREAD,
          .state_size = sizeof(struct encode), .properties = FV_LIST(properties),
          .main_property = "format", .start = start, .process = process, .stop = stop);
