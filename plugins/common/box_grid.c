#include "common/box_grid.h"

#include "common/boxes.h"

#include <math.h>

struct axis {
    double start, cells_a_pixel;
    guint cells;
};

/* One box in one cell. A link is an index plus one, or 0 for none. */
struct entry {
    guint number, next;
};

struct box_grid {
    struct axis across, down;
    guint *heads;
    GArray *entries;
    guint *near;
    bool *listed;
};

/* Cells of the mean box's size, but not many more of them than there are boxes. */
static struct axis axis_for(double start, double end, double total_length, guint count)
{
    const double wanted = (end - start) * count / total_length;
    const double cells = floor(fmax(1, fmin(wanted, 2 * sqrt(count))));
    return (struct axis){start, cells / (end - start), (guint)cells};
}

/* What lies outside the grid counts as in the cell at its edge. */
static guint cell_of(const struct axis *axis, float place)
{
    const double cell = (place - axis->start) * axis->cells_a_pixel;
    return cell > 0 ? (guint)MIN(cell, axis->cells - 1) : 0;
}

box_grid *box_grid_new(const fv_box *boxes, size_t step, guint count)
{
    fv_box all = count ? *boxes : (fv_box){0, 0, 1, 1};
    double widths = 0, heights = 0;
    for (guint i = 0; i < count; i++) {
        const fv_box box = *(const fv_box *)((const char *)boxes + i * step);
        all = box_union(all, box);
        widths += box.x1 - box.x0;
        heights += box.y1 - box.y0;
    }
    box_grid *self = g_new(box_grid, 1);
    *self = (box_grid){.across = axis_for(all.x0, all.x1, widths, count),
                       .down = axis_for(all.y0, all.y1, heights, count),
                       .entries = g_array_new(FALSE, FALSE, sizeof(struct entry)),
                       .near = g_new(guint, count),
                       .listed = g_new0(bool, count)};
    self->heads = g_new0(guint, (size_t)self->across.cells * self->down.cells);
    return self;
}

void box_grid_free(box_grid *self)
{
    g_array_unref(self->entries);
    g_free(self->heads);
    g_free(self->near);
    g_free(self->listed);
    g_free(self);
}

void box_grid_add(box_grid *self, guint number, fv_box box)
{
    const guint left = cell_of(&self->across, box.x0), right = cell_of(&self->across, box.x1);
    const guint top = cell_of(&self->down, box.y0), bottom = cell_of(&self->down, box.y1);
    for (guint y = top; y <= bottom; y++) {
        for (guint x = left; x <= right; x++) {
            guint *head = &self->heads[y * self->across.cells + x];
            g_array_append_vals(self->entries, &(struct entry){number, *head}, 1);
            *head = self->entries->len;
        }
    }
}

static void list_cell(box_grid *self, guint link, guint *count)
{
    while (link) {
        const struct entry entry = g_array_index(self->entries, struct entry, link - 1);
        if (!self->listed[entry.number])
            self->near[(*count)++] = entry.number;
        self->listed[entry.number] = true;
        link = entry.next;
    }
}

const guint *box_grid_near(box_grid *self, fv_box box, guint *count)
{
    const guint left = cell_of(&self->across, box.x0), right = cell_of(&self->across, box.x1);
    const guint top = cell_of(&self->down, box.y0), bottom = cell_of(&self->down, box.y1);
    *count = 0;
    for (guint y = top; y <= bottom; y++) {
        for (guint x = left; x <= right; x++)
            list_cell(self, self->heads[y * self->across.cells + x], count);
    }
    for (guint i = 0; i < *count; i++)
        self->listed[self->near[i]] = false;
    return self->near;
}
