/* Laying what a model made of tiles or crops over one picture. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_MOSAIC_H
#define FOVEA_PLUGINS_POSTPROCESS_MOSAIC_H

#include <fovea/geometry.h>

/* `to_canvas` maps the patch's pixels to the plane's. The patch has the plane's channels, or else
 * is grey, and then replaces only the luma of the plane, whose format is `format`. Its edges fade
 * into what lies beneath, except at the plane's own. */
FV_MUST_CHECK fv_status mosaic_paste(const fv_plane *canvas, fv_format format,
                                     const fv_image *patch, const fv_transform *to_canvas);

#endif
