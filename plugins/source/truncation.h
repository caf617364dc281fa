#ifndef FOVEA_SOURCE_TRUNCATION_H
#define FOVEA_SOURCE_TRUNCATION_H

#include <libavformat/avformat.h>
#include <stdbool.h>

/* Whether a file is shorter than it says it is; FFmpeg gives most such files a clean end. It moves
 * the read position, so it is for after the last packet, which ends at `packets_end`. */
bool is_truncated(AVFormatContext *format, AVStream *stream, int64_t packets_end);

#endif
