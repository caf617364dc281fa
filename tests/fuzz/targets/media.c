/* The bytes of a picture file or of a video packet, searched for further pictures and for damage.
 */
#include "fuzz.h"

#include "source/bitstream.h"
#include "source/mjpeg.h"

#include <fovea/picture.h>

#include <string.h>

static int give_bytes(void *stream, uint8_t *to, int most)
{
    const int size = (int)fread(to, 1, most, stream);
    return size ? size : AVERROR_EOF;
}

static void split_into_jpegs(const uint8_t *bytes, size_t size)
{
    FILE *stream = fmemopen((void *)bytes, size, "r");
    AVIOContext *input = avio_alloc_context(av_malloc(64), 64, 0, stream, give_bytes, NULL, NULL);
    AVPacket *packet = av_packet_alloc();
    for (struct mjpeg mjpeg = {0}; mjpeg_read(&mjpeg, input, packet) == 0; av_packet_unref(packet))
        FUZZ_REQUIRE(memcmp(packet->data, "\xff\xd8", 2) == 0 &&
                     memcmp(packet->data + packet->size - 2, "\xff\xd9", 2) == 0);
    av_packet_free(&packet);
    av_free(input->buffer);
    avio_context_free(&input);
    fclose(stream);
}

void fuzz_media(const uint8_t *bytes, size_t size)
{
    FUZZ_REQUIRE(fv_picture_count(bytes, size) >= 1);
    if (size == 0)
        return;
    split_into_jpegs(bytes, size);
    const AVPacket packet = {.data = (uint8_t *)bytes, .size = (int)size};
    static const enum AVCodecID codecs[] = {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MJPEG};
    uint8_t says_lengths[] = {1, 100, 0};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(codecs); i++) {
        const AVCodecParameters codec = {.codec_id = codecs[i / 2],
                                         .width = 16,
                                         .height = 16,
                                         .extradata = says_lengths,
                                         .extradata_size = i % 2 ? sizeof says_lengths : 0};
        FUZZ_REQUIRE(!bitstream_is_blanked(&codec, &packet) || memchr(bytes, 0, size));
        FUZZ_REQUIRE(!bitstream_is_only_headers(&codec, &packet) || size > 4);
    }
    FUZZ_REQUIRE(!bitstream_jpeg_ends(&packet) || memmem(bytes, size, "\xff\xd9", 2));
}
