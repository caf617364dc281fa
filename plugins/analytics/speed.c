#include "analytics/points.h"
#include "analytics/roi.h"
#include "analytics/track_table.h"

#include <math.h>
#include <string.h>

enum {
    MAX_SAMPLES = 32,
    MIN_SAMPLES = 3,
};

static const char *const units[] = {"km/h", "mph", "m/s", NULL};
static const double metres_a_second_in[] = {3.6, 3600 / 1609.344, 1};

struct speed {
    fv_points points, ground;
    fv_numbers size;
    fv_texts objects;
    double window;
    int32_t unit, anchor;

    const char *name;
    struct roi roi;
    fv_transform to_ground;
    struct track_table track_table;
};

struct mover {
    struct track_entry entry;
    struct sample {
        double time;
        fv_point place;     /* in metres */
    } samples[MAX_SAMPLES]; /* the newest first */
    int32_t sample_count;
    double speed, sum, highest;
    int64_t measurements;
    bool current; /* `speed` still holds */
};

static const fv_property properties[] = {
    FV_POINTS(struct speed, points, .required = true, .min_count = 4, .max_count = 4,
              .help = "The corners in order of the ground to measure on, in pixels or in "
                      "fractions of the frame"),
    FV_NUMBERS(struct speed, size, .min_count = 2, .max_count = 2, .min = 0.001, .max = 1e6,
               .help = "If they are a rectangle's corners: the metres from the first to the "
                       "second, and from the second to the third"),
    FV_POINTS(struct speed, ground, .min_count = 4, .max_count = 4, .min = -1e9, .max = 1e9,
              .help = "Otherwise: where they are on a map, in metres"),
    FV_LABELS(struct speed, objects, .help = "Measure only objects with these labels"),
    FV_CHOICE(struct speed, unit, .choices = units, .help = "Of the attribute `speed`"),
    FV_DURATION(struct speed, window, .initial = 0.5, .min = 0.1, .max = 60,
                .help = "How much of a track each measurement is made over"),
    ANCHOR_PROPERTY(struct speed),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct speed *self = state;
    if (!self->size.count == !self->ground.count)
        return fv_node_reject(node, self->size.count ? "ground" : NULL,
                              "'speed' needs either 'size', as in [3.5, 20], or 'ground'");
    FV_TRY(points_check(node, &self->points));
    const bool sound = is_convex(self->points.items);
    if (!sound || (self->ground.count && !is_convex(self->ground.items)))
        return fv_node_reject(node, sound ? "ground" : "points",
                              "give the corners in order, around an area with no dent");
    return FV_OK;
}

static fv_status calibrate(struct speed *self)
{
    const double *size = self->size.items;
    const fv_transform to_ground = self->ground.count
                                       ? from_square(self->ground.items)
                                       : (fv_transform){{size[0], 0, 0, 0, size[1], 0, 0, 0, 1}};
    const fv_transform to_image = from_square(self->roi.points);
    fv_transform to_square;
    if (!fv_transform_invert(&to_image, &to_square))
        return fv_fail(FV_INVALID, "its points enclose nothing; move them apart");
    self->to_ground = fv_transform_chain(&to_square, &to_ground);
    return FV_OK;
}

/* Outside the area, towards the horizon, a pixel of jitter is many metres. And if the frame cuts a
 * box short, its anchor is not where the object is. */
static bool is_measurable(const struct speed *self, fv_box box, fv_point anchor)
{
    return roi_distance(&self->roi, anchor) == 0 && box.x0 >= 1 && box.x1 <= self->roi.width - 1 &&
           box.y1 <= self->roi.height - 1 && (box.y0 >= 1 || self->anchor == ANCHOR_BOTTOM);
}

/* The slope of the straight line that fits best, which jitter does not inflate as it would the
 * length of the path. */
static double fit_speed(const struct sample *samples, int32_t count)
{
    double mean_time = 0, spread = 0;
    for (int32_t i = 0; i < count; i++)
        mean_time += (samples[i].time - samples[0].time) / count;
    fv_point slope = {0};
    for (int32_t i = 0; i < count; i++) {
        const double time = samples[i].time - samples[0].time - mean_time;
        spread += time * time;
        slope.x += time * (samples[i].place.x - samples[0].place.x);
        slope.y += time * (samples[i].place.y - samples[0].place.y);
    }
    return hypot(slope.x, slope.y) / spread;
}

static void measure(const struct speed *self, struct mover *mover, double now, fv_point place)
{
    struct sample *samples = mover->samples;
    if (mover->sample_count && now - samples[0].time < self->window / (MAX_SAMPLES - 1))
        return;
    memmove(samples + 1, samples, (MAX_SAMPLES - 1) * sizeof *samples);
    samples[0] = (struct sample){now, place};
    int32_t count = MIN(mover->sample_count + 1, MAX_SAMPLES);
    while (count > MIN_SAMPLES && now - samples[count - 1].time > self->window + CLOCK_SLACK)
        count--;
    mover->sample_count = count;
    if (count < MIN_SAMPLES || now - samples[count - 1].time + CLOCK_SLACK < self->window / 2)
        return;
    mover->speed = fit_speed(samples, count) * metres_a_second_in[self->unit];
    mover->highest = fmax(mover->highest, mover->speed);
    mover->sum += mover->speed;
    mover->measurements++;
    mover->current = true;
}

static fv_status move(void *state, void *entry, struct track_box detection, fv_packet *packet)
{
    (void)packet;
    const struct speed *self = state;
    struct mover *mover = entry;
    const fv_point anchor = anchor_of(detection.box, self->anchor);
    if (is_measurable(self, detection.box, anchor))
        measure(self, mover, detection.time, fv_transform_point(&self->to_ground, anchor));
    else
        mover->current = false;
    return FV_OK;
}

static fv_status visit(void *state, void *entry, fv_object *object, fv_packet *packet)
{
    (void)state, (void)packet;
    const struct mover *mover = entry;
    if (!mover->current)
        return FV_OK;
    return fv_object_set_attribute(object, FV_OPTIONS(fv_attribute, .name = "speed", .class_id = -1,
                                                      .value = round(mover->speed * 100) / 100));
}

static fv_status end(void *state, void *entry, fv_packet *packet)
{
    const struct speed *self = state;
    const struct mover *mover = entry;
    if (!mover->measurements)
        return FV_OK;
    return report_event(packet, "speed", self->name, mover->entry.track, mover->entry.label,
                        json_pack("{so so ss}", "mean",
                                  report_number(mover->sum / mover->measurements), "max",
                                  report_number(mover->highest), "unit", units[self->unit]));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    static const struct track_table_callbacks calls = {sizeof(struct mover), .move = move,
                                                       .visit = visit, .end = end};
    struct speed *self = state;
    self->name = fv_node_name(node);
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    if (self->roi.changed)
        FV_TRY(calibrate(self));
    FV_TRY(track_table_follow(&self->track_table, &calls, self, self->objects, packet));
    return roi_show(&self->roi, packet, self->name, false);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    track_table_clear(&((struct speed *)state)->track_table);
}

FV_PLUGIN(.name = "speed", .help = "Measure how fast tracked objects move over flat ground",
          .needs = FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES("speed"),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct speed),
          .properties = FV_LIST(properties), .check = check, .process = process, .stop = stop);
