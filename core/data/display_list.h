/* The display list's insides: overlay.c fills one from a packet, and captions.c lays it out. */
#ifndef FOVEA_DATA_DISPLAY_LIST_H
#define FOVEA_DATA_DISPLAY_LIST_H

#include <fovea/meta.h>

#include <glib.h>

/* From the bottom up. */
enum fv_layer {
    FV_LAYER_MASKS,
    FV_LAYER_FRAME_OUTLINES,
    FV_LAYER_OBJECT_OUTLINES,
    FV_LAYER_OBJECT_TEXT,
    FV_LAYER_FRAME_TEXT,
    FV_LAYER_COUNT,
};

struct fv_display_item {
    fv_shape shape;
    int64_t track; /* of its owner */
    bool of_object;
    bool at_tip; /* the caption of an arrow, whose points it has */
};

/* Whose the shapes are that are being added. It is all zero for the frame. */
struct fv_shape_owner {
    uint32_t color;
    int64_t track;
    float halo; /* if it is singled out, its boxes are bold, and this much larger on each side */
    bool hidden;
};

struct fv_display_list {
    GArray *layers[FV_LAYER_COUNT];    /* fv_display_item */
    GArray *faces;                     /* fv_box, which captions keep off */
    GPtrArray *hidden;                 /* of fv_hidden_marks() */
    const fv_display_options *options; /* only while the packet's own shapes are added; or NULL */
    struct fv_shape_owner owner;
};

/* Consumes `hidden`. */
fv_display_list *fv_display_list_new_empty(GPtrArray *hidden);

/* Whether it has what its kind needs. */
bool fv_shape_is_complete(const fv_shape *shape);

/* As the callbacks of an fv_meta_type. */
void fv_shape_own(void *value);
void fv_shape_clear(void *value);

#endif
