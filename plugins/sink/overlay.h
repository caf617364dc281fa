
/* Painting a display list on the CPU. */
#ifndef FOVEA_SINK_OVERLAY_H
#define FOVEA_SINK_OVERLAY_H

#include "sink/canvas.h"

#include <fovea/meta.h>

/* `to_source` maps the canvas to the source image. Sizes of text and lines suit the canvas. */
FV_MUST_CHECK fv_status overlay_paint(const struct canvas *canvas, const fv_transform *to_source,
                                      const fv_display_list *list);

#endif
