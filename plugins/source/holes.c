#include "source/holes.h"

#include <glib.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>

enum {
    /* The most that each container ordinarily puts between two packets. */
    MATROSKA_OVERHEAD = 128,
    FLV_OVERHEAD = 512,
    OGG_OVERHEAD = 1024,
    OTHER_OVERHEAD = 4096,
    /* Ogg states a time only once a page. */
    UNTIMED_FRAMES = 64,
    /* ASF gives the first frames after a hole the position of the hole. */
    MISPLACED_FRAMES = 16,
    /* What an index at the end of a file takes: for itself, and for an entry. */
    INDEX_SIZE = 512,
    INDEX_ENTRY_SIZE = 40,
    AVI_CHUNK_HEADER = 8,
    TS_SYNC = 0x47,
    TS_PACKET_SIZE = 188,
};

/* Seconds by which a sound file may end before the time that it states. */
static const double duration_tolerance = 0.25;

static bool is(const struct holes *self, const char *name)
{
    return av_match_name(name, self->format->iformat->name);
}

void holes_init(struct holes *self, AVFormatContext *format, AVStream *stream)
{
    *self = (struct holes){.format = format,
                           .stream = stream,
                           .missing_segments = self->missing_segments,
                           .video_position = -1,
                           .time = AV_NOPTS_VALUE};
}

static int64_t overhead(const struct holes *self)
{
    if (is(self, "matroska"))
        return MATROSKA_OVERHEAD;
    if (is(self, "flv"))
        return FLV_OVERHEAD;
    if (is(self, "ogg"))
        return OGG_OVERHEAD;
    return MAX(OTHER_OVERHEAD, 2 * (int64_t)self->format->packet_size);
}

static void count_bytes(struct holes *self, const AVPacket *packet)
{
    /* Packets that were stored together have one position, or none. */
    if (packet->pos > self->position) {
        if (self->end > 0 && packet->pos - self->end > overhead(self))
            self->suspicion = is(self, "ogg") ? UNTIMED_FRAMES : 1;
        self->position = self->end = packet->pos;
    }
    self->end += packet->size;
    for (int i = 0; i < packet->side_data_elems; i++)
        self->end += (int64_t)packet->side_data[i].size;
    self->furthest = MAX(self->furthest, packet->pos + packet->size);
    if (packet->pts != AV_NOPTS_VALUE) {
        const double tick = av_q2d(self->format->streams[packet->stream_index]->time_base);
        self->seconds = MAX(self->seconds, ((double)packet->pts + (double)packet->duration) * tick);
    }
}

/* FFmpeg times an AVI by counting its frames. The index says how many there were. */
static int64_t avi_frames_lost(struct holes *self, AVPacket *packet)
{
    if (packet->dts == AV_NOPTS_VALUE)
        return 0;
    const int64_t chunk = packet->pos - AVI_CHUNK_HEADER;
    int index = av_index_search_timestamp(self->stream, packet->dts + self->shift, AVSEEK_FLAG_ANY);
    const AVIndexEntry *entry = avformat_index_get_entry(self->stream, index);
    const bool passed = entry && entry->pos > self->video_position && entry->pos < chunk;
    while (passed && entry && entry->pos < chunk)
        entry = avformat_index_get_entry(self->stream, ++index);
    const int64_t lost =
        passed && entry && entry->pos == chunk ? entry->timestamp - packet->dts - self->shift : 0;
    self->shift += lost;
    packet->dts += self->shift;
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts += self->shift;
    return lost;
}

/* Reads the transport packets since the video's last one again. FFmpeg says nothing of bytes that
 * are none, and not always of a counter that skips. The counter also does where clips are joined.
 */
static bool ts_is_broken(const struct holes *self, const AVPacket *packet)
{
    AVIOContext *input = self->format->pb;
    int64_t stride = 0;
    av_opt_get_int(self->format->priv_data, "ts_packetsize", 0, &stride);
    if (!(input->seekable & AVIO_SEEKABLE_NORMAL) || stride < TS_PACKET_SIZE ||
        self->video_position < 0)
        return false;
    const int64_t resume = avio_tell(input);
    bool broken = false;
    int counter = -1;
    for (int64_t at = self->video_position; at <= packet->pos && !broken; at += stride) {
        avio_seek(input, at + stride - TS_PACKET_SIZE, SEEK_SET);
        const uint32_t header = avio_rb32(input);
        broken = header >> 24 != TS_SYNC;
        const bool has_payload = header & 0x10;
        if ((int)(header >> 8 & 0x1fff) == self->stream->id && has_payload) {
            const bool skips = counter >= 0 && ((header - counter) & 0xf) != 1;
            broken |= skips && !(at == packet->pos && (packet->flags & AV_PKT_FLAG_KEY));
            counter = (int)(header & 0xf);
        }
    }
    avio_seek(input, resume, SEEK_SET);
    return broken;
}

