/* Painting a display list. */
#ifndef FOVEA_SINK_OVERLAY_H
#define FOVEA_SINK_OVERLAY_H

#include <fovea/meta.h>

/* Gives a painted copy of `image`, on its device, and leaves the list laid out for that. Sizes of
 * text and lines suit the image. */
FV_MUST_CHECK fv_status overlay_paint(const fv_image *image, const fv_transform *to_source,
                                      fv_display_list *list, fv_caption_history *history,
                                      fv_image **painted);

#endif
