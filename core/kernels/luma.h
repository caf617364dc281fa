/* What the operations on levels share: finding an image's luma, counting it and replacing it. */
#ifndef FOVEA_KERNELS_LUMA_H
#define FOVEA_KERNELS_LUMA_H

#include "data/image.h"
#include "data/pool.h"
#include "kernels/table/filter.h"

struct fv_luma_plane {
    fv_plane plane;
    enum fv_luma_source source;
    bool limited;
};

bool fv_has_limited_range(const fv_image *image);

FV_MUST_CHECK fv_status fv_find_luma(const fv_image *image, struct fv_luma_plane *luma);

/* An image like `image` whose first plane is yet to be filled, and that shares any others. */
FV_MUST_CHECK fv_status fv_image_new_first_plane(const fv_image *image, fv_image **result,
                                                 fv_plane *plane);

/* Memory in which one kernel leaves something for the next. Only kernels look inside. */
typedef uint8_t fv_workspace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_workspace, fv_pool_give_back)

/* Counts each of `tiles`, in `tile_rows` rows, and makes a table from every `rule->parts` of them.
 * It fills in both jobs' memory. The tables are at the start of the workspace. */
FV_MUST_CHECK fv_status fv_tables_from_tiles(struct fv_histogram_job *tiles, int32_t tile_rows,
                                             struct fv_level_table_job *rule,
                                             fv_workspace **tables);

/* One table, from the histogram of the whole plane. */
FV_MUST_CHECK fv_status fv_table_from_luma(const struct fv_luma_plane *luma,
                                           enum fv_table_rule rule, fv_workspace **table);

void fv_run_look_up(const struct fv_look_up_job *job);

static inline int64_t fv_plane_bytes(const fv_plane *plane)
{
    return (int64_t)plane->width * plane->height * plane->channels;
}

#endif
