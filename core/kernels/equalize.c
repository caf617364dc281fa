#include <fovea/filter.h>

#include "kernels/luma.h"

fv_status fv_image_equalize(const fv_image *image, fv_image **result)
{
    *result = NULL;
    struct fv_luma_plane luma;
    FV_TRY(fv_find_luma(image, &luma));
    g_autoptr(fv_workspace) table = NULL;
    FV_TRY(fv_table_from_luma(&luma, FV_RULE_EQUALIZE, &table));

    struct fv_look_up_job job = {.source = luma.plane, .luma = luma.source, .table = table};
    FV_TRY(fv_image_new_first_plane(image, result, &job.target));
    fv_run_look_up(&job);
    return FV_OK;
}
