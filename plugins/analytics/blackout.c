#include "analytics/blackout.h"

#include <string.h>

static const double longest_blackout = 2; /* seconds */

static bool goes_offline(const fv_packet *packet)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (strcmp(event->type, "offline") == 0)
            return true;
    }
    return false;
}

bool blackout_watch(struct blackout *self, const struct stream_clock *clock, bool interrupted,
                    const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (frame->searched && !frame->error) {
        *self = (struct blackout){0};
        return false;
    }
    if (frame->error && !self->failing) {
        self->failing = true;
        self->failing_since = clock->now;
    }
    const bool silent = interrupted || clock->overdue > longest_blackout;
    self->blind |= (frame->index < 0 && silent) || goes_offline(packet) ||
                   (self->failing && clock->now - self->failing_since > longest_blackout);
    return self->blind;
}
