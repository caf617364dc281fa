/* Finding the boxes that may touch a box, without trying them all. */
#ifndef FOVEA_COMMON_BOX_GRID_H
#define FOVEA_COMMON_BOX_GRID_H

#include <fovea/image.h>

#include <glib.h>

typedef struct box_grid box_grid;

/* An empty grid, with cells to suit `count` boxes that lie `step` bytes apart. */
box_grid *box_grid_new(const fv_box *boxes, size_t step, guint count);
void box_grid_free(box_grid *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(box_grid, box_grid_free)

/* `number` is below `count`. A box that has grown is added again. */
void box_grid_add(box_grid *self, guint number, fv_box box);

/* The numbers of all that touch `box`, and of some that are only near: each once, in no order.
 * They last until the next call. */
const guint *box_grid_near(box_grid *self, fv_box box, guint *count);

#endif
