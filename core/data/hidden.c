#include "data/hidden.h"

#include "data/image.h"
#include "data/meta.h"

#include <math.h>
#include <string.h>

struct mark {
    fv_box *boxes;
    size_t count;
    const fv_image *mask; /* with a pixel for each 2x2; may be NULL */
    fv_plane plane;       /* its pixels */
};

static void own_mark(void *value)
{
    struct mark *mark = value;
    mark->boxes = g_memdup2(mark->boxes, mark->count * sizeof *mark->boxes);
    fv_image_ref(mark->mask);
}

static void clear_mark(void *value)
{
    const struct mark *mark = value;
    g_free(mark->boxes);
    fv_image_unref((fv_image *)mark->mask);
}

static void transform_mark(void *value, const fv_transform *map)
{
    const struct mark *mark = value;
    for (size_t i = 0; i < mark->count; i++)
        mark->boxes[i] = fv_transform_box(map, mark->boxes[i]);
}

static const fv_meta_type mark_type = {.struct_size = sizeof(fv_meta_type),
                                       .name = "fovea.hidden",
                                       .size = sizeof(struct mark),
                                       .many = true,
                                       .own = own_mark,
                                       .clear = clear_mark,
                                       .transform = transform_mark};

void fv_hidden_mark(GPtrArray **metadata, const fv_rect *rects, size_t count, const fv_image *mask)
{
    g_autofree fv_box *boxes = g_new(fv_box, count + 1);
    struct mark mark = {.boxes = boxes, .count = count};
    for (size_t i = 0; i < count; i++)
        boxes[i] = (fv_box){rects[i].x, rects[i].y, (float)rects[i].x + rects[i].width,
                            (float)rects[i].y + rects[i].height};
    fv_pixels pixels;
    if (mask && fv_image_pixels(mask, &pixels) == FV_OK) {
        mark.mask = mask;
        mark.plane = pixels.planes[0];
    } else if (mask) {
        boxes[mark.count++] = (fv_box){0, 0, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_SIDE};
    }
    fv_meta_list_put(metadata, fv_meta_new(&mark_type, &mark, NULL));
}

GPtrArray *fv_hidden_marks(const GPtrArray *metadata)
{
    GPtrArray *marks = NULL;
    const void *mark;
    for (size_t i = 0; (mark = fv_meta_list_get(metadata, &mark_type, i)); i++)
        fv_meta_list_put(&marks, fv_meta_ref(mark));
    return marks;
}

static bool is_under_mask(const struct mark *mark, fv_point point)
{
    const fv_plane *mask = &mark->plane;
    const double x = point.x / 2, y = point.y / 2;
    return x >= 0 && x < mask->width && y >= 0 && y < mask->height &&
           mask->data[(int32_t)y * mask->stride + (int32_t)x];
}

bool fv_hides_point(const GPtrArray *marks, fv_point point)
{
    for (guint i = 0; marks && i < marks->len; i++) {
        const struct mark *mark = marks->pdata[i];
        if (is_under_mask(mark, point))
            return true;
        for (size_t j = 0; j < mark->count; j++) {
            const fv_box *box = &mark->boxes[j];
            if (point.x >= box->x0 && point.x <= box->x1 && point.y >= box->y0 &&
                point.y <= box->y1)
                return true;
        }
    }
    return false;
}

bool fv_hides_box(const GPtrArray *marks, fv_box box, float share)
{
    const float area = (box.x1 - box.x0) * (box.y1 - box.y0);
    for (guint i = 0; marks && i < marks->len; i++) {
        const struct mark *mark = marks->pdata[i];
        if (is_under_mask(mark, (fv_point){(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2}))
            return true;
        for (size_t j = 0; j < mark->count; j++) {
            const fv_box *hidden = &mark->boxes[j];
            const float width = MIN(box.x1, hidden->x1) - MAX(box.x0, hidden->x0);
            const float height = MIN(box.y1, hidden->y1) - MAX(box.y0, hidden->y0);
            if (width >= 0 && height >= 0 && width * height >= share * area)
                return true;
        }
    }
    return false;
}

void fv_mask_erase(const fv_plane *mask, fv_box box)
{
    const int32_t left = (int32_t)fminf(fmaxf(box.x0, 0), (float)mask->width);
    const int32_t right = (int32_t)fmaxf(fminf(ceilf(box.x1), (float)mask->width), 0);
    const int32_t bottom = (int32_t)fmaxf(fminf(ceilf(box.y1), (float)mask->height), 0);
    for (int32_t y = (int32_t)fminf(fmaxf(box.y0, 0), (float)bottom); y < bottom && left < right;
         y++)
        memset(mask->data + y * mask->stride + left, 0, right - left);
}

static void erase_under_mask(const fv_plane *mask, const fv_transform *to_source,
                             const struct mark *mark)
{
    for (int32_t y = 0; y < mask->height; y++) {
        uint8_t *row = mask->data + y * mask->stride;
        for (int32_t x = 0; x < mask->width; x++) {
            if (row[x] &&
                is_under_mask(mark, fv_transform_point(to_source, (fv_point){x + 0.5, y + 0.5})))
                row[x] = 0;
        }
    }
}

fv_image *fv_mask_without_hidden(const GPtrArray *marks, const fv_image *mask,
                                 const fv_transform *to_source)
{
    if (!marks)
        return fv_image_ref(mask);
    fv_image *copy;
    fv_pixels pixels;
    fv_transform to_mask;
    if (!fv_transform_invert(to_source, &to_mask) || fv_image_copy(mask, &copy, &pixels) != FV_OK)
        return NULL;
    for (guint i = 0; i < marks->len; i++) {
        const struct mark *mark = marks->pdata[i];
        for (size_t j = 0; j < mark->count; j++)
            fv_mask_erase(&pixels.planes[0], fv_transform_box(&to_mask, mark->boxes[j]));
        if (mark->mask)
            erase_under_mask(&pixels.planes[0], to_source, mark);
    }
    return copy;
}
