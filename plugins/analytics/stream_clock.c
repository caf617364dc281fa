#include "analytics/stream_clock.h"

#include <math.h>

static const double picture_duration = 1.0 / 25; /* as FFmpeg assumes for a row of pictures */

double stream_clock_advance(struct stream_clock *self, const fv_frame *frame)
{
    const bool has_frame = frame->index >= 0;
    if (has_frame && isfinite(frame->time)) {
        if (frame->time + self->offset < self->now)
            self->offset = self->now - frame->time;
        self->now = frame->time + self->offset;
    } else if (self->utc > 0 && frame->utc > 0) {
        self->now += fmax(0, frame->utc - self->utc);
    } else if (has_frame && self->started) {
        self->now += picture_duration;
    }
    /* A slow source's usual wait between frames is no silence. */
    const double gap = self->now - self->last_frame;
    self->overdue = gap - 2 * self->frame_interval;
    if (has_frame) {
        self->frame_interval = fmax(gap, frame->duration);
        self->last_frame = self->now;
    }
    self->utc = frame->utc;
    self->started = true;
    return self->now;
}
