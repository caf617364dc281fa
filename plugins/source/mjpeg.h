/* The pictures that a camera sends one after another in a multipart reply.
 *
 * Cameras put the boundary before a picture or after it, spell it otherwise than they announce it,
 * and state wrong lengths. So all that is passed over, and a picture ends where JPEG says it does.
 */
#ifndef FOVEA_SOURCE_MJPEG_H
#define FOVEA_SOURCE_MJPEG_H

#include <libavformat/avformat.h>
#include <stdbool.h>

/* It starts zeroed. */
struct mjpeg {
    bool has_begun; /* the next picture's first marker has been read */
};

/* As av_read_frame(). It waits for no byte after the picture's last. */
int mjpeg_read(struct mjpeg *self, AVIOContext *input, AVPacket *packet);

#endif
