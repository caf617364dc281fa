#include "source/bitstream.h"

#include <glib.h>
#include <libavutil/intreadwrite.h>

enum {
    SHORTEST_RUN = 32,
    NAL_LENGTH_SIZE = 4,
    H264_SEI = 6, /* the types from this one to the next hold no picture */
    H264_FILLER = 12,
    JPEG_START_OF_SCAN = 0xda,
    JPEG_END = 0xd9,
    /* A flat JPEG picture may be all zeros, but takes far less than a byte for so many pixels. */
    JPEG_PIXELS_A_ZERO = 16,
};

/* The byte after the first run of at least `length` zeros; NULL if there is no such byte. */
static const uint8_t *after_zeros(const uint8_t *at, const uint8_t *end, ptrdiff_t length)
{
    static const uint8_t zeros[SHORTEST_RUN];
    const uint8_t *run;
    while ((run = memmem(at, end - at, zeros, sizeof zeros))) {
        for (at = run; at < end && !*at;)
            at++;
        if (at < end && at - run >= length)
            return at;
    }
    return NULL;
}

/* Zeros may only pad a NAL unit, so nothing but a start code follows them. */
static bool units_are_blanked(const uint8_t *at, const uint8_t *end)
{
    while ((at = after_zeros(at, end, SHORTEST_RUN)) && *at == 1)
        continue;
    return at;
}

/* Units come after their lengths, or after start codes. Other damage is the decoder's to find. */
static bool nal_is_blanked(const AVCodecParameters *codec, const uint8_t *at, const uint8_t *end)
{
    const bool has_lengths = codec->extradata_size > 2 && AV_RB24(codec->extradata) > 1;
    if (!has_lengths)
        return units_are_blanked(at, end);
    while (end - at > NAL_LENGTH_SIZE && AV_RB32(at) <= end - at - NAL_LENGTH_SIZE) {
        const uint8_t *unit = at + NAL_LENGTH_SIZE;
        at = unit + AV_RB32(at);
        if (units_are_blanked(unit, at))
            return true;
    }
    return false;
}

/* The last one, since a thumbnail comes before the picture. */
static const uint8_t *last_marker(const uint8_t *begin, const uint8_t *end, uint8_t marker)
{
    const uint8_t *at = end > begin ? end - 1 : begin;
    while ((at = memrchr(begin, 0xff, at - begin)) && at[1] != marker)
        continue;
    return at;
}

static bool jpeg_is_blanked(const AVCodecParameters *codec, const uint8_t *at, const uint8_t *end)
{
    const uint8_t *scan = last_marker(at, end, JPEG_START_OF_SCAN);
    const uint8_t *last = scan ? last_marker(scan, end, JPEG_END) : NULL;
    const int64_t most = (int64_t)codec->width * codec->height / JPEG_PIXELS_A_ZERO;
    return scan && most > 0 && after_zeros(scan, last ? last : end, MAX(most, SHORTEST_RUN));
}

bool bitstream_is_blanked(const AVCodecParameters *codec, const AVPacket *packet)
{
    if (packet->size == 0)
        return false;
    const uint8_t *end = packet->data + packet->size;
    if (codec->codec_id == AV_CODEC_ID_H264 || codec->codec_id == AV_CODEC_ID_HEVC)
        return nal_is_blanked(codec, packet->data, end);
    return codec->codec_id == AV_CODEC_ID_MJPEG && jpeg_is_blanked(codec, packet->data, end);
}

bool bitstream_is_only_headers(const AVCodecParameters *codec, const AVPacket *packet)
{
    if (codec->codec_id != AV_CODEC_ID_H264 || packet->size == 0)
        return false;
    const uint8_t *at = packet->data, *end = at + packet->size;
    while (end - at > NAL_LENGTH_SIZE && AV_RB32(at) <= end - at - NAL_LENGTH_SIZE) {
        const int type = at[NAL_LENGTH_SIZE] & 0x1f;
        if (type < H264_SEI || type > H264_FILLER)
            return false;
        at += NAL_LENGTH_SIZE + AV_RB32(at);
    }
    return at == end;
}

bool bitstream_jpeg_ends(const AVPacket *packet)
{
    const uint8_t *end = packet->data + packet->size;
    const uint8_t *scan = last_marker(packet->data, end, JPEG_START_OF_SCAN);
    return scan && last_marker(scan, end, JPEG_END);
}
