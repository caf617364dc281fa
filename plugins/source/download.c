#include "source/download.h"

#include "common/clock.h"

enum {
    MAX_BYTES = 64 << 20,
    MAX_PACKETS = 20000,
};

/* In seconds. */
static const double window = 0.25;       /* over which the speed is judged */
static const double longest_buffer = 15; /* a camera starts with all since its last key frame */
static const double shortest_recording = 1;
static const double usual_duration = 1.0 / 30;

static const double least_speed = 2;

bool download_is_recording(AVFormatContext *format, const AVStream *stream, GQueue *packets,
                           double *heard_at)
{
    const double began = clock_now();
    double played = 0, judged_at = began, played_then = 0;
    for (int64_t bytes = 0; bytes < MAX_BYTES && packets->length < MAX_PACKETS;) {
        AVPacket *packet = av_packet_alloc();
        const int result = packet ? av_read_frame(format, packet) : AVERROR(ENOMEM);
        if (result < 0) {
            av_packet_free(&packet);
            return result == AVERROR_EOF && played >= shortest_recording &&
                   (format->pb->error == 0 || format->pb->error == AVERROR_EOF);
        }
        g_queue_push_tail(packets, packet);
        bytes += packet->size;
        if (packet->stream_index == stream->index)
            played += packet->duration > 0 ? (double)packet->duration * av_q2d(stream->time_base)
                                           : usual_duration;
        const double now = clock_now();
        /* The timeout is for silence, and judging may take longer. */
        if (packet->stream_index == stream->index)
            *heard_at = now;
        if (played - (now - began) > longest_buffer)
            return true;
        if (now < judged_at + window)
            continue;
        if (played - played_then < least_speed * (now - judged_at))
            return false;
        judged_at = now;
        played_then = played;
    }
    return true;
}
