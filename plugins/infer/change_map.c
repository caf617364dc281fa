#include "infer/change_map.h"

#include "common/cleanup.h"
#include "common/luma.h"

#include <math.h>
#include <stdlib.h>

enum {
    CELLS_ACROSS = 160,
    LEAST_CHANGE = 12, /* pixel values */
    LEAST_BLOB = 3,    /* cells; a codec's noise changes scattered ones */
    BLOB_GAP = 2,      /* the plain middle of a moving object does not change */
};

struct change_cell {
    double seen_at;
    uint8_t level, seen_level;
    bool changed, open; /* the latter: it may yet join a blob */
};

struct span {
    int32_t x0, y0, x1, y1;
};

static struct span cells_of(const struct change_map *self, fv_box box)
{
    return (struct span){(int32_t)fmaxf(0, roundf(box.x0 / self->cell_width)),
                         (int32_t)fmaxf(0, roundf(box.y0 / self->cell_height)),
                         (int32_t)fminf(self->columns, roundf(box.x1 / self->cell_width)),
                         (int32_t)fminf(self->rows, roundf(box.y1 / self->cell_height))};
}

static struct change_cell *cell_at(const struct change_map *self, int32_t x, int32_t y)
{
    return &self->cells[y * self->columns + x];
}

fv_status change_map_update(struct change_map *self, const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    const int32_t across = CELLS_ACROSS * info->width / MAX(info->width, info->height);
    g_autoptr(fv_image) small = NULL;
    fv_pixels pixels;
    FV_TRY(shrink_luma(image, MAX(1, across), &small, NULL));
    FV_TRY(fv_image_pixels(small, &pixels));
    const fv_plane *plane = &pixels.planes[0];
    const bool fresh = !self->cells;
    if (fresh)
        *self = (struct change_map){
            plane->width, plane->height, (float)info->width / (float)plane->width,
            (float)info->height / (float)plane->height,
            g_new0(struct change_cell, (size_t)plane->width * plane->height)};
    for (int32_t y = 0; y < self->rows; y++) {
        for (int32_t x = 0; x < self->columns; x++) {
            struct change_cell *cell = cell_at(self, x, y);
            cell->level = plane->data[y * plane->stride + x];
            if (fresh)
                cell->seen_level = cell->level;
            cell->open = cell->changed = abs(cell->level - cell->seen_level) >= LEAST_CHANGE;
        }
    }
    return FV_OK;
}

float change_map_share(const struct change_map *self, fv_box box)
{
    const struct span span = cells_of(self, box);
    int32_t changed = 0, all = 0;
    for (int32_t y = span.y0; y < span.y1; y++) {
        for (int32_t x = span.x0; x < span.x1; x++, all++)
            changed += cell_at(self, x, y)->changed;
    }
    /* What is smaller than a cell can't be told to be still. */
    return all ? (float)changed / (float)all : 1;
}

void change_map_explain(struct change_map *self, fv_box box)
{
    const struct span span = cells_of(self, box);
    for (int32_t y = span.y0; y < span.y1; y++) {
        for (int32_t x = span.x0; x < span.x1; x++)
            cell_at(self, x, y)->open = false;
    }
}

/* A flood fill. Returns how many cells it took. */
static guint take_blob(struct change_map *self, int32_t first, GArray *taken, struct span *span)
{
    g_array_append_val(g_array_set_size(taken, 0), first);
    self->cells[first].open = false;
    *span = (struct span){self->columns, self->rows, 0, 0};
    for (guint i = 0; i < taken->len; i++) {
        const div_t at = div(g_array_index(taken, int32_t, i), self->columns);
        *span = (struct span){MIN(span->x0, at.rem), MIN(span->y0, at.quot),
                              MAX(span->x1, at.rem + 1), MAX(span->y1, at.quot + 1)};
        for (int32_t y = MAX(0, at.quot - BLOB_GAP); y <= MIN(self->rows - 1, at.quot + BLOB_GAP);
             y++) {
            for (int32_t x = MAX(0, at.rem - BLOB_GAP);
                 x <= MIN(self->columns - 1, at.rem + BLOB_GAP); x++) {
                const int32_t index = y * self->columns + x;
                if (self->cells[index].open)
                    g_array_append_val(taken, index);
                self->cells[index].open = false;
            }
        }
    }
    return taken->len;
}

GArray *change_map_blobs(struct change_map *self, double time)
{
    const int32_t count = self->columns * self->rows;
    for (int32_t i = 0; i < count; i++)
        self->cells[i].open &= self->cells[i].seen_at <= time;
    GArray *blobs = g_array_new(FALSE, FALSE, sizeof(fv_box));
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (int32_t i = 0; i < count; i++) {
        struct span span;
        if (!self->cells[i].open || take_blob(self, i, taken, &span) < LEAST_BLOB)
            continue;
        const fv_box box = {(float)span.x0 * self->cell_width, (float)span.y0 * self->cell_height,
                            (float)span.x1 * self->cell_width, (float)span.y1 * self->cell_height};
        g_array_append_val(blobs, box);
    }
    return blobs;
}

void change_map_mark_seen(struct change_map *self, fv_box box, double time)
{
    const struct span span = cells_of(self, box);
    for (int32_t y = span.y0; y < span.y1; y++) {
        for (int32_t x = span.x0; x < span.x1; x++) {
            struct change_cell *cell = cell_at(self, x, y);
            cell->seen_level = cell->level;
            cell->seen_at = time;
        }
    }
}

void change_map_clear(struct change_map *self)
{
    g_clear_pointer(&self->cells, g_free);
}
