#include "source/demuxer.h"

#include "common/clock.h"
#include "source/bitstream.h"
#include "source/digest.h"
#include "source/download.h"
#include "source/truncation.h"
#include "source/webcam.h"

#include <fovea/source.h>

#include <glib.h>
#include <libavutil/adler32.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

/* The two libraries change their major version together. */
#define DEVICE_LIBRARY "libavdevice.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR)

static const double device_poll_interval = 0.005;
static const double nap = 0.4;

bool demuxer_is_device(const char *uri)
{
    return g_str_has_prefix(uri, "/dev/video") || g_str_has_prefix(uri, "/dev/v4l/");
}

static void start_waiting(struct demuxer *self)
{
    self->began = self->asked = clock_now();
}

/* FFmpeg wakes ten times a second to ask whether to go on waiting, which adds up over many cameras
 * that are away. So once one has not answered for a second, the answer takes a while. */
static void nap_if_unanswered(struct demuxer *self)
{
    const double now = clock_now();
    if (!self->stream && now > self->began + 1 && now > self->asked + 0.09)
        self->timed_out |= fv_node_wait(self->node, nap) != FV_OK;
    self->asked = clock_now();
}

/* A timeout is final, because the interrupted call may still give a packet that it had held. */
static int should_give_up(void *data)
{
    struct demuxer *self = data;
    if (self->timeout > 0 && !self->timed_out) {
        nap_if_unanswered(self);
        self->timed_out |= self->asked >= self->began + self->timeout;
    }
    return self->timed_out || fv_node_stopping(self->node);
}

/* A web server that answers with the wrong thing has no such file. Anything else that is not a file
 * on disk may be a camera that is away or still starting. */
static bool may_pass(const struct demuxer *self, int error)
{
    if (!address_has_scheme(self->uri, "http"))
        return self->timeout > 0;
    return error != AVERROR_INVALIDDATA && error != AVERROR_HTTP_BAD_REQUEST &&
           error != AVERROR_HTTP_NOT_FOUND && error != AVERROR_HTTP_OTHER_4XX;
}

/* FFmpeg's own code for an interrupted call is arbitrary, so the clock and the node come first. */
static fv_status explain(const struct demuxer *self, const char *action, int error)
{
    const char *uri = self->uri;
    if (fv_node_stopping(self->node))
        return FV_END;
    if (self->timed_out)
        return fv_fail(FV_TIMEOUT, "%s sent no video for %g seconds; check it, or raise `timeout`",
                       uri, self->timeout);
    if (error == AVERROR_HTTP_UNAUTHORIZED && digest_is_unsupported(self->node, self->options))
        return fv_fail(FV_INVALID,
                       "%s asks for a SHA digest of the password, which FFmpeg can't make; in the "
                       "camera's security settings, set the digest algorithm to MD5 alone",
                       uri);
    if (error == AVERROR_HTTP_UNAUTHORIZED || error == AVERROR_HTTP_FORBIDDEN)
        return fv_fail(FV_INVALID, "%s refused the user or the password (%d); check both", uri,
                       error == AVERROR_HTTP_FORBIDDEN ? 403 : 401);
    if (tls_tunnel_was_redirected(self->tunnel))
        return fv_fail(FV_FAILED,
                       "can't %s %s: it redirects to a server that would not be verified; give "
                       "that one's URL, or set `tls_verify: false`",
                       action, uri);
    if (self->tls_failed)
        return fv_fail(FV_FAILED,
                       "can't %s %s: TLS failed; if the certificate is not trusted, or is for "
                       "another name, " TLS_ADVICE,
                       action, uri);
    if (self->tls.verify && !self->stream && g_str_has_prefix(uri, "https:") && strstr(uri, ".mpd"))
        return fv_fail(FV_FAILED,
                       "can't %s %s: FFmpeg does not verify the servers of DASH; use HLS, or set "
                       "`tls_verify: false`",
                       action, uri);
    const fv_status status = may_pass(self, error) ? FV_TIMEOUT : FV_FAILED;
    if (error == AVERROR_INVALIDDATA && address_has_scheme(uri, "rtsp"))
        return fv_fail(status, "can't %s %s: its answer was cut off, or is not RTSP", action, uri);
    if (error == AVERROR_EOF && is_address(uri))
        return fv_fail(status, "can't %s %s: it closed the connection", action, uri);
    if (error == AVERROR_INVALIDDATA || error == AVERROR_EOF)
        return fv_fail(status, "can't %s %s: it is truncated, damaged, or no video or picture",
                       action, uri);
    return fv_fail(status, "can't %s %s: %s", action, uri, av_err2str(error));
}

