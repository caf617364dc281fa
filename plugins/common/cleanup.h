/* g_autoptr for the public types that plugins own. */
#ifndef FOVEA_COMMON_CLEANUP_H
#define FOVEA_COMMON_CLEANUP_H

#include <fovea/packet.h>

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_packet, fv_packet_free)

#endif
