#include "source/decoder.h"

#include "common/clock.h"
#include "source/bitstream.h"
#include "source/nvdec.h"

/* A camera that is joined between key frames gets this many times `timeout` to send one. */
static const double key_frame_patience = 6;

static const double warning_interval = 60; /* seconds */

/* On the CPU if `queue` is NULL. */
static fv_status open_codec(struct decoder *self, fv_queue *queue)
{
    const AVStream *stream = self->demuxer->stream;
    const char *name = avcodec_get_name(stream->codecpar->codec_id);
    const AVCodec *codec = avcodec_find_decoder(stream->codecpar->codec_id);
    if (!codec)
        return fv_fail(FV_FAILED, "this build of FFmpeg can't decode the %s video of %s", name,
                       self->demuxer->uri);
    const int width = stream->codecpar->width, height = stream->codecpar->height;
    if (MAX(width, height) > FV_MAX_IMAGE_SIDE || (int64_t)width * height > FV_MAX_IMAGE_PIXELS)
        return fv_fail(FV_FAILED, "%s is %dx%d, past the limit of %d pixels a side and %d in all",
                       self->demuxer->uri, width, height, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_PIXELS);
    self->codec = queue ? nvdec_new_context(codec->id, queue) : NULL;
    if (!self->codec && (self->codec = avcodec_alloc_context3(codec)))
        self->codec->thread_count = self->threads;
    if (!self->codec)
        return fv_fail(FV_FAILED, "out of memory for a video");
    self->codec->pkt_timebase = stream->time_base;
    self->codec->max_pixels = FV_MAX_IMAGE_PIXELS;
    concealment_attach(&self->concealment, self->codec, self->demuxer->live);
    int result = avcodec_parameters_to_context(self->codec, stream->codecpar);
    if (result < 0 || (result = avcodec_open2(self->codec, NULL, NULL)) < 0)
        return fv_fail(FV_FAILED, "can't decode the %s video of %s: %s", name, self->demuxer->uri,
                       av_err2str(result));
    return FV_OK;
}

fv_status decoder_open(struct decoder *self, struct demuxer *demuxer, int32_t threads,
                       int32_t every, bool will_skip)
{
    self->demuxer = demuxer;
    self->threads = threads;
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    self->ahead = av_frame_alloc();
    if (!self->packet || !self->frame || !self->ahead)
        return fv_fail(FV_FAILED, "out of memory for a video");
    FV_TRY(open_codec(self, fv_node_queue(demuxer->node)));
    if (fv_node_coded_is_wanted(demuxer->node))
        self->tap = packet_tap_new(demuxer->stream);
    seek_init(&self->seek, demuxer, will_skip);
    frame_skip_init(&self->frame_skip, demuxer, every);
    /* Joined between key frames, HEVC gives grey frames and does not flag them. */
    self->awaits_key_frame = self->codec->codec_id == AV_CODEC_ID_HEVC;
    return FV_OK;
}

void decoder_close(struct decoder *self)
{
    g_queue_clear_full(&self->held, (GDestroyNotify)frame_free);
    av_frame_free(&self->frame);
    av_frame_free(&self->ahead);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    concealment_clear(&self->concealment);
    reorder_clear(&self->reorder);
    frame_skip_clear(&self->frame_skip);
    seek_clear(&self->seek);
    packet_tap_free(self->tap);
}

void decoder_flush(struct decoder *self)
{
    avcodec_flush_buffers(self->codec);
    g_queue_clear_full(&self->held, (GDestroyNotify)frame_free);
    av_frame_unref(self->ahead);
    reorder_clear(&self->reorder);
    self->draining = false;
}

/* A camera loses a packet now and then, and a blemished frame serves it better than none. */
static void warn_of_damage(struct decoder *self)
{
    /* It is usually joined in the middle of something. */
    if (!self->has_decoded)
        return;
    self->untold++;
    if (self->told_at > 0 && clock_now() < self->told_at + warning_interval)
        return;
    fv_node_log(self->demuxer->node, FV_LOG_WARNING,
                "%s sends damaged video (errors: %" PRId64 "); frames may be missing or corrupt",
                self->demuxer->uri, self->untold);
    self->untold = 0;
    self->told_at = clock_now();
}

