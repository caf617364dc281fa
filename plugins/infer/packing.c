#include "infer/packing.h"

#include "common/boxes.h"

#include <math.h>

/* Padding after each window, so that no box spans two, and an object at the edge ends there. */
static const int32_t gap = 16;

/* Two windows become one if apart they would cost this share of it. That is well under 1, since a
 * model finds more, and places it better, the more it sees around an object. */
static const float least_saving = 0.6F;

static float cost_of(struct region region)
{
    const fv_box box = region.box;
    return ((box.x1 - box.x0) * region.scale + gap) * ((box.y1 - box.y0) * region.scale + gap);
}

static struct region join(struct region a, struct region b)
{
    struct region both = {box_union(a.box, b.box), 0, MAX(a.least_scale, b.least_scale),
                          MIN(a.most_scale, b.most_scale), a.weight + b.weight};
    const float mean = (a.scale * a.weight + b.scale * b.weight) / both.weight;
    both.scale = CLAMP(mean, both.least_scale, both.most_scale);
    return both;
}

/* The cost of the two apart, as a share of the one's; 0 if they can't be joined. */
static float saving_of(struct region a, struct region b)
{
    const struct region both = join(a, b);
    return both.least_scale <= both.most_scale ? (cost_of(a) + cost_of(b)) / cost_of(both) : 0;
}

void regions_merge(GArray *regions)
{
    struct region *all = (struct region *)regions->data;
    /* The plainest cases first. */
    const float least_savings[] = {1.3F, 1.1F, least_saving};
    for (size_t round = 0; round < G_N_ELEMENTS(least_savings); round++) {
        for (guint i = 0; i < regions->len;) {
            guint best = i;
            float most = least_savings[round];
            for (guint j = 0; j < regions->len; j++) {
                const float saving = j == i ? 0 : saving_of(all[i], all[j]);
                if (saving > most) {
                    best = j;
                    most = saving;
                }
            }
            if (best == i) {
                i++;
                continue;
            }
            const guint first = MIN(i, best), second = MAX(i, best);
            all[first] = join(all[first], all[second]);
            g_array_remove_index(regions, second);
            i = first;
        }
    }
}

static bool are_apart(fv_rect a, fv_rect b)
{
    return a.x >= b.x + b.width + gap || b.x >= a.x + a.width + gap ||
           a.y >= b.y + b.height + gap || b.y >= a.y + a.height + gap;
}

static int32_t side_for(const fv_input_sizes *sizes, int32_t end, int32_t fixed)
{
    const int32_t step = sizes->multiple_of;
    return step ? (end + step - 1) / step * step : MAX(end, fixed);
}

/* Puts the window at the corner, beside or below an earlier one, where the input stays smallest. */
static bool place(struct layout *layout, const fv_input_sizes *sizes, fv_mosaic_window window)
{
    const int32_t most_width = sizes->multiple_of ? sizes->longest_side : sizes->width;
    const int32_t most_height = sizes->multiple_of ? sizes->longest_side : sizes->height;
    struct layout best = {0};
    for (size_t corner = 0; corner <= 2 * layout->count; corner++) {
        fv_rect *spot = &window.target;
        const fv_rect other = corner ? layout->windows[(corner - 1) / 2].target : (fv_rect){0};
        spot->x = other.x + (corner % 2 ? other.width + gap : 0);
        spot->y = other.y + (corner && corner % 2 == 0 ? other.height + gap : 0);
        const int32_t width =
            MAX(layout->width, side_for(sizes, spot->x + spot->width, sizes->width));
        const int32_t height =
            MAX(layout->height, side_for(sizes, spot->y + spot->height, sizes->height));
        bool fits = width <= most_width && height <= most_height &&
                    (!best.width || width * height < best.width * best.height);
        for (size_t i = 0; fits && i < layout->count; i++)
            fits = are_apart(*spot, layout->windows[i].target);
        if (fits) {
            best.width = width;
            best.height = height;
            best.windows[0] = window;
        }
    }
    if (!best.width)
        return false;
    layout->width = best.width;
    layout->height = best.height;
    layout->windows[layout->count++] = best.windows[0];
    return true;
}

/* One axis of a window: shows up to `room` of the model's pixels, at the same scale. */
static void stretch(int32_t *start, int32_t *length, int32_t *shown, int32_t room, int32_t whole)
{
    const double scale = (double)*shown / *length;
    const int32_t longer = CLAMP((int32_t)(room / scale), *length, whole);
    *start = CLAMP(*start - (longer - *length) / 2, 0, whole - longer);
    *length = longer;
    *shown = CLAMP((int32_t)lround(longer * scale), *shown, MAX(room, *shown));
}

static void grow(struct layout *layout, fv_mosaic_window *window, const fv_image_info *image)
{
    fv_rect *target = &window->target, *crop = &window->crop;
    fv_rect room = {target->x, target->y, layout->width - target->x, target->height};
    for (const fv_mosaic_window *other = layout->windows; other < layout->windows + layout->count;
         other++) {
        if (other != window && !are_apart(room, other->target))
            room.width = other->target.x - gap - room.x;
    }
    stretch(&crop->x, &crop->width, &target->width, room.width, image->width);
    room = (fv_rect){target->x, target->y, target->width, layout->height - target->y};
    for (const fv_mosaic_window *other = layout->windows; other < layout->windows + layout->count;
         other++) {
        if (other != window && !are_apart(room, other->target))
            room.height = other->target.y - gap - room.y;
    }
    stretch(&crop->y, &crop->height, &target->height, room.height, image->height);
}

static int largest_first(const void *left, const void *right)
{
    const float a = cost_of(*(const struct region *)left);
    const float b = cost_of(*(const struct region *)right);
    return (a < b) - (a > b);
}

static fv_mosaic_window window_for(struct region region)
{
    const int32_t x = (int32_t)region.box.x0, y = (int32_t)region.box.y0;
    const fv_rect crop = {x, y, MAX(1, (int32_t)ceilf(region.box.x1) - x),
                          MAX(1, (int32_t)ceilf(region.box.y1) - y)};
    return (fv_mosaic_window){crop,
                              {0, 0, MAX(1, (int32_t)lroundf((float)crop.width * region.scale)),
                               MAX(1, (int32_t)lroundf((float)crop.height * region.scale))}};
}

bool regions_pack(const GArray *regions, const fv_image_info *image, const fv_input_sizes *sizes,
                  struct layout *layout)
{
    *layout = (struct layout){0};
    if (regions->len > MAX_WINDOWS)
        return false;
    g_autoptr(GArray) sorted = g_array_copy((GArray *)regions);
    g_array_sort(sorted, largest_first);
    for (guint i = 0; i < sorted->len; i++) {
        if (!place(layout, sizes, window_for(g_array_index(sorted, struct region, i))))
            return false;
    }
    for (size_t i = 0; i < layout->count; i++)
        grow(layout, &layout->windows[i], image);
    return true;
}
