/* Which parts of a video have changed since the model last saw them. */
#ifndef FOVEA_INFER_CHANGE_MAP_H
#define FOVEA_INFER_CHANGE_MAP_H

#include <fovea/image.h>

#include <glib.h>

/* Starts zeroed. Boxes are in the image's pixels. */
struct change_map {
    int32_t columns, rows;
    float cell_width, cell_height;
    struct change_cell *cells;
};

/* The image keeps its size until the map is cleared. */
FV_MUST_CHECK fv_status change_map_update(struct change_map *self, const fv_image *image);

/* The share of the box that has changed. */
float change_map_share(const struct change_map *self, fv_box box);

/* Until the next update, change_map_blobs() leaves this box out. */
void change_map_explain(struct change_map *self, fv_box box);

/* The fv_boxes around the patches of change that the model has not seen since `time`. Once for each
 * update. */
GArray *change_map_blobs(struct change_map *self, double time);

void change_map_mark_seen(struct change_map *self, fv_box box, double time);

void change_map_clear(struct change_map *self);

#endif
