#include "source/truncation.h"

#include <libavutil/avstring.h>

enum {
    EBML_HEADER = 0x1a45dfa3,
    MATROSKA_SEGMENT = 0x18538067,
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

bool is_truncated(AVFormatContext *format, AVStream *stream)
{
    const int64_t size = avio_size(format->pb);
    if (size <= 0)
        return false;
    if (av_match_name("mp4", format->iformat->name)) {
        const int count = avformat_index_get_entries_count(stream);
        const AVIndexEntry *last = avformat_index_get_entry(stream, count - 1);
        return last && last->pos > size - last->size;
    }
    return declared_size(format->pb) > size;
}
