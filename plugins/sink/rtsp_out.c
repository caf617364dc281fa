#include <fovea/plugin.h>

#include "common/clock.h"
#include "common/path.h"
#include "common/tls.h"
#include "sink/encoder.h"
#include "sink/publisher.h"

#include <libavformat/avformat.h>

enum {
    MAX_WAITING_FRAMES = 100,
    SECONDS_BETWEEN_KEY_FRAMES = 1, /* a viewer who joins waits for one */
};

struct rtsp_out {
    const char *uri, *user, *password, *ca_file;
    bool tls_verify;
    int32_t quality, preset;

    struct encoder encoder;
    struct pace pace;
    /* From the first frame on. */
    AVCodecParameters *video;
    const char *addresses[2];
    struct publisher *publisher;
};

static const fv_property properties[] = {
    FV_TEXT(struct rtsp_out, uri, .required = true,
            .help = "Where to publish on an RTSP server, such as rtsp://localhost:8554/door"),
    FV_TEXT(struct rtsp_out, user, .help = "The name to log in with"),
    FV_SECRET(struct rtsp_out, password, .help = "That user's password"),
    TLS_PROPERTIES(struct rtsp_out),
    ENCODER_PROPERTIES(struct rtsp_out),
};

static struct tls tls_of(const struct rtsp_out *self)
{
    return (struct tls){self->ca_file, self->tls_verify};
}

struct session {
    struct tls_tunnel *tunnel;
    AVFormatContext *muxer;
    const struct patience *patience;
    bool announced;
    int64_t origin;      /* the first frame's timestamp */
    int64_t next_number; /* any other frame follows a gap, and has to be a key frame */
};

static fv_status judge(const struct session *session, int result)
{
    if (result >= 0)
        return FV_OK;
    if (session->patience->has_run_out(session->patience->user))
        return FV_END;
    if (result == AVERROR_HTTP_UNAUTHORIZED || result == AVERROR_HTTP_FORBIDDEN)
        return fv_fail(FV_INVALID, "it refused the user or the password");
    return fv_fail(FV_FAILED, "%s", av_err2str(result));
}

static fv_status announce(const void *settings, const struct patience *patience, void **connection)
{
    const struct rtsp_out *self = settings;
    struct session *session = *connection = g_new(struct session, 1);
    *session = (struct session){.patience = patience, .origin = AV_NOPTS_VALUE};
    FV_TRY(tls_tunnel_open(self->uri, tls_of(self), patience->has_run_out, patience->user,
                           &session->tunnel));
    g_autofree char *url =
        tls_tunnel_url(session->tunnel, self->uri, (struct login){self->user, self->password});
    FV_TRY(judge(session, avformat_alloc_output_context2(&session->muxer, NULL, "rtsp", url)));
    session->muxer->interrupt_callback = (AVIOInterruptCB){patience->has_run_out, patience->user};
    AVStream *stream = avformat_new_stream(session->muxer, NULL);
    if (!stream)
        return judge(session, AVERROR(ENOMEM));
    FV_TRY(judge(session, avcodec_parameters_copy(stream->codecpar, self->video)));
    stream->time_base = (AVRational){1, TICKS_A_SECOND};

    AVDictionary *options = NULL;
    av_dict_set(&options, "rtsp_transport", "tcp", 0);
    const int result = avformat_write_header(session->muxer, &options);
    av_dict_free(&options);
    session->announced = result >= 0;
    return judge(session, result);
}

static fv_status send_frame(struct session *session, const struct message *frame)
{
    g_autoptr(AVPacket) encoded = av_packet_alloc();
    if (!encoded)
        return judge(session, AVERROR(ENOMEM));
    if (session->origin == AV_NOPTS_VALUE)
        session->origin = frame->stamp;
    encoded->data = (uint8_t *)frame->data;
    encoded->size = (int)frame->size;
    encoded->pts = encoded->dts = frame->stamp - session->origin;
    encoded->flags = frame->key ? AV_PKT_FLAG_KEY : 0;
    session->next_number = frame->number + 1;
    return judge(session, av_write_frame(session->muxer, encoded));
}

