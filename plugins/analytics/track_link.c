#include "analytics/track_link.h"

#include "analytics/geometry.h"
#include "analytics/stream_clock.h"
#include "common/boxes.h"

#include <math.h>

static const double velocity_memory = 0.5; /* seconds */
static const double still_speed = 0.15;    /* of its longer side, a second */
static const double most_progress = 1.5;   /* of what its velocity would give */
static const double edge_share = 0.05;     /* of its longer side */
static const double least_iou = 0.25;

void track_tail_extend(struct track_tail *self, struct track_box detection)
{
    if (self->started) {
        const double seconds = detection.time - self->last.time;
        const double kept = exp(-seconds / velocity_memory);
        const fv_point step = shift_between(self->last.box, detection.box);
        self->shift = (fv_point){self->shift.x * kept + step.x, self->shift.y * kept + step.y};
        self->seconds = self->seconds * kept + seconds;
    }
    self->started = true;
    self->last = detection;
}

static double still_shift(const struct track_tail *self)
{
    return still_speed * longer_side_of(self->last.box) * self->seconds;
}

bool track_tail_is_still(const struct track_tail *self)
{
    return hypot(self->shift.x, self->shift.y) <= still_shift(self);
}

bool track_tail_is_leaving(const struct track_tail *self, fv_box view)
{
    const fv_box box = self->last.box;
    const double near = edge_share * longer_side_of(box), least = still_shift(self);
    return (box.x0 - view.x0 < near && self->shift.x < -least) ||
           (view.x1 - box.x1 < near && self->shift.x > least) ||
           (box.y0 - view.y0 < near && self->shift.y < -least) ||
           (view.y1 - box.y1 < near && self->shift.y > least);
}

double track_tail_fit(const struct track_tail *self, struct track_box first, double least_progress)
{
    const double gap = first.time - self->last.time;
    /* Two that were seen at once are two. */
    if (!self->started || gap < CLOCK_SLACK)
        return 0;
    fv_box box = self->last.box;
    if (!track_tail_is_still(self) && self->seconds > 0) {
        const fv_point ahead = {self->shift.x * gap / self->seconds,
                                self->shift.y * gap / self->seconds};
        const double made = share_along((fv_point){0, 0}, ahead, shift_between(box, first.box));
        const double progress = CLAMP(made, least_progress, most_progress);
        box = box_moved(box, (fv_point){ahead.x * progress, ahead.y * progress});
    }
    return (box_overlap(box, first.box) - least_iou) / (1 + gap);
}
