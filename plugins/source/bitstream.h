/* What a packet's bytes show of damage, where FFmpeg's decoders give no sign or a false one. */
#ifndef FOVEA_SOURCE_BITSTREAM_H
#define FOVEA_SOURCE_BITSTREAM_H

#include <libavcodec/codec_par.h>
#include <libavcodec/packet.h>
#include <stdbool.h>

/* Whether it has more zeros in a row than its codec writes, as a bad sector or a broken download
 * leaves them. Known for H.264, HEVC and Motion JPEG. */
bool bitstream_is_blanked(const AVCodecParameters *codec, const AVPacket *packet);

/* Whether it is H.264 with sound headers and no slice. Some recorders store such packets, for which
 * FFmpeg gives an error. */
bool bitstream_is_only_headers(const AVCodecParameters *codec, const AVPacket *packet);

/* Whether a JPEG frame has its end marker. */
bool bitstream_jpeg_ends(const AVPacket *packet);

#endif
