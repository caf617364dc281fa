/* The bytes of a picture file or of a video packet, searched for further pictures and for damage.
 */
#include "fuzz.h"

#include "source/bitstream.h"

#include <fovea/picture.h>

#include <string.h>

void fuzz_media(const uint8_t *bytes, size_t size)
{
    FUZZ_REQUIRE(fv_picture_count(bytes, size) >= 1);
    if (size == 0)
        return;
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
