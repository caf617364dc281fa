#include "source/truncation.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

enum {
    EBML_HEADER = 0x1a45dfa3,
    MATROSKA_SEGMENT = 0x18538067,
    TS_SYNC = 0x47,
    TS_PACKET_SIZE = 188,
};

/* The size of a Matroska element, whose leading zeros count its bytes. 0 if it was left open. */
static int64_t read_element_size(AVIOContext *input)
{
    const int first = avio_r8(input);
    if (first == 0)
        return 0;
    const int length = 8 - av_log2(first);
    int64_t size = first & (0xff >> length);
    for (int i = 1; i < length; i++)
        size = size << 8 | avio_r8(input);
    return size == (INT64_C(1) << 7 * length) - 1 ? 0 : size;
}

/* The size that an AVI or Matroska file's header declares, or 0. */
static int64_t declared_size(AVIOContext *input)
{
    if (!(input->seekable & AVIO_SEEKABLE_NORMAL) || avio_seek(input, 0, SEEK_SET) < 0)
        return 0;
    const uint32_t signature = avio_rb32(input);
    if (signature == MKBETAG('R', 'I', 'F', 'F')) {
        const uint32_t size = avio_rl32(input);
        return size == UINT32_MAX ? 0 : size;
    }
    if (signature != EBML_HEADER || avio_skip(input, read_element_size(input)) < 0 ||
        avio_rb32(input) != MATROSKA_SEGMENT)
        return 0;
    const int64_t size = read_element_size(input);
    return avio_tell(input) + size;
}

/* Whether three transport packets in a row start at `last` and before it. */
static bool packets_start_at(AVIOContext *input, int64_t last, int64_t stride)
{
    for (int64_t at = last - 2 * stride; at <= last; at += stride) {
        if (avio_seek(input, at, SEEK_SET) < 0 || avio_r8(input) != TS_SYNC)
            return false;
    }
    return true;
}

/* Not by the file's size: a capture may start within a packet, and a recorder may pad its end. */
static bool ends_within_packet(AVFormatContext *format, int64_t size)
{
    int64_t stride = 0; /* some kinds have more bytes between their packets */
    av_opt_get_int(format->priv_data, "ts_packetsize", 0, &stride);
    if (!(format->pb->seekable & AVIO_SEEKABLE_NORMAL) || stride < TS_PACKET_SIZE)
        return false;
    for (int64_t left = stride; left > 0; left--) {
        if (packets_start_at(format->pb, size - left, stride))
            return left < TS_PACKET_SIZE;
    }
    return false;
}

bool is_truncated(AVFormatContext *format, AVStream *stream, int64_t packets_end)
{
    const int64_t size = avio_size(format->pb);
    if (size <= 0)
        return false;
    if (av_match_name("mp4", format->iformat->name)) {
        const int count = avformat_index_get_entries_count(stream);
        const AVIndexEntry *last = avformat_index_get_entry(stream, count - 1);
        return last && last->pos > size - last->size;
    }
    if (av_match_name("mpegts", format->iformat->name))
        return ends_within_packet(format, size);
    if (av_match_name("yuv4mpegpipe", format->iformat->name))
        return packets_end < size;
    if (av_match_name("flv", format->iformat->name)) {
        const AVDictionaryEntry *stated = av_dict_get(format->metadata, "filesize", NULL, 0);
        return stated && strtoll(stated->value, NULL, 10) > size;
    }
    return declared_size(format->pb) > size;
}
