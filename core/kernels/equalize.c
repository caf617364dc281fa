#include <fovea/filter.h>

#include "base/base.h"
#include "kernels/luma.h"
#include "kernels/run.h"

fv_status fv_image_equalize(const fv_image *image, fv_image **result)
{
    *result = NULL;
    const struct fv_luma_plane luma = fv_find_luma(image);
    g_auto(fv_buffer) table = {0};
    FV_TRY(fv_table_from_luma(&luma, FV_RULE_EQUALIZE, &table));

    struct fv_look_up_job job = {.source = luma.plane, .luma = luma.source, .table = table.data};
    FV_TRY(fv_image_new_first_plane(image, result, &job.target));
    fv_run_look_up(luma.queue, &job);
    return FV_OK;
}

static fv_status read_clahe_options(const fv_clahe_options *options, fv_clahe_options *asked)
{
    FV_TRY(fv_copy_sized(asked, sizeof *asked, options));
    asked->clip_limit = asked->clip_limit == 0 ? 2 : asked->clip_limit;
    asked->columns = asked->columns ? asked->columns : 8;
    asked->rows = asked->rows ? asked->rows : 8;
    if (!(asked->clip_limit > 0))
        return fv_fail(FV_INVALID, "CLAHE's clip limit must be above 0, not %g", asked->clip_limit);
    if (MIN(asked->columns, asked->rows) < 1 ||
        MAX(asked->columns, asked->rows) > FV_MAX_CLAHE_TILES)
        return fv_fail(FV_INVALID, "CLAHE takes from 1 to %d tiles each way, not %dx%d",
                       FV_MAX_CLAHE_TILES, asked->columns, asked->rows);
    return FV_OK;
}

fv_status fv_image_clahe(const fv_image *image, const fv_clahe_options *options, fv_image **result)
{
    *result = NULL;
    fv_clahe_options asked;
    FV_TRY(read_clahe_options(options, &asked));
    const struct fv_luma_plane luma = fv_find_luma(image);

    /* As in OpenCV, tiles grow both ways if they fall short either way. */
    const int32_t width = luma.plane.width, height = luma.plane.height;
    const bool uneven = width % asked.columns != 0 || height % asked.rows != 0;
    const int32_t tile_width = width / asked.columns + uneven;
    const int32_t tile_height = height / asked.rows + uneven;
    const double clip = MIN(asked.clip_limit, FV_LEVELS) * (tile_width * tile_height) / FV_LEVELS;
    struct fv_histogram_job tiles = {.source = luma.plane,
                                     .luma = luma.source,
                                     .width = tile_width * asked.columns,
                                     .height = tile_height * asked.rows,
                                     .tile_width = tile_width,
                                     .tile_height = tile_height};
    struct fv_level_table_job each = {.parts = 1,
                                      .rule = FV_RULE_CLIPPED_EQUALIZE,
                                      .clip = fv_max((int32_t)clip, 1),
                                      .limited = luma.limited};
    g_auto(fv_buffer) tables = {0};
    FV_TRY(fv_tables_from_tiles(luma.queue, &tiles, asked.rows, &each, &tables));

    struct fv_blend_tables_job job = {.source = luma.plane,
                                      .luma = luma.source,
                                      .tile_width = tile_width,
                                      .tile_height = tile_height,
                                      .columns = asked.columns,
                                      .rows = asked.rows,
                                      .tables = tables.data,
                                      .limited = luma.limited};
    FV_TRY(fv_image_new_first_plane(image, result, &job.target));
    FV_RUN(fv_image_queue(image), blend_tables, &job, height, (int64_t)width * height / 2);
    return FV_OK;
}
