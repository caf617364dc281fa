#include "source/concealment.h"

#ifdef AV_CODEC_FLAG_COPY_OPAQUE
void packet_set_serial(AVPacket *packet, int64_t serial)
{
    packet->opaque = GSIZE_TO_POINTER(serial);
}

int64_t frame_serial(const AVFrame *frame)
{
    return (int64_t)GPOINTER_TO_SIZE(frame->opaque);
}
#else
void packet_set_serial(AVPacket *packet, int64_t serial)
{
    packet->pos = serial;
}

int64_t frame_serial(const AVFrame *frame)
{
    return frame->pkt_pos;
}
#endif

/* Called with a thread's own context and frame, once the headers are read. Both live as long as the
 * decoder, and are left alone from the end of this packet until that thread gets its next.
 *
 * Before FFmpeg 6.1, H.264 flags only this frame, and one that is reordered comes out as another
 * thread's copy. HEVC and Motion JPEG flag nothing, and tell of bad pixels only when strict, which
 * from the start of a packet would refuse every frame of a camera with untidy headers. */
static int begin_pixels(AVCodecContext *decoder, AVFrame *frame, int flags)
{
    struct concealment *self = decoder->opaque;
    const int64_t serial = MAX(frame_serial(frame), 0);
    g_mutex_lock(&self->lock);
    const bool flags_frames = decoder->codec_id == AV_CODEC_ID_H264;
    decoder->err_recognition |= flags_frames ? 0 : AV_EF_EXPLODE;
    self->slots[serial % CONCEALMENT_SLOTS].thread = decoder;
    self->slots[serial % CONCEALMENT_SLOTS].frame = flags_frames ? frame : NULL;
    self->slots[serial % CONCEALMENT_SLOTS].serial = serial;
    g_mutex_unlock(&self->lock);
    return avcodec_default_get_buffer2(decoder, frame, flags);
}

void concealment_attach(struct concealment *self, AVCodecContext *decoder, bool live)
{
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
    decoder->flags |= AV_CODEC_FLAG_COPY_OPAQUE;
#endif
    if (live)
        return;
    const enum AVCodecID codec = decoder->codec_id;
    if (codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_MJPEG ||
        (codec == AV_CODEC_ID_H264 && avcodec_version() < AV_VERSION_INT(60, 31, 0))) {
        decoder->opaque = self;
        decoder->get_buffer2 = begin_pixels;
#if LIBAVCODEC_VERSION_MAJOR < 60
        G_GNUC_BEGIN_IGNORE_DEPRECATIONS
        decoder->thread_safe_callbacks = 1;
        G_GNUC_END_IGNORE_DEPRECATIONS
#endif
    }
    /* Its frame threads lose the flags too, and it is quick without them. */
    if (codec == AV_CODEC_ID_MPEG4)
        decoder->thread_type = FF_THREAD_SLICE;
}

void concealment_clear(struct concealment *self)
{
    g_mutex_clear(&self->lock);
}

bool concealment_is_watched(const AVCodecContext *decoder)
{
    return decoder->get_buffer2 == begin_pixels;
}

int64_t concealment_next(struct concealment *self, int64_t finished)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (int i = 0; i < CONCEALMENT_SLOTS; i++) {
        if (!self->slots[i].thread || self->slots[i].serial > finished)
            continue;
        g_steal_pointer(&self->slots[i].thread)->err_recognition &= ~AV_EF_EXPLODE;
        const AVFrame *frame = self->slots[i].frame;
        if (frame && frame->decode_error_flags && self->slots[i].serial > 0)
            return self->slots[i].serial;
    }
    return 0;
}
