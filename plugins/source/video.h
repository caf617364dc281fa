/* The frames of a video, decoded, upright, numbered and timed. */
#ifndef FOVEA_SOURCE_VIDEO_H
#define FOVEA_SOURCE_VIDEO_H

#include "common/coded.h"
#include "source/options.h"

#include <glib.h>

struct video_frame {
    fv_image *image; /* the holder's own; NULL if it is lost, or could not be converted */
    int64_t index;
    double time, duration;
    double work; /* seconds that it took to decode, less the waits for its packets */
    bool discontinuity;
    struct coded_batch coded; /* the holder's own too; only with an image */
};

void video_frame_clear(struct video_frame *frame);

typedef struct video video;

/* Also tells `node` how many frames to expect. Fails as demuxer_open() does. */
FV_MUST_CHECK fv_status video_open(fv_node *node, const struct video_options *options,
                                   struct video **opened);
void video_free(struct video *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(video, video_free)

bool video_is_live(const struct video *self);

/* Whether it is live only by its speed; and after a frame, what tells its beginning from others. */
bool video_seems_live(const struct video *self);
uint32_t video_checksum(const struct video *self);

/* Fills `frame` if it gives FV_OK or FV_BAD_DATA, as it does for a file's damaged and lost frames.
 * Otherwise as demuxer_read(). */
FV_MUST_CHECK fv_status video_read(struct video *self, struct video_frame *frame);

/* Whether a frame at `time` lies before the part that `start` and `duration` choose, or after. */
bool video_is_early(const struct video_options *options, double time);
bool video_is_late(const struct video_options *options, double time);

/* Fills a source's empty packet, and consumes what the frame holds. */
FV_MUST_CHECK fv_status video_fill_packet(const char *uri, const struct video_frame *frame,
                                          fv_packet *packet);

#endif