/* FFmpeg flags a skip of the counter a packet early, since its parser holds one back. So the packet
 * after the flagged one is in doubt, and it is sound if a new clip starts after it. */
static bool ts_follows_loss(struct holes *self, AVPacket *packet, AVPacket *previous)
{
    const bool lost = (self->since_break & 2) && !(packet->flags & AV_PKT_FLAG_KEY);
    if (lost && previous)
        previous->flags |= AV_PKT_FLAG_CORRUPT;
    self->since_break = (self->since_break << 1 | !!(packet->flags & AV_PKT_FLAG_CORRUPT)) & 3;
    packet->flags &= ~AV_PKT_FLAG_CORRUPT;
    return lost;
}

/* By how much the packet is later than due, if that is over half a frame; else 0. */
static int64_t lateness(struct holes *self, const AVPacket *packet)
{
    /* Matroska stores only the times at which frames are shown. */
    const bool shown = is(self, "matroska");
    const int64_t time = shown ? packet->pts : packet->dts;
    const bool known = self->time != AV_NOPTS_VALUE;
    const int64_t due = known ? av_sat_add64(self->time, self->duration) : AV_NOPTS_VALUE;
    const int64_t late = known && time != AV_NOPTS_VALUE ? av_sat_sub64(time, due) : 0;
    self->time = time == AV_NOPTS_VALUE ? due : shown ? MAX(self->time, time) : time;
    const bool notable = late > self->duration / 2;
    self->duration = packet->duration > 0 ? packet->duration : self->duration;
    return notable ? late : 0;
}

static bool explains_gap(struct holes *self, const AVPacket *packet, bool follows_loss)
{
    if (self->missing_segments > 0) {
        self->missing_segments--;
        return true;
    }
    if (is(self, "mpegts") || is(self, "hls"))
        return follows_loss || (is(self, "mpegts") && ts_is_broken(self, packet));
    /* An MP4 is read by its index, in any order, so the decoder gets whatever damage it has. */
    return !is(self, "mp4") && self->suspicion > 0;
}

void holes_inspect(struct holes *self, AVPacket *packet, AVPacket *previous)
{
    count_bytes(self, packet);
    if (packet->stream_index != self->stream->index)
        return;
    const bool follows_loss =
        (is(self, "mpegts") || is(self, "hls")) && ts_follows_loss(self, packet, previous);
    int64_t lost = is(self, "avi") ? avi_frames_lost(self, packet) : lateness(self, packet);
    if (lost > 0 && !is(self, "avi") && !explains_gap(self, packet, follows_loss)) {
        lost = 0;
        self->after_gap = is(self, "asf") ? MISPLACED_FRAMES : 0;
    } else if (self->after_gap > 0) {
        self->after_gap--;
        packet->flags |= self->suspicion > 0 ? AV_PKT_FLAG_CORRUPT : 0;
    }
    if (lost > 0 && !(packet->flags & AV_PKT_FLAG_KEY))
        packet->flags |= AV_PKT_FLAG_CORRUPT;
    packet->opaque = GSIZE_TO_POINTER(MAX(lost, 0));
    self->suspicion = lost > 0 ? 0 : MAX(self->suspicion - 1, 0);
    self->video_position = MAX(self->video_position, packet->pos);
    self->packets++;
    self->key_frames += !!(packet->flags & AV_PKT_FLAG_KEY);
}

int64_t hole_before(const AVPacket *packet)
{
    return (int64_t)GPOINTER_TO_SIZE(packet->opaque);
}

/* Whether more of the file is left than an index of so many entries would take. */
static bool has_unread_end(const struct holes *self, int64_t entries)
{
    return avio_size(self->format->pb) - self->furthest > INDEX_SIZE + INDEX_ENTRY_SIZE * entries;
}

bool holes_at_end(const struct holes *self)
{
    const AVFormatContext *format = self->format;
    const double start = format->start_time > 0 ? (double)format->start_time / AV_TIME_BASE : 0;
    const double stated = (double)format->duration / AV_TIME_BASE - duration_tolerance;
    if (self->missing_segments > 0)
        return self->seconds - start < stated;
    if (is(self, "avi")) {
        const int count = avformat_index_get_entries_count(self->stream);
        const AVIndexEntry *last = avformat_index_get_entry(self->stream, count - 1);
        return last && last->pos > self->video_position && self->packets < count;
    }
    if (is(self, "matroska") || is(self, "flv"))
        return self->seconds < stated && has_unread_end(self, self->key_frames);
    /* One in fragments states no count, and FFmpeg stops at the first that it can't read. */
    return is(self, "mp4") && self->stream->nb_frames == 0 &&
           has_unread_end(self, self->packets * format->nb_streams);
}
