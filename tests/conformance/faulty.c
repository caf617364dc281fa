/* A plugin that keeps every conformance rule, until `fault` names a mistake for it to make. */
#include <fovea/plugin.h>

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

struct faulty {
    const char *fault; /* text, since the rule on limits would try each of a list of choices */
    int32_t divisor;

    int32_t frames, first_width;
    double last_time;
    char *scratch;
};

static const fv_property properties[] = {
    FV_TEXT(struct faulty, fault, .initial_text = "none", .help = "The mistake to make"),
    FV_INT(struct faulty, divisor, .initial = 2, .min = 0, .max = 9, .help = "Of each level"),
};

/* Still reachable, so that it is the rule that finds them and not a sanitizer. */
static void *volatile hoard[1024];
static size_t hoarded;

static bool is(const struct faulty *self, const char *fault)
{
    return g_str_equal(self->fault, fault);
}

static void crash_if(bool wrong)
{
    if (wrong)
        abort();
}

static void *sleep_on(void *unused)
{
    pause();
    return unused;
}

static fv_status start(fv_node *node, void *state)
{
    struct faulty *self = state;
    if (!is(self, "counts-in-parallel"))
        fv_node_set_serial(node);
    if (is(self, "keeps-file"))
        open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (is(self, "keeps-thread"))
        g_thread_unref(g_thread_new("forgotten", sleep_on, NULL));
    if (is(self, "keeps-memory"))
        hoard[hoarded++ % G_N_ELEMENTS(hoard)] = malloc(200);
    return FV_OK;
}

static fv_status look_at_image(struct faulty *self, const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    self->first_width = self->first_width ? self->first_width : info->width;
    if (is(self, "one-size") && info->width != self->first_width)
        return fv_fail(FV_FAILED, "the size changed");
    crash_if(is(self, "three-planes") && fv_image_planes(image).plane_count != 3);
    if (is(self, "writes-shared"))
        fv_image_planes(image).planes[0].data[0] ^= 1;
    if (is(self, "keeps-image"))
        hoard[hoarded++ % G_N_ELEMENTS(hoard)] = fv_image_ref(image);
    return is(self, "refuses-all") ? fv_fail(FV_BAD_DATA, "too small") : FV_OK;
}

static fv_status filter(struct faulty *self, fv_packet *packet)
{
    const fv_plane in = fv_image_planes(fv_packet_image(packet, NULL)).planes[0];
    const ptrdiff_t stride = is(self, "no-stride") ? in.width * in.channels : in.stride;
    const uint8_t last_row = in.data[(in.height - 1) * stride];
    fv_pixels pixels;
    FV_TRY(fv_packet_edit_pixels(packet, FV_GRAY8, &pixels));
    crash_if(is(self, "divides-by-zero") && self->divisor == 0);
    pixels.planes[0].data[0] = last_row / MAX(1, self->divisor) + self->frames++;
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct faulty *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    const fv_image *image = fv_packet_image(packet, NULL);
    crash_if(is(self, "trusts-skipped") && frame->skipped && image);
    crash_if(is(self, "trusts-failed") && frame->error && !image);
    crash_if(is(self, "trusts-frameless") && frame->index < 0 && !frame->last);
    if (!image || frame->skipped || frame->error)
        return FV_OK;
    while (is(self, "hangs"))
        pause();
    if (is(self, "waits-for-ever"))
        FV_TRY(fv_node_wait(node, FV_FOREVER));
    if (is(self, "silent") && frame->index == 20)
        return FV_BAD_DATA;
    if (is(self, "undeclared"))
        FV_TRY(fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "surprise")));
    if (is(self, "rising-time") && frame->time < self->last_time)
        return fv_fail(FV_FAILED, "time went back");
    self->last_time = frame->time;
    fv_object *object;
    for (size_t i = 0; is(self, "aspect") && (object = fv_packet_edit_object(packet, i)); i++)
        object->score = (object->box.x1 - object->box.x0) / (object->box.y1 - object->box.y0);
    self->scratch = self->scratch ? self->scratch : g_malloc(1);
    FV_TRY(look_at_image(self, image));
    return filter(self, packet);
}

static void stop(fv_node *node, void *state)
{
    struct faulty *self = state;
    crash_if(is(self, "needs-a-frame") && !self->scratch);
    if (is(self, "slow-to-stop") && fv_node_stopping(node) && self->frames > 0)
        sleep(6);
    g_free(self->scratch);
}

FV_PLUGIN(.name = "faulty", .help = "Make one mistake",
          .flags = FV_PARALLEL | FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct faulty), .properties = FV_LIST(properties), .start = start,
          .process = process, .stop = stop, .main_property = "divisor");
