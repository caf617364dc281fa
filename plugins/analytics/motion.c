#include "analytics/points.h"
#include "analytics/report.h"
#include "analytics/roi.h"
#include "analytics/stream_clock.h"
#include "common/cleanup.h"
#include "common/device.h"
#include "common/luma.h"

#include <math.h>
#include <stdlib.h>

struct motion {
    int32_t threshold, width;
    double min_area, hold, refresh;
    fv_points points;

    struct roi roi;
    struct stream_clock clock;
    /* A cell is a pixel of the shrunken frame. */
    int32_t columns, rows;
    struct cell {
        uint16_t x, y;
        uint8_t level;
        uint8_t reference; /* at the last motion or refresh, so that slow change adds up */
    } * cells;             /* those that are watched */
    int32_t cell_count;
    uint8_t *changes; /* of every cell, with a border of one; 0 where it is not watched */
    double noise;     /* the usual change of a cell */
    bool moving;
    double first_motion, last_motion, last_look, open_until;
};

static const fv_property properties[] = {
    FV_INT(struct motion, threshold, .initial = 12, .min = 1, .max = 255,
           .help = "By how much a cell's mean pixel value must change"),
    FV_NUMBER(struct motion, min_area, .initial = 0.001, .min = 0, .max = 1,
              .help = "What share of the watched area must change"),
    FV_DURATION(struct motion, hold, .initial = 1,
                .help = "Go on letting frames through for this long after motion"),
    FV_DURATION(struct motion, refresh, .initial = 2,
                .help = "Let a frame through this often even if nothing moves; 0 for never"),
    FV_POINTS(struct motion, points, .min_count = 3, .max_count = ROI_MAX_POINTS,
              .help = "Watch only this area, in pixels or in fractions of the frame"),
    FV_INT(struct motion, width, .initial = 160, .min = 16, .max = 1920,
           .help = "Compare frames shrunk to this width; more finds smaller objects"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct motion *self = state;
    return self->points.count ? points_check(node, &self->points) : FV_OK;
}

static void lay_out(struct motion *self, const fv_plane *plane, const fv_transform *to_source,
                    bool everywhere)
{
    self->columns = plane->width;
    self->rows = plane->height;
    self->cells = g_renew(struct cell, self->cells, plane->width * plane->height);
    g_free(self->changes);
    self->changes = g_malloc0((plane->width + 2) * (plane->height + 2));
    self->cell_count = 0;
    self->noise = NAN;
    for (int32_t y = 0; y < plane->height; y++) {
        for (int32_t x = 0; x < plane->width; x++) {
            const fv_point place = fv_transform_point(to_source, (fv_point){x + 0.5, y + 0.5});
            if (everywhere || roi_distance(&self->roi, place) == 0)
                self->cells[self->cell_count++] = (struct cell){.x = x, .y = y};
        }
    }
}

/* To a fraction of a level. */
static double median_of(const int32_t histogram[256], int32_t count)
{
    int32_t level = 0, below = 0;
    while (2 * (below + histogram[level]) < count)
        below += histogram[level++];
    return fmax(0, level - 0.5 + (count / 2.0 - below) / histogram[level]);
}

static uint8_t *change_of(const struct motion *self, const struct cell *cell)
{
    return &self->changes[(cell->y + 1) * (self->columns + 2) + cell->x + 1];
}

/* An object changes cells side by side, where a codec's noise changes scattered ones. */
static bool is_in_patch(const struct motion *self, const struct cell *cell, int32_t threshold)
{
    const uint8_t *middle = change_of(self, cell);
    if (*middle < threshold)
        return false;
    int changed = 0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++)
            changed += middle[y * (self->columns + 2) + x] >= threshold;
    }
    return changed >= 4;
}

static bool has_moved(struct motion *self)
{
    /* A change of light or exposure scales all levels; a light that is switched on is motion. */
    int64_t light = 1, reference_light = 1;
    for (int32_t i = 0; i < self->cell_count; i++) {
        light += self->cells[i].level;
        reference_light += self->cells[i].reference;
    }
    const float gain = CLAMP((float)light / reference_light, 0.8F, 1.25F);
    int32_t histogram[256] = {0};
    for (int32_t i = 0; i < self->cell_count; i++) {
        const struct cell *cell = &self->cells[i];
        /* What is burnt out stays so whatever the gain, and so may a lamp or a caption. */
        const int change = MIN(abs(cell->level - cell->reference),
                               abs(cell->level - (int)(cell->reference * gain + 0.5F)));
        histogram[change]++;
        *change_of(self, cell) = change;
    }
    /* At night, noise reaches the threshold. It is learnt slowly, so that a change to the whole
     * frame is not taken for it. */
    const double median = median_of(histogram, self->cell_count);
    self->noise = isnan(self->noise) ? median : self->noise + (median - self->noise) / 20;
    const int32_t threshold = CLAMP(lround(7 * self->noise), self->threshold, 3 * self->threshold);
    int32_t changed = 0;
    for (int32_t i = 0; i < self->cell_count; i++)
        changed += is_in_patch(self, &self->cells[i], threshold);
    return changed > 0 && changed >= self->min_area * self->cell_count;
}

