#include "source/timeline.h"

#include <math.h>

static const double assumed_duration = 1.0 / 25; /* as FFmpeg assumes for raw streams */
static const double smallest_step = 0.001;

void timeline_advance(struct timeline *self, double stamp, double duration)
{
    const double step = self->duration > 0 ? self->duration : assumed_duration;
    const double stamped = stamp - self->origin;
    /* Less than two frames back is jitter, which must not shift all the frames after it. */
    self->restarted = self->started && stamped < self->time - 1.5 * step;
    if (!self->started || self->restarted || isnan(self->origin)) {
        self->time = self->started ? self->time + step : 0;
        self->origin = stamp - self->time;
    } else if (isnan(stamp)) {
        self->time += step;
    } else {
        self->time = stamped > self->time ? stamped : self->time + smallest_step;
    }
    self->duration = duration;
    self->started = true;
}
