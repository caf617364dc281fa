#include "analytics/points.h"
#include "analytics/roi.h"
#include "analytics/track_table.h"

#include <fovea/notify.h>

#include <math.h>
#include <string.h>

static const double flash_seconds = 0.3;
static const double least_shape_iou = 0.6; /* for a crossing that nobody saw */

/* Sides of the line, looking from its first point to its second; a direction is where it leads. */
enum {
    RIGHT,
    LEFT
};

struct lines {
    fv_points points;
    fv_texts objects, directions;
    const char *only;
    double margin;
    int32_t anchor;

    const char *name;
    struct roi roi;
    struct track_table track_table;
    int64_t *totals;      /* by side */
    fv_point sided_by[2]; /* the points, as given, that the walkers' sides are of */
    int32_t sided_anchor;
    int moves; /* of the line, by edits */
    double flash_until;
};

struct walker {
    struct track_entry entry;
    int side;         /* that it is on */
    int settled_side; /* that it started on, or was last clear of the line on */
    double farthest;  /* that it has been from the line, since it came to this side */
    bool was_clear;   /* of the line, ever */
    bool through;     /* it last changed sides between the line's ends */
    int moves;        /* of the line, when the above were noted */
};

static const fv_property properties[] = {
    FV_POINTS(struct lines, points, .required = true, .min_count = 2, .max_count = 2,
              .help = "The line's ends, in pixels or in fractions of the frame"),
    FV_LABELS(struct lines, objects, .help = "Use only objects with these labels"),
    FV_TEXTS(struct lines, directions, .initial_text = "[in, out]", .min_count = 2, .max_count = 2,
             .help = "What to call going down and going up, across a line from left to right"),
    FV_TEXT(struct lines, only, .help = "Use only crossings in the direction of this name"),
    FV_NUMBER(struct lines, margin, .initial = 0.15, .min = 0, .max = 10,
              .help = "How far past the line an object must get, as a share of its longer side"),
    ANCHOR_PROPERTY(struct lines),
};

static bool wants(const struct lines *self, int direction)
{
    return !self->only || strcmp(self->only, self->directions.items[direction]) == 0;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct lines *self = state;
    const char *const *names = self->directions.items;
    if (!*names[RIGHT] || !*names[LEFT] || strcmp(names[RIGHT], names[LEFT]) == 0)
        return fv_node_reject(node, "directions", "give the two directions a name each");
    if (!wants(self, RIGHT) && !wants(self, LEFT))
        return fv_node_reject(node, "only", "there is no direction '%s'; choose '%s' or '%s'",
                              self->only, names[RIGHT], names[LEFT]);
    for (int side = RIGHT; side <= LEFT; side++) {
        json_auto_t *series = json_pack("{ss}", "direction", names[side]);
        g_autofree char *data = json_dumps(series, JSON_COMPACT);
        if (wants(self, side))
            fv_node_declare_event(node, FV_OPTIONS(fv_event, .type = EVENT_CROSS, .data = data),
                                  &self->objects);
    }
    return points_check(node, &self->points);
}

static fv_status settle(struct lines *self, struct walker *walker, fv_packet *packet)
{
    const bool crossed = walker->side != walker->settled_side && walker->through;
    walker->settled_side = walker->side;
    if (!crossed || !wants(self, walker->side))
        return FV_OK;
    self->flash_until = self->track_table.clock.now + flash_seconds;
    return report_event(packet, EVENT_CROSS, self->name, walker->entry.track, walker->entry.label,
                        json_pack("{ss sI}", "direction", self->directions.items[walker->side],
                                  "total", (json_int_t)++self->totals[walker->side]));
}

static double distance_of(const struct lines *self, fv_box box)
{
    return distance_right_of(self->roi.points[0], self->roi.points[1],
                             anchor_of(box, self->anchor));
}

static int side_of(const struct lines *self, fv_box box)
{
    return distance_of(self, box) >= 0 ? RIGHT : LEFT;
}

static bool is_clear(const struct lines *self, fv_box box)
{
    return fabs(distance_of(self, box)) >= self->margin * longer_side_of(box);
}

/* For boxes on either side of the line. */
static bool passes_between_ends(const struct lines *self, fv_box before, fv_box after)
{
    const fv_point a = self->roi.points[0], b = self->roi.points[1];
    const double from = share_along(a, b, anchor_of(before, self->anchor));
    const double to = share_along(a, b, anchor_of(after, self->anchor));
    const double distance = distance_of(self, before);
    const double at = from + (to - from) * distance / (distance - distance_of(self, after));
    /* A box that the frame clips must not slip past a line that ends at the frame's edge. */
    return at >= -1e-6 && at <= 1 + 1e-6;
}

/* Moving the line over someone is no crossing, but one who had crossed it has yet to be counted. */
static void follow_line(const struct lines *self, struct walker *walker)
{
    const fv_box last = walker->entry.tail.last.box;
    const bool crossing = walker->side != walker->settled_side && walker->through;
    walker->side = side_of(self, last);
    walker->farthest = fabs(distance_of(self, last));
    if (!crossing)
        walker->settled_side = walker->side;
}