/* libavdevice brings in dozens of libraries, so only a camera pays for loading it. */
static void *load_devices(G_GNUC_UNUSED void *unused)
{
    void (*register_all)(void);
    if (fv_load_symbol(DEVICE_LIBRARY, "avdevice_register_all", (void **)&register_all) == FV_OK)
        register_all();
    return (void *)av_find_input_format("v4l2");
}

static bool sends_jpegs(const struct demuxer *self, AVIOContext *io)
{
    uint8_t *type = NULL;
    av_opt_get(io, "mime_type", AV_OPT_SEARCH_CHILDREN, &type);
    const bool sends =
        type && ((av_stristart((char *)type, "multipart/", NULL) && avio_size(io) <= 0) ||
                 (av_stristart((char *)type, "image/jpeg", NULL) && self->options->poll > 0));
    av_free(type);
    return sends;
}

/* FFmpeg passes no TLS options on to the parts of a playlist, so each opening gets them here. What
 * it opens by other ways, as 5.1 does for DASH, meets the blacklist. */
static int open_io(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                   AVDictionary **options)
{
    struct demuxer *self = format->opaque;
    AVDictionary *own = NULL;
    options = options ? options : &own;
    av_dict_set_int(options, "tls_verify", self->tls.verify, 0);
    if (is_given(self->tls.ca_file))
        av_dict_set(options, "ca_file", self->tls.ca_file, 0);
    char *blacklist = g_steal_pointer(&format->protocol_blacklist);
    const int result = self->open_io(format, io, url, flags, options);
    format->protocol_blacklist = blacklist;
    av_dict_free(&own);

    /* With a format set, FFmpeg guesses none. */
    if (result >= 0 && !format->iformat && sends_jpegs(self, *io)) {
        format->iformat = av_find_input_format("mjpeg");
        self->reads_jpegs = format->iformat != NULL;
    }

    /* A connection that breaks has other codes. */
    self->tls_failed |=
        result == AVERROR(EIO) && self->tls.verify && !g_str_has_prefix(url, "file:");
    /* HLS goes on to the next segment. */
    self->holes.missing_segments +=
        result < 0 && format->iformat && av_match_name("hls", format->iformat->name);
    return result;
}

static fv_status open_url(struct demuxer *self, const char *url, const AVInputFormat *format,
                          const char *settings)
{
    self->format = avformat_alloc_context();
    if (!self->format)
        return fv_fail(FV_FAILED, "out of memory for a video");
    self->format->interrupt_callback = (AVIOInterruptCB){should_give_up, self};
    self->format->opaque = self;
    self->open_io = self->format->io_open;
    self->format->io_open = open_io;
    /* A device ignores the interrupt callback, so it has to be polled. */
    if (demuxer_is_device(url))
        self->format->flags |= AVFMT_FLAG_NONBLOCK;

    AVDictionary *options = NULL;
    av_dict_parse_string(&options, settings, "=", " ", 0);
    if (self->tls.verify)
        av_dict_set(&options, "protocol_blacklist", "tls", 0);
    start_waiting(self);
    const int result = avformat_open_input(&self->format, url, format, &options);
    av_dict_free(&options);
    self->transport_refused = result == AVERROR(EPROTONOSUPPORT);
    return result < 0 ? explain(self, "open", result) : FV_OK;
}

static fv_status probe(struct demuxer *self)
{
    start_waiting(self);
    const int result = avformat_find_stream_info(self->format, NULL);
    return result < 0 || should_give_up(self) ? explain(self, "read", result) : FV_OK;
}