static void note_damage(struct decoder *self, int64_t serial)
{
    if (self->demuxer->live) {
        warn_of_damage(self);
        return;
    }
    if (!reorder_damage(&self->reorder, serial))
        return;
    /* A decoder may give up the frames that it holds as well. */
    reorder_doubt(&self->reorder, FRAME_SKIP_WINDOW);
    self->damaged_at = MAX(self->damaged_at, serial);
}

/* The latest packet that the decoder is done with; each further frame thread holds one. */
static int64_t finished_serial(const struct decoder *self)
{
    const bool delayed = self->codec->active_thread_type & FF_THREAD_FRAME;
    return self->serial - (delayed ? self->codec->thread_count - 1 : 0);
}

static void note_concealed(struct decoder *self, int64_t finished)
{
    for (int64_t serial; (serial = concealment_next(&self->concealment, finished));)
        note_damage(self, serial);
}

/* Takes the result of a call. Decoders recover at the next key frame, so an error ends nothing. */
static fv_status tolerate(struct decoder *self, int result)
{
    if (result == AVERROR(ENOMEM))
        return fv_fail(FV_FAILED, "out of memory while decoding %s", self->demuxer->uri);
    note_concealed(self, finished_serial(self));
    if (result >= 0)
        return FV_OK;
    /* Whose error it is can be told only if the delay is known. FFV1's is one less. */
    const int threads = self->codec->thread_count;
    if (self->demuxer->live || threads == 1 ||
        (self->codec->active_thread_type && !self->draining &&
         self->codec->codec_id != AV_CODEC_ID_FFV1))
        note_damage(self, finished_serial(self));
    else
        reorder_doubt(&self->reorder, threads);
    return FV_OK;
}

/* A decoder that was opened for NVDEC has one thread, and that of AV1 has no CPU to fall back on.
 * In the middle of other video it is kept, since it holds frames. */
static bool needs_cpu_decoder(const struct decoder *self)
{
    return nvdec_has_refused(self->codec) &&
           (!self->has_decoded || self->codec->codec_id == AV_CODEC_ID_AV1);
}

static fv_status reopen_on_cpu(struct decoder *self)
{
    /* It points into the decoder. */
    while (concealment_next(&self->concealment, INT64_MAX))
        continue;
    avcodec_free_context(&self->codec);
    return open_codec(self, NULL);
}

static fv_status send_packet(struct decoder *self, AVPacket *packet)
{
    const bool spared =
        self->next_index &&
        frame_skip_drops(&self->frame_skip, packet, self->next_index, &self->reorder, &self->seek);
    self->serial++;
    packet_tap_add(self->tap, packet);
    if (!self->demuxer->live &&
        (hole_before(packet) ||
         !bitstream_is_only_headers(self->demuxer->stream->codecpar, packet)))
        reorder_add(&self->reorder, packet, self->serial, spared);
    if (packet->flags & AV_PKT_FLAG_CORRUPT)
        note_damage(self, self->serial);
    packet_set_serial(packet, self->serial);
    self->codec->skip_frame = spared ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
    const int result = avcodec_send_packet(self->codec, packet);
    if (!needs_cpu_decoder(self))
        return tolerate(self, result);
    FV_TRY(reopen_on_cpu(self));
    return tolerate(self, avcodec_send_packet(self->codec, packet));
}