static fv_status move(void *state, void *entry, struct track_box detection, fv_packet *packet)
{
    struct lines *self = state;
    struct walker *walker = entry;
    if (!self->roi.count)
        return FV_OK;
    if (walker->moves != self->moves && walker->entry.tail.started)
        follow_line(self, walker);
    walker->moves = self->moves;
    const int side = side_of(self, detection.box);
    if (!walker->entry.tail.started)
        walker->settled_side = side;
    else if (side != walker->side)
        walker->through = passes_between_ends(self, walker->entry.tail.last.box, detection.box);
    walker->farthest =
        fmax(side == walker->side ? walker->farthest : 0, fabs(distance_of(self, detection.box)));
    walker->side = side;
    if (!is_clear(self, detection.box))
        return FV_OK;
    walker->was_clear = true;
    return settle(self, walker, packet);
}

/* One who steps through a door may be out of sight before being clear of it. */
static fv_status end(void *state, void *entry, fv_packet *packet)
{
    struct walker *walker = entry;
    return walker->was_clear ? settle(state, walker, packet) : FV_OK;
}

static double fit(const void *state, const void *entry, struct track_box first)
{
    const struct lines *self = state;
    const struct walker *walker = entry;
    const struct track_tail *tail = &walker->entry.tail;
    const double overlap = track_tail_fit(tail, first, 0);
    if (overlap <= 0 || side_of(self, first.box) == side_of(self, tail->last.box) ||
        !is_clear(self, first.box))
        return overlap;
    /* One that turns up clear on the far side has crossed unseen only if the other was on its way
     * there; otherwise it is the next in the queue. And a box of another shape has its anchor
     * elsewhere though nothing moved. */
    const fv_box last = tail->last.box;
    const double approach = walker->farthest - fabs(distance_of(self, last));
    const bool crossed = walker->moves == self->moves &&
                         approach >= self->margin * longer_side_of(last) &&
                         shape_overlap(last, first.box) >= least_shape_iou;
    return crossed ? overlap : 0;
}

/* Metadata rather than a shape, so that a packet's shapes are the lines and zones alone. */
struct arrow {
    fv_point points[2];
    const char *direction;
};

static void own_arrow(void *value)
{
    ((struct arrow *)value)->direction = g_strdup(((struct arrow *)value)->direction);
}

static void clear_arrow(void *value)
{
    g_free((void *)((struct arrow *)value)->direction);
}

static void draw_arrow(const void *value, fv_display_list *list)
{
    const struct arrow *arrow = value;
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_ARROW, .points = arrow->points,
                                         .point_count = 2, .caption = arrow->direction));
}

/* From the middle of the line, to the side that the direction leads to. */
static fv_status show_direction(const struct lines *self, int side, fv_packet *packet)
{
    static const fv_meta_type type = {.struct_size = sizeof(fv_meta_type),
                                      .name = "fovea.direction",
                                      .size = sizeof(struct arrow),
                                      .many = true,
                                      .own = own_arrow,
                                      .clear = clear_arrow,
                                      .draw = draw_arrow};
    if (!self->roi.count || !fv_packet_source_image(packet))
        return FV_OK;
    const fv_point a = self->roi.points[0], b = self->roi.points[1];
    const fv_point middle = {(a.x + b.x) / 2, (a.y + b.y) / 2};
    const double length = fmax(sqrt((double)self->roi.width * self->roi.height) / 24, 18);
    const double scale = (side == RIGHT ? length : -length) / hypot(b.x - a.x, b.y - a.y);
    const struct arrow arrow = {
        {middle, {middle.x - (b.y - a.y) * scale, middle.y + (b.x - a.x) * scale}},
        self->directions.items[side]};
    return fv_packet_add_meta(packet, &type, &arrow, NULL);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    static const struct track_table_callbacks calls = {sizeof(struct walker), .move = move,
                                                       .end = end, .fit = fit, .resumes = true};
    struct lines *self = state;
    self->name = fv_node_name(node);
    self->totals = fv_node_totals(node);
    memcpy(self->sided_by, self->points.items, sizeof self->sided_by);
    self->sided_anchor = self->anchor;
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    FV_TRY(track_table_follow(&self->track_table, &calls, self, self->objects, packet));
    g_autoptr(GString) caption = g_string_new(self->name);
    const char *separator = ":";
    for (int side = RIGHT; side <= LEFT; side++) {
        if (!wants(self, side))
            continue;
        g_string_append_printf(caption, "%s %" G_GINT64_FORMAT " %s", separator, self->totals[side],
                               self->directions.items[side]);
        separator = ",";
        FV_TRY(show_direction(self, side, packet));
    }
    return roi_show(&self->roi, packet, caption->str,
                    self->track_table.clock.now < self->flash_until);
}

static void reconfigure(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct lines *self = state;
    bool moved = self->anchor != self->sided_anchor;
    for (size_t i = 0; i < G_N_ELEMENTS(self->sided_by); i++)
        moved |= self->points.items[i].x != self->sided_by[i].x ||
                 self->points.items[i].y != self->sided_by[i].y;
    if (!moved)
        return;
    self->roi = (struct roi){0};
    self->moves++;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    track_table_clear(&((struct lines *)state)->track_table);
}

FV_PLUGIN(.name = "lines", .help = "Raise an event when a tracked object crosses a line",
          .needs = FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES(EVENT_CROSS),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct lines),
          .properties = FV_LIST(properties), .check = check, .process = process, .stop = stop,
          .reconfigure = reconfigure);
