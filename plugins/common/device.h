/* For steps with FV_OWN_TRANSFERS. */
#ifndef FOVEA_COMMON_DEVICE_H
#define FOVEA_COMMON_DEVICE_H

#include <fovea/plugin.h>

/* The image on the step's device; but one on the host stays there, since the work is quicker than
 * an upload and a download. */
static inline FV_MUST_CHECK fv_status image_for_step(const fv_node *node, const fv_image *image,
                                                     fv_image **placed)
{
    return fv_image_move(image, fv_image_queue(image) ? fv_node_queue(node) : NULL, placed);
}

#endif
