/* Pictures in order, decoded a few ahead on several threads. */
#ifndef FOVEA_SOURCE_ALBUM_H
#define FOVEA_SOURCE_ALBUM_H

#include <fovea/plugin.h>

#include <glib.h>

/* Of the files that the node has still to do. `reduce_to` is fv_picture_decode_reduced()'s `side`.
 */
struct album *album_new(fv_node *node, int32_t threads, int32_t reduce_to);
void album_free(struct album *self);

/* Fills a source's empty packet. FV_BAD_DATA if the file is unreadable or corrupt. */
FV_MUST_CHECK fv_status album_read(struct album *self, fv_packet *packet);

#endif
