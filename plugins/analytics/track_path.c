#include "analytics/track_path.h"

#include "analytics/report.h"

#include <glib.h>
#include <math.h>
#include <string.h>

void track_path_add(struct track_path *self, struct track_box detection)
{
    struct track_box *items = self->items;
    if (self->count == G_N_ELEMENTS(self->items)) {
        size_t densest = 1;
        for (size_t i = 2; i + 1 < self->count; i++) {
            if (items[i + 1].time - items[i - 1].time <
                items[densest + 1].time - items[densest - 1].time)
                densest = i;
        }
        memmove(items + densest, items + densest + 1, (--self->count - densest) * sizeof *items);
    }
    items[self->count++] = detection;
}

json_t *track_path_to_json(const struct track_path *self, double now)
{
    if (!self->count)
        return NULL;
    json_t *path = json_array();
    for (size_t i = 0; i < self->count; i++) {
        /* Finer than CLOCK_SLACK, so that a deadline still falls on its frame. */
        const double ago = round((now - self->items[i].time) * 1e6) / 1e6;
        json_array_append_new(
            path, json_pack("{sf so}", "ago", ago, "box", report_box(self->items[i].box)));
    }
    return json_pack("{so}", "path", path);
}

struct track_path track_path_from_json(const char *data, double now)
{
    struct track_path self = {0};
    json_auto_t *root = data ? json_loads(data, 0, NULL) : NULL;
    const json_t *path = json_object_get(root, "path");
    for (size_t i = 0; i < json_array_size(path); i++) {
        double ago, x0, y0, x1, y1;
        if (json_unpack(json_array_get(path, i), "{sF s[FFFF]}", "ago", &ago, "box", &x0, &y0, &x1,
                        &y1) == 0)
            track_path_add(&self, (struct track_box){now - ago, {x0, y0, x1, y1}});
    }
    return self;
}
