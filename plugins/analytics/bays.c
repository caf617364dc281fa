#include "analytics/bay.h"
#include "analytics/blackout.h"
#include "analytics/points.h"
#include "analytics/report.h"
#include "analytics/roi.h"
#include "common/boxes.h"

#include <fovea/notify.h>

#include <math.h>

enum {
    MAX_BAYS = 1000,
    MOST_CAPTIONS = 24, /* more would hide the vehicles */
};

enum state {
    UNTOLD,
    UNKNOWN,
    FREE,
    OCCUPIED,
};

/* Down a vehicle's box. From most angles its bottom edge is on the line or in the aisle, and its
 * middle over the bay behind. */
static const double footprint_depth = 2.0 / 3;

struct space {
    char *name;
    size_t area;
    int32_t place, places; /* in an area that is split */
    fv_point corners[4];   /* then */
    struct bay bay;
    enum state told;
};

struct bays {
    fv_polygons areas;
    fv_map split;
    fv_texts objects;
    double occupied_after, free_after;

    struct roi *rois; /* for each area */
    GArray *spaces;
    struct stream_clock clock;
    struct blackout blackout;
    bool live;
    int32_t told; /* the last `occupancy` event's count; -1 for null, and -2 before the first */
    int32_t value_requests;
};

static const fv_property properties[] = {
    FV_POLYGONS(struct bays, areas, .required = true, .min_count = 3, .max_count = ROI_MAX_POINTS,
                .help = "Each bay's name and corners, in pixels or in fractions of the frame"),
    FV_MAP(struct bays, split,
           .help = "Areas of four corners that are rows of so many bays, as in {A: 12}. Those are "
                   "equal on the ground, and go from the first corner to the second: A1 to A12"),
    FV_LABELS(struct bays, objects, .help = "What takes a bay; by default, anything but a person"),
    FV_DURATION(struct bays, occupied_after, .initial = 5,
                .help = "How long a vehicle must stand still in a bay to take it"),
    FV_DURATION(struct bays, free_after, .initial = 10,
                .help = "How long it must be gone to free it; ten times that while something else "
                        "covers its place"),
};

/* 0 if it is not split, and -1 if the number is wrong. */
static int32_t places_in(const struct bays *self, size_t area)
{
    for (size_t i = 0; i < self->split.count; i++) {
        guint64 places;
        if (g_str_equal(self->split.keys[i], self->areas.names[area]))
            return g_ascii_string_to_unsigned(self->split.values[i], 10, 1, MAX_BAYS, &places, NULL)
                       ? (int32_t)places
                       : -1;
    }
    return 0;
}

static void clear_space(void *space)
{
    g_free(((struct space *)space)->name);
}

/* It stops once there are too many. */
static GArray *list_spaces(const struct bays *self)
{
    GArray *spaces = g_array_new(FALSE, FALSE, sizeof(struct space));
    g_array_set_clear_func(spaces, clear_space);
    for (size_t area = 0; area < self->areas.count && spaces->len <= MAX_BAYS; area++) {
        const char *name = self->areas.names[area];
        const char *dash = *name && g_ascii_isdigit(name[strlen(name) - 1]) ? "-" : "";
        const int32_t places = places_in(self, area);
        for (int32_t place = 0; place < MAX(places, 1); place++) {
            const struct space space = {places ? g_strdup_printf("%s%s%d", name, dash, place + 1)
                                               : g_strdup(name),
                                        area, place, .places = places};
            g_array_append_val(spaces, space);
        }
    }
    return spaces;
}

static fv_status check_area(fv_node *node, const struct bays *self, size_t area)
{
    const char *name = self->areas.names[area];
    const fv_points *points = &self->areas.items[area];
    if (points_check(node, points) != FV_OK)
        return fv_node_reject(node, "areas", "'%s': %s", name, fv_error_message());
    const int32_t places = places_in(self, area);
    if (places < 0)
        return fv_node_reject(node, "split", "give '%s' a whole number of bays, from 1 to %d", name,
                              MAX_BAYS);
    if (places && (points->count != 4 || !is_convex(points->items)))
        return fv_node_reject(node, "split", "to be split, '%s' needs four corners in order", name);
    return FV_OK;
}

/* Consumes `series`. */
static void declare(fv_node *node, const char *type, json_t *series)
{
    g_autofree char *data = json_dumps(series, JSON_COMPACT);
    fv_node_declare_event(node, FV_OPTIONS(fv_event, .type = type, .data = data), NULL);
    json_decref(series);
}

