#include "analytics/stream_clock.h"

#include <fovea/plugin.h>

#include <math.h>

struct every {
    int32_t frames, offset;
    double period, rate;

    struct stream_clock clock;
    int32_t to_skip;
    double due;
};

static const fv_property properties[] = {
    FV_INT(struct every, frames, .min = 1, .max = INFINITY,
           .help = "Let one in this many frames through"),
    FV_INT(struct every, offset, .min = 0, .max = INFINITY,
           .help = "With `frames`, skip this many before the first"),
    FV_DURATION(struct every, period, .min = 0.001, .max = INFINITY,
                .help = "Or let one through in each such time"),
    FV_NUMBER(struct every, rate, .min = 1e-6, .max = 1000,
              .help = "Or let this many through a second"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct every *self = state;
    if (self->offset && !self->frames)
        return fv_node_reject(node, "offset", "'offset' means nothing without 'frames'; add that");
    if ((self->frames > 0) + (self->period > 0) + (self->rate > 0) == 1)
        return FV_OK;
    return fv_node_reject(node, NULL,
                          "'every' needs just one of 'frames', 'period' and 'rate', as in "
                          "'every: 3' or 'every: {period: 500ms}'");
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    struct every *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    if (self->offset) {
        self->offset--;
        return FV_SKIP;
    }
    if (self->frames) {
        if (self->to_skip-- > 0 && !frame->discontinuity)
            return FV_SKIP;
        self->to_skip = self->frames - 1;
        return FV_OK;
    }
    const bool restarts = !self->clock.started || frame->discontinuity;
    const double now = stream_clock_advance(&self->clock, frame);
    const double period = self->rate > 0 ? 1 / self->rate : self->period;
    /* Containers round times to the millisecond. */
    if (!restarts && now + fmin(1e-3, period / 2) < self->due)
        return FV_SKIP;
    /* Counting on from the last deadline keeps the rate true; a gap is not made up for. */
    self->due = (restarts || now >= self->due + period ? now : self->due) + period;
    return FV_OK;
}

FV_PLUGIN(.name = "every", .help = "Frame skipping: let only some frames reach the model",
          .flags = FV_TEMPORAL, .state_size = sizeof(struct every),
          .properties = FV_LIST(properties), .main_property = "frames", .check = check,
          .process = process);
