/* What the operations on levels share: finding an image's luma, counting it and replacing it. */
#ifndef FOVEA_KERNELS_LUMA_H
#define FOVEA_KERNELS_LUMA_H

#include "kernels/surface.h"

struct fv_luma_plane {
    fv_queue *queue;
    fv_plane plane;
    enum fv_luma_source source;
    bool limited;
};

bool fv_has_limited_range(const fv_image *image);

struct fv_luma_plane fv_find_luma(const fv_image *image);

/* An image like `image` whose first plane is yet to be filled, and that shares any others. */
FV_MUST_CHECK fv_status fv_image_new_first_plane(const fv_image *image, fv_image **result,
                                                 fv_plane *plane);

/* Counts each of `tiles`, in `tile_rows` rows, and makes a table from every `rule->parts` of them.
 * It fills in both jobs' memory. The tables are at the start of the buffer. */
FV_MUST_CHECK fv_status fv_tables_from_tiles(fv_queue *queue, struct fv_histogram_job *tiles,
                                             int32_t tile_rows, struct fv_level_table_job *rule,
                                             fv_buffer *tables);

/* One table, from the histogram of the whole plane. */
FV_MUST_CHECK fv_status fv_table_from_luma(const struct fv_luma_plane *luma,
                                           enum fv_table_rule rule, fv_buffer *table);

void fv_run_look_up(fv_queue *queue, const struct fv_look_up_job *job);

#endif