static fv_status check(fv_node *node, const void *state)
{
    const struct bays *self = state;
    if (self->areas.count == 0 || self->areas.count > MAX_BAYS || self->split.count > MAX_BAYS)
        return fv_node_reject(node, "areas", "give from 1 to %d bays", MAX_BAYS);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < self->areas.count; i++) {
        FV_TRY(check_area(node, self, i));
        g_hash_table_add(names, (char *)self->areas.names[i]);
    }
    for (size_t i = 0; i < self->split.count; i++) {
        if (!g_hash_table_contains(names, self->split.keys[i]))
            return fv_node_reject(node, "split", "'areas' has no '%s'", self->split.keys[i]);
    }
    g_hash_table_remove_all(names);
    g_autoptr(GArray) spaces = list_spaces(self);
    if (spaces->len > MAX_BAYS)
        return fv_node_reject(node, "split", "that makes more than %d bays", MAX_BAYS);
    for (guint i = 0; i < spaces->len; i++) {
        char *name = g_array_index(spaces, struct space, i).name;
        if (!g_hash_table_add(names, name))
            return fv_node_reject(node, "areas", "two bays are named '%s'; rename one", name);
        declare(node, "bay", json_pack("{ss}", "bay", name));
    }
    declare(node, "occupancy", json_pack("{sn si}", "free", "total", (int)spaces->len));
    return FV_OK;
}

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct bays *self = state;
    self->rois = g_new0(struct roi, self->areas.count);
    for (size_t i = 1; i < self->areas.count; i++)
        self->rois[i].quiet = true;
    self->spaces = list_spaces(self);
    self->told = -2;
    return FV_OK;
}

static struct space *space_at(const struct bays *self, guint index)
{
    return index < self->spaces->len ? &g_array_index(self->spaces, struct space, index) : NULL;
}

static fv_points outline_of(const struct bays *self, const struct space *space)
{
    const struct roi *roi = &self->rois[space->area];
    return space->places ? (fv_points){space->corners, 4} : (fv_points){roi->points, roi->count};
}

static void cut_from_row(struct space *space, const struct roi *row)
{
    const fv_transform map = from_square(row->points);
    const double from = (double)space->place / space->places, to = from + 1.0 / space->places;
    const fv_point square[] = {{from, 0}, {to, 0}, {to, 1}, {from, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(square); i++)
        space->corners[i] = fv_transform_point(&map, square[i]);
}

static fv_status place(const fv_node *node, struct bays *self, const fv_packet *packet)
{
    struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++) {
        struct roi *roi = &self->rois[space->area];
        if (space->place == 0 &&
            roi_place(roi, node, &self->areas.items[space->area], packet) != FV_OK)
            return fv_fail(FV_BAD_DATA, "'%s': %s", self->areas.names[space->area],
                           fv_error_message());
        if (space->places && roi->changed)
            cut_from_row(space, roi);
    }
    return FV_OK;
}

static bool is_vehicle(const struct bays *self, const fv_object *object)
{
    return self->objects.count ? fv_labels_include(self->objects, object->label)
                               : !object->parent && !g_str_equal(object->label, "person");
}

static struct space *space_under(const struct bays *self, fv_box box)
{
    const fv_point foot = {(box.x0 + box.x1) / 2.0, box.y0 + footprint_depth * (box.y1 - box.y0)};
    struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++) {
        const fv_points outline = outline_of(self, space);
        if (polygon_encloses(outline.items, outline.count, foot))
            break;
    }
    return space;
}

static bool is_covered(fv_box box, const GArray *others)
{
    for (guint i = 0; i < others->len; i++) {
        if (2 * box_area(box_intersection(box, g_array_index(others, fv_box, i))) > box_area(box))
            return true;
    }
    return false;
}

static void look(struct bays *self, const fv_packet *packet)
{
    g_autoptr(GArray) unparked = g_array_new(FALSE, FALSE, sizeof(fv_box));
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        struct space *space = is_vehicle(self, object) ? space_under(self, object->box) : NULL;
        if (!space || !bay_see(&space->bay, object->box, self->clock.now))
            g_array_append_vals(unparked, &object->box, 1);
    }
    struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++) {
        struct bay *bay = &space->bay;
        bay->hidden =
            bay->parked.exists && !bay->parked.seen && is_covered(bay->parked.box, unparked);
        bay_end_look(bay, self->clock.now);
    }
}

static enum state state_of(const struct bay *bay)
{
    return !bay->known ? UNKNOWN : bay->parked.exists ? OCCUPIED : FREE;
}

