#include <fovea/filter.h>
#include <fovea/geometry.h>

#include "base/base.h"
#include "kernels/luma.h"
#include "kernels/table/levels.h"

static fv_status read_options(const fv_threshold_options *options, fv_threshold_options *asked)
{
    FV_TRY(fv_copy_sized(asked, sizeof *asked, options));
    if ((unsigned)asked->method > FV_THRESHOLD_OTSU)
        return fv_fail(FV_INVALID, "%d is not a threshold method", (int)asked->method);
    if (asked->method == FV_THRESHOLD_OTSU && asked->level != 0)
        return fv_fail(FV_INVALID, "Otsu's method chooses the level, so it can't be given one");
    asked->level = asked->level ? asked->level : 128;
    if (asked->level < 1 || asked->level > 255)
        return fv_fail(FV_INVALID, "a threshold's level must be from 1 to 255, not %d",
                       asked->level);
    return FV_OK;
}

fv_status fv_image_threshold(const fv_image *image, const fv_threshold_options *options,
                             fv_image **result)
{
    *result = NULL;
    fv_threshold_options asked;
    FV_TRY(read_options(options, &asked));
    const fv_image_info *info = fv_image_describe(image);
    g_autoptr(fv_image) gray = NULL;
    if (info->format == FV_RGB || info->format == FV_BGR)
        FV_TRY(fv_image_convert(image, FV_GRAY8, &gray));
    const struct fv_luma_plane luma = fv_find_luma(gray ? gray : image);

    struct fv_look_up_job job = {.source = luma.plane};
    g_auto(fv_buffer) table = {0};
    if (asked.method == FV_THRESHOLD_OTSU) {
        FV_TRY(
            fv_table_from_luma(&luma, asked.invert ? FV_RULE_INVERTED_OTSU : FV_RULE_OTSU, &table));
        job.table = table.data;
    } else {
        for (int32_t value = 0; value < FV_LEVELS; value++)
            job.fixed_table[value] = fv_mask_value(fv_level_of_value(value, luma.limited),
                                                   asked.level - 1, asked.invert);
    }
    const fv_image_info mask = {.format = FV_GRAY8, .width = info->width, .height = info->height};
    fv_pixels pixels;
    FV_TRY(fv_image_new_on(luma.queue, &mask, result, &pixels));
    job.target = pixels.planes[0];
    fv_run_look_up(luma.queue, &job);
    return FV_OK;
}