static fv_status send_frames(void *connection, struct message *const *frames, size_t count)
{
    struct session *session = connection;
    for (size_t i = 0; i < count; i++) {
        const bool usable = frames[i]->key || frames[i]->number == session->next_number;
        if (usable)
            FV_TRY(send_frame(session, frames[i]));
        frames[i]->state = usable ? MESSAGE_DELIVERED : MESSAGE_REJECTED;
    }
    return FV_OK;
}

static void hang_up(void *connection)
{
    g_autofree struct session *session = connection;
    if (session->announced)
        av_write_trailer(session->muxer);
    avformat_free_context(session->muxer);
    tls_tunnel_free(session->tunnel);
}

static const struct transport transport = {announce, send_frames, .disconnect = hang_up};

static fv_status check(fv_node *node, const void *state)
{
    const struct rtsp_out *self = state;
    if (!address_has_scheme(self->uri, "rtsp"))
        return fv_node_reject(node, "uri", "it must start with rtsp:// or rtsps://");
    FV_TRY(refuse_fields(node, "uri", self->uri));
    FV_TRY(tls_check(node, tls_of(self), self->uri));
    return login_check(node, (struct login){self->user, self->password}, self->uri);
}

static fv_status start(fv_node *node, void *state)
{
    struct rtsp_out *self = state;
    self->encoder.options = (struct encoder_options){.gpu = fv_node_queue(node),
                                                     .quality = self->quality,
                                                     .preset = self->preset,
                                                     .key_interval = SECONDS_BETWEEN_KEY_FRAMES,
                                                     .immediate = true};
    return tls_start(tls_of(self));
}

/* A session's description needs the video's size. */
static fv_status start_publisher(fv_node *node, struct rtsp_out *self)
{
    self->video = avcodec_parameters_alloc();
    if (!self->video || avcodec_parameters_from_context(self->video, self->encoder.context) < 0)
        return fv_fail(FV_FAILED, "out of memory for a video");
    self->addresses[0] = self->uri;
    const struct publisher_options options = {.transport = &transport,
                                              .settings = self,
                                              .addresses = self->addresses,
                                              .nouns = "frames",
                                              .capacity = MAX_WAITING_FRAMES};
    return publisher_new(node, &options, &self->publisher);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct rtsp_out *self = state;
    FV_TRY(encoder_send(&self->encoder, packet));
    if (!self->publisher)
        FV_TRY(start_publisher(node, self));
    if (fv_packet_frame(packet)->utc <= 0)
        FV_TRY(pace_wait(&self->pace, node, self->encoder.time));
    for (AVPacket *encoded; (encoded = encoder_receive(&self->encoder)); packet_free(encoded)) {
        const struct message frame = {
            .data = g_memdup2(encoded->data, encoded->size + AV_INPUT_BUFFER_PADDING_SIZE),
            .size = encoded->size,
            .stamp = encoded->pts,
            .key = encoded->flags & AV_PKT_FLAG_KEY};
        publisher_post(self->publisher, frame, false);
    }
    return FV_OK;
}

static fv_status drain(G_GNUC_UNUSED fv_node *node, void *state)
{
    const struct rtsp_out *self = state;
    return self->publisher ? publisher_finish(self->publisher, NULL) : FV_OK;
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct rtsp_out *self = state;
    publisher_free(self->publisher);
    avcodec_parameters_free(&self->video);
    encoder_clear(&self->encoder);
}

FV_PLUGIN(.name = "rtsp_out", .help = "Publish the current images as H.264 on an RTSP server",
          .needs = FV_IMAGE, .flags = ENCODER_FLAGS, .state_size = sizeof(struct rtsp_out),
          .properties = FV_LIST(properties), .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop);