static fv_status tell_bay(const fv_node *node, struct space *space, fv_packet *packet)
{
    const enum state state = state_of(&space->bay), before = space->told;
    if (state == before || (state == UNKNOWN && before == UNTOLD))
        return FV_OK;
    space->told = state;
    const struct stay *stay = &space->bay.parked;
    const bool left = state == FREE && stay->last_seen > stay->first_seen && before == OCCUPIED;
    return report_event(packet, "bay", fv_node_name(node), 0, NULL,
                        json_pack("{ss so so*}", "bay", space->name, "occupied",
                                  state == UNKNOWN ? json_null() : json_boolean(state == OCCUPIED),
                                  "seconds",
                                  left ? report_number(stay->last_seen - stay->first_seen) : NULL));
}

/* `count` is of the occupied ones, or -1. At the start it is unknown without being news. */
static fv_status tell_count(const fv_node *node, struct bays *self, int32_t count,
                            fv_packet *packet)
{
    if (count == self->told || (count < 0 && !self->blackout.blind))
        return FV_OK;
    self->told = count;
    const int32_t total = (int32_t)self->spaces->len;
    return report_event(
        packet, "occupancy", fv_node_name(node), 0, NULL,
        json_pack("{so so si}", "count", count < 0 ? json_null() : json_integer(count), "free",
                  count < 0 ? json_null() : json_integer(total - count), "total", total));
}

static fv_status show(const fv_node *node, const struct bays *self, int32_t count,
                      fv_packet *packet)
{
    static const uint32_t colors[] = {
        [UNKNOWN] = 0xffb4b4b4, [FREE] = 0xff20c850, [OCCUPIED] = 0xffe8202c};
    const guint total = self->spaces->len;
    const struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++) {
        const enum state state = state_of(&space->bay);
        const fv_points outline = outline_of(self, space);
        /* The tint tells them apart without the hue. */
        FV_TRY(fv_packet_add_shape(
            packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_POLYGON, .points = outline.items,
                               .point_count = outline.count, .color = colors[state],
                               .fill = state == FREE ? colors[state] & 0x50ffffff : 0,
                               .caption = total <= MOST_CAPTIONS ? space->name : NULL)));
    }
    g_autofree char *free = count < 0 ? g_strdup("?") : g_strdup_printf("%u", total - count);
    g_autofree char *caption =
        g_strdup_printf("%s: %s of %u free", fv_node_name(node), free, total);
    return fv_packet_add_shape(packet,
                               FV_OPTIONS(fv_shape, .kind = FV_SHAPE_NOTE, .caption = caption));
}

static void forget_told_if_asked(const fv_node *node, struct bays *self)
{
    if (self->value_requests == fv_node_value_requests(node))
        return;
    self->value_requests = fv_node_value_requests(node);
    self->told = -2;
    struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++)
        space->told = UNTOLD;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct bays *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    self->live |= frame->utc > 0;
    /* Nobody asks what is free after the end of a file. */
    if (frame->last && !self->live)
        return FV_OK;
    forget_told_if_asked(node, self);
    FV_TRY(place(node, self, packet));
    const double before = self->clock.now, now = stream_clock_advance(&self->clock, frame);
    const bool blind = blackout_watch(&self->blackout, &self->clock, frame->last, packet);
    const bool looked = frame->searched && !frame->error;
    if (looked)
        look(self, packet);
    int32_t count = 0;
    struct space *space;
    for (guint i = 0; (space = space_at(self, i)); i++) {
        if (blind)
            bay_lose_sight(&space->bay);
        else if (looked && isnan(frame->time) && !self->live)
            bay_believe(&space->bay);
        else if (frame->index >= 0)
            bay_judge(&space->bay, now, now - before, self->occupied_after, self->free_after);
        FV_TRY(tell_bay(node, space, packet));
        count = count < 0 || !space->bay.known ? -1 : count + space->bay.parked.exists;
    }
    FV_TRY(tell_count(node, self, count, packet));
    return fv_packet_source_image(packet) ? show(node, self, count, packet) : FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    const struct bays *self = state;
    g_free(self->rois);
    g_array_unref(self->spaces);
}

FV_PLUGIN(.name = "bays", .help = "Tell which parking bays are taken, and how many are free",
          .needs = FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES("bay", "occupancy"),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct bays),
          .properties = FV_LIST(properties), .check = check, .start = start, .process = process,
          .stop = stop);