static fv_status feed(struct decoder *self)
{
    /* However the packets end, the frames that the decoder still holds come first. */
    if (seek_read(&self->seek, self->packet) != FV_OK) {
        self->draining = true;
        const int result = avcodec_send_packet(self->codec, NULL);
        return result == AVERROR_EOF ? seek_read(&self->seek, self->packet)
                                     : tolerate(self, result);
    }
    if (self->packet->flags & AV_PKT_FLAG_KEY)
        self->awaits_key_frame = false;
    const bool usable = !self->awaits_key_frame && self->packet->size > 0;
    const fv_status status = usable ? send_packet(self, self->packet) : FV_OK;
    av_packet_unref(self->packet);
    return status;
}

static fv_status decode_ahead(struct decoder *self)
{
    const struct demuxer *demuxer = self->demuxer;
    const double began = clock_now();
    const double patience = demuxer->timeout * (self->has_decoded ? 1 : key_frame_patience);
    while (!fv_node_stopping(demuxer->node)) {
        const int result = avcodec_receive_frame(self->codec, self->ahead);
        if (result >= 0) {
            const int64_t serial = frame_serial(self->ahead);
            note_concealed(self, MAX(serial, finished_serial(self)));
            if (self->ahead->decode_error_flags)
                note_damage(self, serial > 0 ? serial : self->serial);
            self->has_decoded = true;
            return FV_OK;
        }
        if (result == AVERROR_EOF)
            return seek_read(&self->seek, self->packet);
        /* The demuxer notices only silence, and not packets that never make a frame. */
        if (demuxer->live && !demuxer->timed_out && clock_now() > began + patience)
            return fv_fail(FV_TIMEOUT,
                           "%s sent nothing that can be decoded for %g seconds; check it, or raise "
                           "`timeout`",
                           demuxer->uri, patience);
        FV_TRY(result == AVERROR(EAGAIN) ? feed(self) : tolerate(self, result));
    }
    return FV_END;
}

static bool must_hold(const struct decoder *self, const AVFrame *frame)
{
    enum {
        MAX_B_FRAMES = 16
    };
    /* NVDEC flags nothing, and has few surfaces to spare. */
    return !self->demuxer->live && !frame->hw_frames_ctx && !concealment_is_watched(self->codec) &&
           self->held.length <= MAX_B_FRAMES &&
           reorder_awaits_earlier(&self->reorder, frame_serial(frame));
}

/* Puts the next frame in `ahead`, once it is known whether those that it refers to are damaged. */
static fv_status decode_and_hold(struct decoder *self)
{
    while (!self->held.head || must_hold(self, self->held.head->data)) {
        const fv_status status = decode_ahead(self);
        if (status != FV_OK && self->draining && self->held.head)
            break;
        FV_TRY(status);
        reorder_note_output(&self->reorder, frame_serial(self->ahead));
        AVFrame *frame = av_frame_alloc();
        if (!frame)
            return fv_fail(FV_FAILED, "out of memory for a video");
        av_frame_move_ref(frame, self->ahead);
        g_queue_push_tail(&self->held, frame);
    }
    av_frame_move_ref(self->ahead, self->held.head->data);
    frame_free(g_queue_pop_head(&self->held));
    return FV_OK;
}

fv_status decoder_read(struct decoder *self, struct ordered_frame *next)
{
    for (;;) {
        const fv_status status = self->ahead->buf[0] ? FV_OK : decode_and_hold(self);
        if (status != FV_OK) {
            const bool whole = self->has_decoded && !fv_node_stopping(self->demuxer->node);
            return whole && reorder_take(&self->reorder, 0, next) ? FV_OK : status;
        }
        const int64_t serial = frame_serial(self->ahead);
        if (reorder_take(&self->reorder, serial > 0 ? serial : -1, next))
            break;
        av_frame_unref(self->ahead);
    }
    if (next->outcome != FRAME_DECODED)
        return FV_OK;
    av_frame_unref(self->frame);
    av_frame_move_ref(self->frame, self->ahead);
    next->pts = self->frame->best_effort_timestamp;
#if LIBAVUTIL_VERSION_MAJOR >= 58
    next->duration = self->frame->duration;
#else
    next->duration = self->frame->pkt_duration;
#endif
    return FV_OK;
}
