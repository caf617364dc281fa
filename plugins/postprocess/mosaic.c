#include "postprocess/mosaic.h"

#include "common/boxes.h"
#include "common/cleanup.h"

#include <math.h>

/* Of a patch's side: the rim, where a model's output rings, is left out, and then it fades in.
 * Tiles overlap by at least twice the whole, so nothing shows through a seam. */
#define RIM 0.0125
#define FEATHER 0.025

struct pasting {
    const fv_plane *canvas;
    fv_format format;
    fv_rect place;         /* on the canvas */
    fv_transform to_share; /* from the canvas to the patch, as a square of side 1 */
    bool faded[4];         /* its left, top, right and bottom */
};

static bool is_upright(const fv_transform *map)
{
    const double *m = map->m;
    return m[0] / m[8] > 0 && m[4] / m[8] > 0 &&
           fabs(m[1]) + fabs(m[3]) + fabs(m[6]) + fabs(m[7]) < 1e-9 * fabs(m[8]);
}

static fv_rect nearest_pixels(fv_box box, const fv_plane *canvas)
{
    box = box_intersection(box, (fv_box){0, 0, (float)canvas->width, (float)canvas->height});
    if (!(box_area(box) > 0))
        return (fv_rect){0};
    const int32_t x = (int32_t)lroundf(box.x0), y = (int32_t)lroundf(box.y0);
    return (fv_rect){x, y, (int32_t)lroundf(box.x1) - x, (int32_t)lroundf(box.y1) - y};
}

static fv_status turn_into_place(const fv_image *patch, const fv_transform *to_patch, fv_rect place,
                                 fv_image **turned)
{
    fv_warp_options options = {
        .struct_size = sizeof options, .width = place.width, .height = place.height, .pad = 128};
    for (int32_t i = 0; i < 4; i++)
        options.corners[i] =
            fv_transform_point(to_patch, (fv_point){place.x + (i == 1 || i == 2) * place.width,
                                                    place.y + (i >= 2) * place.height});
    return fv_image_warp(patch, &options, turned, NULL) == FV_OK ? FV_OK : FV_BAD_DATA;
}

static float opacity_at(const struct pasting *pasting, int32_t x, int32_t y)
{
    const fv_point at = fv_transform_point(&pasting->to_share, (fv_point){x + 0.5, y + 0.5});
    const double margins[] = {at.x, at.y, 1 - at.x, 1 - at.y};
    double least = FEATHER;
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++)
        least = pasting->faded[i] ? MIN(least, margins[i]) : least;
    return least > RIM ? (float)((least - RIM) / (FEATHER - RIM)) : 0;
}

static float luma_of(const uint8_t *pixel, fv_format format)
{
    const int32_t red = format == FV_RGB ? 0 : 2;
    return 0.299f * (float)pixel[red] + 0.587f * (float)pixel[1] + 0.114f * (float)pixel[2 - red];
}

static void blend(const struct pasting *pasting, const fv_plane *patch)
{
    const fv_plane canvas = *pasting->canvas;
    const fv_rect place = pasting->place;
    const bool luma_only = patch->channels < canvas.channels;
    for (int32_t y = 0; y < place.height; y++) {
        uint8_t *to =
            canvas.data + (place.y + y) * canvas.stride + (ptrdiff_t)place.x * canvas.channels;
        const uint8_t *from = patch->data + y * patch->stride;
        for (int32_t x = 0; x < place.width; x++, to += canvas.channels, from += patch->channels) {
            const float opacity = opacity_at(pasting, place.x + x, place.y + y);
            const float lighter = luma_only ? (float)*from - luma_of(to, pasting->format) : 0;
            for (int32_t c = 0; c < canvas.channels; c++) {
                const float change = luma_only ? lighter : (float)(from[c] - to[c]);
                const float level = (float)to[c] + opacity * change + 0.5f;
                to[c] = (uint8_t)CLAMP(level, 0, 255);
            }
        }
    }
}

fv_status mosaic_paste(const fv_plane *canvas, fv_format format, const fv_image *patch,
                       const fv_transform *to_canvas)
{
    const fv_image_info *info = fv_image_describe(patch);
    const fv_box around = fv_transform_box(to_canvas, box_of_image(patch));
    const fv_rect place = nearest_pixels(around, canvas);
    fv_transform to_patch;
    if (MIN(place.width, place.height) < 1 || !fv_transform_invert(to_canvas, &to_patch))
        return FV_OK;
    const bool upright = is_upright(to_canvas) && around.x1 - around.x0 < (float)place.width + 2 &&
                         around.y1 - around.y0 < (float)place.height + 2;
    g_autoptr(fv_image) fitted = NULL;
    FV_TRY(upright ? fv_image_resize(patch,
                                     FV_OPTIONS(fv_resize_options, .width = place.width,
                                                .height = place.height,
                                                .method = FV_RESIZE_BICUBIC_ANTIALIAS),
                                     &fitted, NULL)
                   : turn_into_place(patch, &to_patch, place, &fitted));
    const fv_transform to_square =
        fv_transform_between((fv_rect){0, 0, info->width, info->height}, (fv_rect){0, 0, 1, 1});
    const struct pasting pasting = {canvas,
                                    format,
                                    place,
                                    fv_transform_chain(&to_patch, &to_square),
                                    {!upright || place.x > 0, !upright || place.y > 0,
                                     !upright || place.x + place.width < canvas->width,
                                     !upright || place.y + place.height < canvas->height}};
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(fitted, &pixels));
    blend(&pasting, &pixels.planes[0]);
    return FV_OK;
}
