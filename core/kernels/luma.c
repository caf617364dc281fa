#include "kernels/luma.h"

#include "kernels/run.h"

enum {
    STRIP_PIXELS = 1 << 15, /* enough to outweigh the clearing and adding of one more histogram */
    MAX_STRIPS = 64,
};

bool fv_has_limited_range(const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    return fv_format_is_yuv(info->format) && info->range == FV_RANGE_LIMITED;
}

struct fv_luma_plane fv_find_luma(const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    return (struct fv_luma_plane){
        .queue = fv_image_queue(image),
        .plane = fv_image_planes(image).planes[0],
        .source = info->format == FV_RGB   ? FV_LUMA_OF_RGB
                  : info->format == FV_BGR ? FV_LUMA_OF_BGR
                                           : FV_EACH_BYTE,
        .limited = fv_has_limited_range(image),
    };
}

fv_status fv_image_new_first_plane(const fv_image *image, fv_image **result, fv_plane *plane)
{
    const fv_image_info *info = fv_image_describe(image);
    if (fv_format_is_yuv(info->format))
        return fv_image_new_luma(image, result, plane);
    fv_pixels pixels;
    FV_TRY(fv_image_new_on(fv_image_queue(image), info, result, &pixels));
    *plane = pixels.planes[0];
    return FV_OK;
}

fv_status fv_tables_from_tiles(fv_queue *queue, struct fv_histogram_job *tiles, int32_t tile_rows,
                               struct fv_level_table_job *rule, fv_buffer *tables)
{
    const int32_t tile_count = tiles->width / tiles->tile_width * tile_rows;
    const int32_t table_count = tile_count / rule->parts;
    FV_TRY(
        fv_buffer_take(queue, (table_count + tile_count * sizeof(uint32_t)) * FV_LEVELS, tables));
    rule->tables = tables->data;
    rule->counts = tiles->counts = (uint32_t *)(tables->data + table_count * FV_LEVELS);
    FV_RUN(queue, histogram, tiles, tile_rows, (int64_t)tiles->width * tiles->height / 2);
    FV_RUN(queue, level_table, rule, table_count, table_count * 2000);
    return FV_OK;
}

fv_status fv_table_from_luma(const struct fv_luma_plane *luma, enum fv_table_rule rule,
                             fv_buffer *table)
{
    /* Strips, so that cores can count side by side. */
    const int32_t width = luma->plane.width, height = luma->plane.height;
    const int32_t strip_height = fv_max(STRIP_PIXELS / width, height / MAX_STRIPS + 1);
    const int32_t strips = (height + strip_height - 1) / strip_height;
    struct fv_histogram_job tiles = {.source = luma->plane,
                                     .luma = luma->source,
                                     .width = width,
                                     .height = height,
                                     .tile_width = width,
                                     .tile_height = strip_height};
    struct fv_level_table_job whole = {.parts = strips, .rule = rule, .limited = luma->limited};
    return fv_tables_from_tiles(luma->queue, &tiles, strips, &whole, table);
}

void fv_run_look_up(fv_queue *queue, const struct fv_look_up_job *job)
{
    FV_RUN(queue, look_up, job, job->target.height, fv_plane_bytes(&job->target) / 8);
}
