/* Instance masks, held as runs, so that their cost goes with their outline and not their area. */
#include "data/outline.h"

#include <glib.h>
#include <string.h>

int64_t fv_mask_area(fv_mask mask)
{
    int64_t area = 0;
    for (size_t i = 0; i < mask.count; i++)
        area += mask.runs[i].y1 - mask.runs[i].y0;
    return area;
}

static fv_rect bounds_of(fv_mask mask)
{
    int32_t top = INT32_MAX, bottom = 0;
    for (size_t i = 0; i < mask.count; i++) {
        top = MIN(top, mask.runs[i].y0);
        bottom = MAX(bottom, mask.runs[i].y1);
    }
    const int32_t left = mask.runs[0].x;
    return (fv_rect){left, top, mask.runs[mask.count - 1].x + 1 - left, bottom - top};
}

static void carry_down(const uint8_t *restrict above, uint8_t *restrict row, int32_t width)
{
    for (int32_t x = 0; x < width; x++)
        row[x] ^= above[x];
}

/* Filling columns would miss the cache at each pixel. So only the ends of runs are marked, and each
 * row then follows from the one above. */
fv_status fv_mask_to_image(fv_mask mask, fv_image **image, fv_rect *place)
{
    *image = NULL;
    const fv_rect rect = *place = mask.count ? bounds_of(mask) : (fv_rect){0};
    if (!mask.count)
        return FV_OK;
    fv_pixels pixels;
    FV_TRY(fv_image_new(
        &(fv_image_info){.format = FV_GRAY8, .width = rect.width, .height = rect.height}, image,
        &pixels));
    uint8_t *data = pixels.planes[0].data;
    const ptrdiff_t stride = pixels.planes[0].stride;
    for (int32_t y = 0; y < rect.height; y++)
        memset(data + y * stride, 0, rect.width);
    for (const fv_mask_run *run = mask.runs; run < mask.runs + mask.count; run++) {
        data[(run->y0 - rect.y) * stride + run->x - rect.x] ^= 255;
        if (run->y1 < rect.y + rect.height)
            data[(run->y1 - rect.y) * stride + run->x - rect.x] ^= 255;
    }
    for (int32_t y = 1; y < rect.height; y++)
        carry_down(data + (y - 1) * stride, data + y * stride, rect.width);
    return FV_OK;
}

/* Five bits a character, lowest first, with a sixth that says that more follow. */
static void append_count(GString *text, int64_t number)
{
    for (bool more = true; more;) {
        const int64_t bits = number & 31;
        number = (number - bits) / 32;
        more = number != (bits & 16 ? -1 : 0);
        g_string_append_c(text, (char)('0' + bits + (more ? 32 : 0)));
    }
}

char *fv_mask_to_rle(fv_mask mask, int32_t width, int32_t height)
{
    /* Where the pixels change between 0 and 1, counted down the columns. */
    g_autofree int64_t *edges = g_new(int64_t, 2 * mask.count + 2);
    size_t count = 1;
    edges[0] = 0;
    for (size_t i = 0; i < mask.count; i++) {
        const fv_mask_run run = mask.runs[i];
        if (run.x >= width || run.y0 >= height)
            continue;
        const int64_t top = (int64_t)run.x * height;
        if (count > 1 && edges[count - 1] == top + run.y0)
            count--;
        else
            edges[count++] = top + run.y0;
        edges[count++] = top + MIN(run.y1, height);
    }
    if (edges[count - 1] < (int64_t)width * height)
        edges[count++] = (int64_t)width * height;
    GString *text = g_string_new(NULL);
    /* From the fourth on, a length is given as its difference from the last of its kind. */
    for (size_t i = 1; i < count; i++)
        append_count(text, edges[i] - edges[i - 1] - (i > 3 ? edges[i - 2] - edges[i - 3] : 0));
    return g_string_free(text, FALSE);
}

void fv_json_add_mask(fv_json *parent, fv_mask mask, int32_t width, int32_t height)
{
    fv_json *map = fv_json_add_object(parent, fv_mask_type.name);
    fv_json *size = fv_json_add_array(map, "size");
    fv_json_add_integer(size, NULL, height);
    fv_json_add_integer(size, NULL, width);
    g_autofree char *counts = fv_mask_to_rle(mask, width, height);
    fv_json_add_text(map, "counts", counts);
    fv_json_add_integer(map, "area", fv_mask_area(mask));
}

static void own_mask(void *value)
{
    fv_mask *mask = value;
    mask->runs = g_memdup2(mask->runs, mask->count * sizeof *mask->runs);
}

static void clear_mask(void *value)
{
    g_free((void *)((fv_mask *)value)->runs);
}

static void draw_mask(const void *value, fv_display_list *list)
{
    fv_image *image;
    fv_rect place;
    if (fv_mask_to_image(*(const fv_mask *)value, &image, &place) != FV_OK || !image)
        return;
    const fv_rect all = {0, 0, place.width, place.height};
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_MASK, .mask = image,
                                         .mask_to_source = fv_transform_between(all, place)));
    fv_image_unref(image);
}

const fv_meta_type fv_mask_type = {.struct_size = sizeof(fv_meta_type),
                                   .name = "mask",
                                   .size = sizeof(fv_mask),
                                   .own = own_mask,
                                   .clear = clear_mask,
                                   .draw = draw_mask};
