/* g_autoptr for the public types that plugins own. */
#ifndef FOVEA_COMMON_CLEANUP_H
#define FOVEA_COMMON_CLEANUP_H

#include <fovea/image.h>

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)

#endif
