#include "measure/spans.h"

#include <math.h>

enum {
    FINE = 5, /* COCO traces an outline on a grid that is this much finer than the pixels */
    MAX_NUMBER_BITS = 35,
};

GArray *spans_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct span));
}

static void append(GArray *spans, int64_t start, int64_t end)
{
    if (start < end)
        g_array_append_vals(spans, &(struct span){(uint32_t)start, (uint32_t)end}, 1);
}

GArray *spans_of_mask(fv_mask mask, int32_t height)
{
    GArray *spans = g_array_sized_new(FALSE, FALSE, sizeof(struct span), mask.count);
    for (size_t i = 0; i < mask.count; i++) {
        const int64_t top = (int64_t)mask.runs[i].x * height;
        append(spans, top + mask.runs[i].y0, top + MIN(mask.runs[i].y1, height));
    }
    return spans;
}

/* Also for spans, which begin with such a number. */
static int ascending(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void unite(GArray *spans)
{
    g_array_sort(spans, ascending);
    struct span *all = (struct span *)spans->data;
    guint count = 0;
    for (guint i = 0; i < spans->len; i++) {
        if (count && all[count - 1].end >= all[i].start)
            all[count - 1].end = MAX(all[count - 1].end, all[i].end);
        else
            all[count++] = all[i];
    }
    g_array_set_size(spans, count);
}

/* A point far outside is brought nearer, which bounds the work. */
static fv_point on_fine_grid(fv_point point, int32_t width, int32_t height)
{
    return (fv_point){trunc(FINE * CLAMP(point.x, -width, 2.0 * width) + 0.5),
                      trunc(FINE * CLAMP(point.y, -height, 2.0 * height) + 0.5)};
}

/* Walks an edge up its longer axis, and notes the pixel below each place where it crosses the
 * middle of a column. */
static void add_crossings(GArray *crossings, fv_point a, fv_point b, int32_t width, int32_t height)
{
    const bool flat = fabs(b.x - a.x) >= fabs(b.y - a.y), forward = flat ? a.x < b.x : a.y < b.y;
    const fv_point from = forward ? a : b, to = forward ? b : a;
    const int32_t steps = (int32_t)(flat ? to.x - from.x : to.y - from.y);
    const double slope = (flat ? to.y - from.y : to.x - from.x) / MAX(steps, 1);
    fv_point last = from;
    for (int32_t step = 1; step <= steps; step++) {
        const double aside = trunc((flat ? from.y : from.x) + slope * step + 0.5);
        const fv_point next = {flat ? from.x + step : aside, flat ? aside : from.y + step};
        const int32_t left = (int32_t)MIN(last.x, next.x);
        if (next.x != last.x && left % FINE == FINE / 2 && left / FINE < width) {
            const double row = ceil((MIN(last.y, next.y) + 0.5) / FINE - 0.5);
            const uint32_t pixel = left / FINE * height + (uint32_t)CLAMP(row, 0, height);
            g_array_append_val(crossings, pixel);
        }
        last = next;
    }
}

void spans_add_polygon(GArray *spans, const fv_point *points, size_t count, int32_t width,
                       int32_t height)
{
    g_autoptr(GArray) crossings = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        add_crossings(crossings, on_fine_grid(points[i], width, height),
                      on_fine_grid(points[(i + 1) % count], width, height), width, height);
    g_array_sort(crossings, ascending);
    for (guint i = 0; i + 1 < crossings->len; i += 2)
        append(spans, g_array_index(crossings, uint32_t, i),
               g_array_index(crossings, uint32_t, i + 1));
    unite(spans);
}

GArray *spans_of_lengths(const int64_t *lengths, size_t count, int64_t pixels)
{
    g_autoptr(GArray) spans = spans_new();
    int64_t at = 0;
    for (size_t i = 0; i < count; at += lengths[i++]) {
        if (lengths[i] < 0 || lengths[i] > pixels - at)
            return NULL;
        if (i % 2)
            append(spans, at, at + lengths[i]);
    }
    return at == pixels ? g_steal_pointer(&spans) : NULL;
}

/* A character holds five bits, lowest first, and a sixth if more follow. The last bit is a sign. */
static bool read_number(const char **text, int64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < MAX_NUMBER_BITS && **text >= '0' && **text < '0' + 64; shift += 5) {
        const int64_t bits = *(*text)++ - '0';
        *number += (bits & 31) << shift;
        if (bits & 32)
            continue;
        *number -= (bits & 16) << (shift + 1);
        return true;
    }
    return false;
}

GArray *spans_of_rle(const char *text, int64_t pixels)
{
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t length; *text; g_array_append_val(lengths, length)) {
        if (!read_number(&text, &length))
            return NULL;
        length += lengths->len > 2 ? g_array_index(lengths, int64_t, lengths->len - 2) : 0;
        if (length < 0 || length > pixels)
            return NULL;
    }
    return spans_of_lengths((int64_t *)lengths->data, lengths->len, pixels);
}

int64_t spans_area(const GArray *spans)
{
    const struct span *all = (struct span *)spans->data;
    int64_t area = 0;
    for (guint i = 0; i < spans->len; i++)
        area += all[i].end - all[i].start;
    return area;
}

int64_t spans_shared_area(const GArray *first, const GArray *second)
{
    const struct span *a = (struct span *)first->data, *b = (struct span *)second->data;
    int64_t area = 0;
    for (guint i = 0, j = 0; i < first->len && j < second->len;) {
        const int64_t start = MAX(a[i].start, b[j].start), end = MIN(a[i].end, b[j].end);
        area += MAX(end - start, 0);
        if (a[i].end < b[j].end)
            i++;
        else
            j++;
    }
    return area;
}