/* An MP4's index says all that probing would learn of these codecs by decoding the first frames. */
static bool is_described(AVFormatContext *format)
{
    const int best = av_find_best_stream(format, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (best < 0 || !av_match_name("mp4", format->iformat->name))
        return false;
    const AVStream *stream = format->streams[best];
    const AVCodecParameters *codec = stream->codecpar;
    return (codec->codec_id == AV_CODEC_ID_H264 || codec->codec_id == AV_CODEC_ID_HEVC) &&
           codec->extradata_size > 0 && stream->nb_frames > 0 && stream->avg_frame_rate.num > 0 &&
           stream->duration > 0;
}

/* The prefix and the setting keep "cam:1.mp4" and "a%d.gif" from being read as more than names. */
static fv_status open_file(struct demuxer *self)
{
    self->timeout = 0;
    g_autofree char *url = g_strconcat("file:", self->uri, NULL);
    FV_TRY(open_url(self, url, NULL, "pattern_type=none flv_full_metadata=1"));
    return is_described(self->format) ? FV_OK : probe(self);
}

static fv_status open_camera(struct demuxer *self)
{
    static GOnce loaded = G_ONCE_INIT;
    const AVInputFormat *format = g_once(&loaded, load_devices, NULL);
    if (!format)
        return fv_fail(FV_FAILED, "cameras need FFmpeg's " DEVICE_LIBRARY ", with V4L2 in it");
    self->live = true;
    g_autofree char *settings = NULL;
    FV_TRY(webcam_choose_mode(self->options, &settings));
    fv_node_log(self->node, FV_LOG_DEBUG, "opening %s with: %s", self->uri, settings);
    return open_url(self, self->uri, format, settings);
}

static fv_status open_address(struct demuxer *self, const char *settings)
{
    start_waiting(self);
    fv_status status = address_find_host(self->uri, should_give_up, self);
    if (status == FV_OK)
        status = tls_tunnel_open(self->uri, self->tls, should_give_up, self, &self->tunnel);
    if (status == FV_END)
        return explain(self, "open", AVERROR_EXIT);
    if (status != FV_OK)
        return fv_fail(status, "can't open %s: %s", self->uri, fv_error_message());
    g_autofree char *url = tls_tunnel_url(self->tunnel, self->uri, self->options->login);
    return open_url(self, url, NULL, settings);
}

/* The session's description names the codec; probing would only delay the first frame. Over TCP, a
 * reorder queue would count gaps, but drop all that follows a step back in the packets' numbers. */
static fv_status open_rtsp(struct demuxer *self)
{
    self->live = true;
    fv_status status = open_address(self, "rtsp_transport=tcp allowed_media_types=video");
    if (self->transport_refused && !g_str_equal(g_uri_peek_scheme(self->uri), "rtsps"))
        status = open_address(self, "rtsp_transport=udp+udp_multicast allowed_media_types=video");
    FV_TRY(status);
    return self->format->nb_streams > 0 ? FV_OK : probe(self);
}

static fv_status open_http(struct demuxer *self)
{
    FV_TRY(open_address(self, "analyzeduration=500000 pattern_type=none"));
    if (!self->reads_jpegs)
        FV_TRY(probe(self));
    const AVFormatContext *format = self->format;
    const enum setting live = self->options->live;
    self->playlist = av_match_name(format->iformat->name, "hls,dash");
    self->live = live != SETTING_AUTO
                     ? live == SETTING_ON
                     : format->duration <= 0 && (self->playlist || avio_size(format->pb) <= 0);
    return FV_OK;
}

static bool is_pictures(const struct demuxer *self)
{
    const char *name = self->format->iformat->name;
    return g_str_has_suffix(name, "_pipe") || av_match_name(name, "image2,mjpeg,mpjpeg");
}

static void judge_by_speed(struct demuxer *self)
{
    if (!self->live || !address_has_scheme(self->uri, "http") || self->playlist ||
        self->options->live != SETTING_AUTO || is_pictures(self))
        return;
    start_waiting(self);
    self->live = !download_is_recording(self->format, self->stream, &self->unseen, &self->began);
    self->seems_live = self->live;
    if (!self->live)
        fv_node_log(self->node, FV_LOG_INFO,
                    "%s comes faster than it plays, and is read as a file; `live: true` makes it a "
                    "camera",
                    self->uri);
}

/* FFmpeg offers an album's cover as video, and a text file as a film of a terminal. */
static bool is_video(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
           stream->codecpar->codec_id != AV_CODEC_ID_ANSI;
}

static fv_status choose_stream(struct demuxer *self)
{
    const int asked = self->options->video_track;
    const int best = av_find_best_stream(self->format, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    int count = 0, chosen = 0;
    for (int i = 0; i < (int)self->format->nb_streams; i++) {
        if (!is_video(self->format->streams[i]))
            continue;
        count++;
        if (asked ? count == asked : i == best || count == 1) {
            self->stream = self->format->streams[i];
            chosen = count;
        }
    }
    const bool audio = av_find_best_stream(self->format, AVMEDIA_TYPE_AUDIO, -1, -1, NULL, 0) >= 0;
    if (count == 0)
        return fv_fail(FV_FAILED, "%s has no video%s", self->uri, audio ? ", only audio" : "");
    if (!chosen)
        return fv_fail(FV_FAILED, "`video_track` is %d, but %s has only %d", asked, self->uri,
                       count);
    /* A playlist's are one video in several sizes. */
    if (count > 1 && !asked)
        fv_log_once(self->playlist ? FV_LOG_INFO : FV_LOG_WARNING,
                    "%s has %d video tracks, and only number %d is read; `video_track` chooses",
                    self->uri, count, chosen);
    return FV_OK;
}

fv_status demuxer_open(struct demuxer *self, fv_node *node, const struct video_options *options)
{
    const char *uri = options->uri;
    *self = (struct demuxer){.node = node,
                             .options = options,
                             .uri = uri,
                             .tls = options->tls,
                             .timeout = options->timeout};
    if (address_has_scheme(uri, "rtsp"))
        FV_TRY(open_rtsp(self));
    else if (address_has_scheme(uri, "http"))
        FV_TRY(open_http(self));
    else if (is_address(uri))
        return fv_fail(FV_FAILED, "can't open %s: give a path, or an rtsp, http or https URL", uri);
    else
        FV_TRY(demuxer_is_device(uri) ? open_camera(self) : open_file(self));
    FV_TRY(choose_stream(self));
    judge_by_speed(self);
    holes_init(&self->holes, self->format, self->stream);
    self->depth = !self->live && av_match_name(self->format->iformat->name, "mpegts,hls");
    return FV_OK;
}

void demuxer_close(struct demuxer *self)
{
    g_queue_clear_full(&self->ahead, packet_free);
    g_queue_clear_full(&self->unseen, packet_free);
    g_clear_pointer(&self->ending_message, g_free);
    avformat_close_input(&self->format);
    g_clear_pointer(&self->tunnel, tls_tunnel_free);
}

static fv_status explain_end(struct demuxer *self, int error)
{
    AVIOContext *input = self->format->pb;
    if (should_give_up(self) || self->tls_failed)
        return explain(self, "read", error);
    if (self->packets == 1 && is_pictures(self) && is_address(self->uri) && !self->reads_jpegs)
        fv_log_once(FV_LOG_INFO,
                    "%s is one picture; for a camera's snapshots, `poll: 1s` fetches it again and "
                    "again",
                    self->uri);
    /* Sent with no length, a lone picture looks like live video until it has ended. */
    if (self->live && self->packets == 1 && g_str_has_suffix(self->format->iformat->name, "_pipe"))
        return FV_END;
    if (self->live && self->format->duration <= 0)
        return fv_fail(FV_TIMEOUT, "lost %s: %s", self->uri,
                       error == AVERROR_EOF ? "it closed the connection" : av_err2str(error));
    if (input && !input->seekable && self->packets == 0 &&
        av_match_name("mp4", self->format->iformat->name))
        return fv_fail(FV_FAILED,
                       "can't read %s: an MP4 whose index is at its end can't be streamed; save it "
                       "with '-movflags faststart', or use a server that takes range requests",
                       self->uri);
    if (input && input->error < 0 && input->error != AVERROR_EOF)
        return explain(self, "read", input->error);
    if (self->cut_short ||
        (input && is_truncated(self->format, self->stream, self->holes.furthest)))
        return fv_fail(FV_FAILED, "%s is truncated; the frames before the cut were read",
                       self->uri);
    if (input && !self->live && holes_at_end(&self->holes))
        return fv_fail(FV_FAILED, "%s is damaged, and its end is lost; the frames before were read",
                       self->uri);
    return error == AVERROR_EOF ? FV_END : explain(self, "read", error);
}

/* Whether the input ended in the middle of it. */
static bool is_partial(const struct demuxer *self, const AVPacket *packet)
{
    const AVInputFormat *format = self->format->iformat;
    if (!self->format->pb || !self->format->pb->eof_reached || self->unseen.length > 0)
        return false;
    if (!self->live && av_match_name(format->name, "mjpeg,jpeg_pipe"))
        return !bitstream_jpeg_ends(packet) && packet->size > 2 && AV_RB16(packet->data) == 0xffd8;
    /* A playlist has been read to its end long before its video. */
    return (packet->flags & AV_PKT_FLAG_CORRUPT) && !av_match_name("hls", format->name);
}

static void inspect(struct demuxer *self, AVPacket *packet)
{
    holes_inspect(&self->holes, packet, g_queue_peek_tail(&self->ahead));
    if (packet->stream_index != self->stream->index)
        return;
    if (bitstream_is_blanked(self->stream->codecpar, packet))
        packet->flags |= AV_PKT_FLAG_CORRUPT;
    /* As for a frame that an edit list hides, none is expected. */
    if (bitstream_is_only_headers(self->stream->codecpar, packet))
        packet->flags |= AV_PKT_FLAG_DISCARD;
    if (self->on_packet)
        self->on_packet(self->user, packet);
}

static void count_lost(struct demuxer *self, int64_t count)
{
    fv_node_count_lost_packets(self->node, count);
    fv_log_once(FV_LOG_WARNING,
                "packets of %s are being lost, and are counted; check the network, or lower the "
                "camera's bit rate",
                self->uri);
}

/* FFmpeg tells of them nowhere else. */
static void hear_of_loss(const char *message, void *self)
{
    static const char prefix[] = "RTP: missed ";
    if (g_str_has_prefix(message, prefix))
        count_lost(self, g_ascii_strtoll(message + strlen(prefix), NULL, 10));
}

/* As av_read_frame(). */
static int read_any_packet(struct demuxer *self, AVPacket *packet)
{
    AVPacket *unseen = g_queue_pop_head(&self->unseen);
    if (unseen) {
        av_packet_move_ref(packet, unseen);
        packet_free(unseen);
        return 0;
    }
    if (self->reads_jpegs)
        return mjpeg_read(&self->mjpeg, self->format->pb, packet);
    fv_watch_ffmpeg_log(hear_of_loss, self);
    const int result = av_read_frame(self->format, packet);
    fv_watch_ffmpeg_log(NULL, NULL);
    return result;
}

static fv_status read_packet(struct demuxer *self, AVPacket *packet)
{
    start_waiting(self);
    while (!should_give_up(self) && !self->tls_failed) {
        const int result = read_any_packet(self, packet);
        if (result == AVERROR(EAGAIN)) {
            FV_TRY(fv_node_wait(self->node, device_poll_interval));
            continue;
        }
        if (result < 0)
            return explain_end(self, result);
        const bool partial = is_partial(self, packet);
        if (!partial && !self->live)
            inspect(self, packet);
        if (packet->stream_index == self->stream->index && !partial) {
            if (self->live && (packet->flags & AV_PKT_FLAG_CORRUPT) && self->packets > 0)
                count_lost(self, 1);
            if (self->packets++ == 0 && self->live)
                self->first_packet = av_adler32_update(packet->pts, packet->data, packet->size);
            return FV_OK;
        }
        self->cut_short |= partial;
        av_packet_unref(packet);
    }
    return explain(self, "read", AVERROR_EXIT);
}

void demuxer_read_ahead(struct demuxer *self, guint depth, packet_fn on_packet, void *user)
{
    self->depth = MAX(self->depth, depth);
    self->on_packet = on_packet;
    self->user = user;
}

fv_status demuxer_read(struct demuxer *self, AVPacket *packet)
{
    while (self->ending == FV_OK && self->ahead.length <= self->depth) {
        AVPacket *fresh = av_packet_alloc();
        const double began = clock_now();
        self->ending =
            fresh ? read_packet(self, fresh) : fv_fail(FV_FAILED, "out of memory for a video");
        if (self->live || self->timeout > 0 || (self->format->pb && !self->format->pb->seekable))
            self->waited += clock_now() - began;
        if (self->ending == FV_OK) {
            g_queue_push_tail(&self->ahead, fresh);
        } else {
            self->ending_message = g_strdup(fv_error_message());
            packet_free(fresh);
        }
    }
    AVPacket *next = g_queue_pop_head(&self->ahead);
    if (!next)
        return self->ending == FV_END ? FV_END : fv_fail(self->ending, "%s", self->ending_message);
    av_packet_move_ref(packet, next);
    packet_free(next);
    return FV_OK;
}

static const int32_t *display_matrix(const AVStream *stream)
{
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
    const AVPacketSideData *found =
        av_packet_side_data_get(stream->codecpar->coded_side_data,
                                stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return found ? (const int32_t *)found->data : NULL;
#else
    return (const int32_t *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

/* av_display_rotation_get() can't tell the mirrored orientations apart. */
fv_orientation demuxer_orientation(const struct demuxer *self)
{
    const int32_t *matrix = display_matrix(self->stream);
    if (!matrix)
        return FV_UPRIGHT;
    const bool transposed = llabs(matrix[1]) > llabs(matrix[0]);
    return (transposed ? FV_TRANSPOSE : 0) | (matrix[transposed ? 3 : 0] < 0 ? FV_FLIP_X : 0) |
           (matrix[transposed ? 1 : 4] < 0 ? FV_FLIP_Y : 0);
}