/* `*fresh` is set if there is nothing to compare the frame with. */
static fv_status read_cells(fv_node *node, struct motion *self, const fv_packet *packet,
                            bool *fresh)
{
    fv_transform to_image, image_to_source;
    g_autoptr(fv_image) image = NULL;
    g_autoptr(fv_image) small = NULL;
    fv_pixels pixels;
    FV_TRY(image_for_step(node, fv_packet_image(packet, &image_to_source), &image));
    FV_TRY(shrink_luma(image, self->width, &small, &to_image));
    FV_TRY(fv_image_pixels(small, &pixels));
    const fv_plane *plane = &pixels.planes[0];
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    *fresh = self->roi.changed || plane->width != self->columns || plane->height != self->rows;
    const fv_transform to_source = fv_transform_chain(&to_image, &image_to_source);
    const bool has_worked = self->cell_count > 0;
    if (*fresh)
        lay_out(self, plane, &to_source, !self->points.count);
    /* A camera that comes back smaller is no reason to end the stream. */
    if (!self->cell_count && has_worked) {
        fv_node_log(node, FV_LOG_WARNING, "its points enclose nothing now; watching everything");
        lay_out(self, plane, &to_source, true);
    }
    if (!self->cell_count)
        return fv_fail(FV_INVALID, "its points enclose none of the image; move or widen them");
    for (int32_t i = 0; i < self->cell_count; i++) {
        struct cell *cell = &self->cells[i];
        cell->level = plane->data[cell->y * plane->stride + cell->x];
    }
    return FV_OK;
}

static fv_status note_motion(fv_node *node, struct motion *self, bool moved, fv_packet *packet)
{
    const double now = self->clock.now;
    const bool was_moving = self->moving;
    if (moved)
        self->last_motion = now;
    self->moving = moved || (was_moving && now - self->last_motion + CLOCK_SLACK < self->hold &&
                             !fv_packet_frame(packet)->last);
    if (self->moving == was_moving)
        return FV_OK;
    if (moved)
        self->first_motion = now;
    const double seconds = self->last_motion - self->first_motion;
    return report_event(packet, moved ? "motion_start" : "motion_end", fv_node_name(node), 0, NULL,
                        moved ? NULL : json_pack("{so}", "seconds", report_number(seconds)));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct motion *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    const double now = stream_clock_advance(&self->clock, frame);
    if (frame->skipped || !fv_packet_image(packet, NULL)) {
        if (frame->index < 0)
            FV_TRY(note_motion(node, self, false, packet));
        return roi_show(&self->roi, packet, fv_node_name(node), self->moving);
    }

    bool fresh;
    FV_TRY(read_cells(node, self, packet, &fresh));
    fresh |= frame->discontinuity;
    const bool moved = !fresh && has_moved(self);
    const bool due = self->refresh > 0 && now - self->last_look + CLOCK_SLACK >= self->refresh;
    for (int32_t i = 0; i < self->cell_count && (fresh || moved || due); i++)
        self->cells[i].reference = self->cells[i].level;
    FV_TRY(note_motion(node, self, moved, packet));
    FV_TRY(roi_show(&self->roi, packet, fv_node_name(node), self->moving));
    /* Whoever is there from the start needs a few frames to become a track. */
    if (fresh)
        self->open_until = now + self->hold;
    if (!fresh && !self->moving && !due && now + CLOCK_SLACK >= self->open_until)
        return FV_SKIP;
    self->last_look = now;
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    const struct motion *self = state;
    g_free(self->cells);
    g_free(self->changes);
}

FV_PLUGIN(.name = "motion", .help = "Motion detection: skip inference while nothing moves",
          .makes = FV_EVENTS, .events = FV_CHOICES("motion_start", "motion_end"),
          .flags = FV_SEES_SKIPPED | FV_TEMPORAL | FV_ON_DEVICE | FV_OWN_TRANSFERS,
          .state_size = sizeof(struct motion), .properties = FV_LIST(properties), .check = check,
          .process = process, .stop = stop);
