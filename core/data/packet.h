/* The packet as core sees it. */
#ifndef FOVEA_DATA_PACKET_H
#define FOVEA_DATA_PACKET_H

#include "data/search.h"

#include <fovea/packet.h>

#include <glib.h>
#include <stdatomic.h>

/* An image, and the way from it back to the source image. */
struct fv_view {
    fv_image *image;
    fv_transform to_source;
    fv_polygon visible; /* the part of the source image that it shows */
    bool is_source;     /* or its copy on another device */
};

struct fv_packet {
    fv_frame frame; /* its texts are GRefStrings */
    fv_image *source;
    fv_image_info released; /* of the source image, if it has been let go; else zero */
    struct fv_view current;
    GArray *kept;            /* the images that earlier steps left, for later ones that name them */
    GPtrArray *objects;      /* fv_object */
    GPtrArray *events;       /* fv_event */
    GPtrArray *metadata;     /* NULL until it has some */
    GPtrArray *coded;        /* see fv_packet_coded(); shared by copies, and NULL if it has none */
    GPtrArray *inferences;   /* fv_inference */
    GPtrArray *searches;     /* fv_search */
    fv_search *open_search;  /* that of the step that is at work on it */
    uint32_t times_hidden;   /* by steps with FV_REPLACES_SOURCE */
    atomic_uint *last_id;    /* shared by all copies, so that no two branches give out one id */
    const char *step;        /* the step that is at work on it, if any */
    void *in_flight;         /* the stream manager's record of the frame, during that step */
    const void *last_called; /* the last step that did not just let it pass */
    double left_at;          /* when it left the last step, if an application is watching */
    bool abandoned; /* the stream ended before it; it only travels on to keep joins in step */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_packet, fv_packet_free)

fv_packet *fv_packet_new(const char *stream);

/* Lets go of its pixels, for a packet that is kept for its results. */
void fv_packet_release_images(fv_packet *packet);

/* Replaces the current image with its copy on another device, which it consumes. */
void fv_packet_relocate_image(fv_packet *packet, fv_image *image);

/* The first error stays. */
void fv_packet_set_error(fv_packet *packet, const char *message);

/* Remembers the current image under a step's name. */
void fv_packet_keep_image(fv_packet *packet, const char *step);

/* Forgets everything that was measured against the source image. */
void fv_packet_forget_results(fv_packet *packet);

/* Adds to `packet` what another branch learned about the same frame. If only one of the two has
 * been through a step that hides things, the images and payloads of the other are dropped. */
void fv_packet_merge(fv_packet *packet, const fv_packet *other);

#endif
