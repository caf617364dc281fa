/* Pictures in order, decoded a few ahead on several threads. */
#ifndef FOVEA_SOURCE_IMAGE_SEQUENCE_H
#define FOVEA_SOURCE_IMAGE_SEQUENCE_H

#include <fovea/plugin.h>

#include <glib.h>

struct picture_options {
    int32_t threads;
    int32_t reduce_to; /* fv_picture_decode_reduced()'s `side` */
    int32_t bits;      /* fv_picture_read()'s */
    double fps;        /* 0 if they have no time */
};

/* Of the files that the node has still to do. */
struct image_sequence *image_sequence_new(fv_node *node, struct picture_options options);
void image_sequence_free(struct image_sequence *self);

/* Fills a source's empty packet. FV_BAD_DATA if the file is unreadable or corrupt. */
FV_MUST_CHECK fv_status image_sequence_read(struct image_sequence *self, fv_packet *packet);

#endif
