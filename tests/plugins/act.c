#include <fovea/plugin.h>

#include <sys/prctl.h>
#include <unistd.h>

enum action {
    TAG,
    EVENT,
    SKIP,
    SPOIL,
    FAIL,
    END,
    WAIT,
    HANG,
    PAINT,
};

struct act {
    int32_t action, every, at;
    const char *label;
    double seconds;
};

static const fv_property properties[] = {
    FV_CHOICE(struct act, action,
              .choices = FV_CHOICES("tag", "event", "skip", "spoil", "fail", "end", "wait", "hang",
                                    "paint")),
    FV_INT(struct act, every, .initial = 1, .min = 1, .max = 1000),
    FV_INT(struct act, at, .initial = -1, .help = "Only on this frame"),
    FV_TEXT(struct act, label, .initial_text = "thing"),
    FV_DURATION(struct act, seconds),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct act *self = state;
    const int64_t index = fv_packet_frame(packet)->index;
    if (index % self->every || (self->at >= 0 && index != self->at))
        return FV_OK;
    switch (self->action) {
    case TAG:
        fv_packet_add_object(packet, self->label)->box = (fv_box){1, 2, 30, 40};
        return FV_OK;
    case EVENT:
        return fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = self->label));
    case SKIP:
        return FV_SKIP;
    case SPOIL:
        return fv_fail(FV_BAD_DATA, "corrupt on purpose");
    case FAIL:
        return fv_fail(FV_FAILED, "failed on purpose");
    case END:
        return FV_END;
    case WAIT:
        return fv_node_wait(node, self->seconds);
    case PAINT: /* against its own flags */
        return fv_packet_edit_pixels(packet, FV_GRAY8, &(fv_pixels){0});
    default:
        prctl(PR_SET_NAME, "hanging"); /* for a test to wait for */
        for (;;)
            pause();
    }
}

FV_PLUGIN(.name = "act", .help = "Do one thing to chosen frames, several at a time",
          .makes = FV_OBJECTS | FV_EVENTS, .flags = FV_PARALLEL | FV_KEEPS_IMAGE,
          .state_size = sizeof(struct act), .properties = FV_LIST(properties), .process = process);
