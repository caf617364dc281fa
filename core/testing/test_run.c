#include "testing/test_run.h"

#include <math.h>
#include <string.h>

fv_status fv_test_run_start(fv_test_run *run, const struct fv_subject *subject, const char *setting)
{
    fv_harness_options options = subject->options;
    g_autoptr(GPtrArray) settings = fv_words(options.settings);
    g_ptr_array_add(settings, (char *)setting);
    g_ptr_array_add(settings, NULL);
    options.settings = (const char *const *)settings->pdata;
    run->subject = subject;
    return fv_harness_new(subject->step, &options, &run->harness);
}

void fv_test_run_clear(fv_test_run *run)
{
    fv_harness_free(run->harness);
    g_free(run->last_error);
    *run = (fv_test_run){0};
}

static guint mix(guint digest, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    return digest * 31 + g_bytes_hash(bytes);
}

static fv_status take_digest(const fv_packet *packet, guint *digest)
{
    fv_pixels pixels = {0};
    if (packet->current.image)
        FV_TRY(fv_image_pixels(packet->current.image, &pixels));
    *digest = 0;
    for (const fv_plane *plane = pixels.planes; plane < pixels.planes + pixels.plane_count;
         plane++) {
        for (int32_t y = 0; y < plane->height; y++)
            *digest = mix(*digest, plane->data + y * plane->stride, plane->width * plane->channels);
    }
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        *digest = mix(*digest, &object->box, sizeof object->box);
        *digest = mix(*digest, &object->score, sizeof object->score);
    }
    return FV_OK;
}

static fv_status inspect_objects(const fv_packet *packet)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        const fv_box box = object->box;
        if (!isfinite(box.x0 + box.y0 + box.x1 + box.y1 + object->score) || box.x1 < box.x0 ||
            box.y1 < box.y0)
            return fv_fail(FV_FAILED,
                           "it left an object with the box [%g, %g, %g, %g] and the score %g; they "
                           "must be finite, and the corners in order",
                           box.x0, box.y0, box.x1, box.y1, object->score);
    }
    return FV_OK;
}

/* The checker trusts `makes`, and would refuse a later step that needs what is missing there. */
static fv_status inspect_products(const fv_plugin *plugin, const fv_packet *in,
                                  const fv_packet *out)
{
    const size_t objects = in ? in->objects->len : 0, events = in ? in->events->len : 0;
    const size_t inferences = in ? in->inferences->len : 0;
    const fv_event *event;
    for (size_t i = events; plugin->events && (event = fv_packet_event(out, i)); i++) {
        if (!g_strv_contains(plugin->events, event->type))
            return fv_fail(FV_FAILED, "it makes more than it declares; add \"%s\" to .events",
                           event->type);
    }
    const uint32_t known = plugin->makes | plugin->needs;
    const char *missing = out->objects->len > objects && !(known & FV_OBJECTS) ? "FV_OBJECTS"
                          : out->events->len > events && !(known & FV_EVENTS)  ? "FV_EVENTS"
                          : out->inferences->len > inferences && !(known & FV_TENSORS)
                              ? "FV_TENSORS"
                              : NULL;
    return missing ? fv_fail(FV_FAILED, "it makes more than it declares; add %s to .makes", missing)
                   : FV_OK;
}

/* `in` is NULL for a source. */
static fv_status inspect(fv_test_run *run, const fv_packet *in, const fv_packet *out)
{
    const char *error = out->frame.error;
    run->packets++;
    if (error && !(in && in->frame.error)) {
        run->failed_packets++;
        g_free(run->last_error);
        run->last_error = g_strdup(error);
        if (strstr(error, FV_UNEXPLAINED))
            return fv_fail(FV_FAILED, FV_UNEXPLAINED "; return fv_fail(FV_BAD_DATA, ...)");
    }
    if (in && in->frame.index != out->frame.index)
        return fv_fail(FV_FAILED, "it changed the frame's number, which only a source may set");
    FV_TRY(inspect_objects(out));
    FV_TRY(inspect_products(run->subject->plugin, in, out));
    return take_digest(out, &run->digest);
}

/* `*packet` is replaced by what comes out. */
static fv_status pass(fv_harness *harness, fv_packet **packet)
{
    FV_TRY(fv_harness_push(harness, g_steal_pointer(packet)));
    return fv_harness_pull(harness, packet);
}

static fv_status send(fv_test_run *run, const struct fv_test_frame *spec)
{
    g_autoptr(fv_packet) packet = NULL;
    if (run->subject->source) {
        FV_TRY(fv_harness_pull(run->harness, &packet));
        return inspect(run, NULL, packet);
    }
    g_autoptr(GBytes) memory = NULL;
    FV_TRY(fv_test_frame_packet(run->harness, spec, &packet, &memory));
    if (run->subject->before)
        FV_TRY(pass(run->subject->before, &packet));
    const guint untouched = memory ? g_bytes_hash(memory) : 0;
    g_autoptr(fv_packet) sent = fv_packet_copy(packet);
    FV_TRY(pass(run->harness, &packet));
    if (memory && g_bytes_hash(memory) != untouched)
        return fv_fail(FV_FAILED, "it wrote in pixels that other steps share; get a copy from "
                                  "fv_packet_edit_pixels()");
    return inspect(run, sent, packet);
}

fv_status fv_test_run_send(fv_test_run *run, const struct fv_test_frame *spec)
{
    const fv_status status = send(run, spec);
    if (status == FV_OK || status == FV_END)
        return status;
    return fv_fail(FV_FAILED, "given %s: %s", spec->what ? spec->what : "an ordinary frame",
                   fv_error_message());
}

fv_status fv_test_run_play(fv_test_run *run, const struct fv_test_frame *cases, size_t count)
{
    fv_status status = FV_OK;
    for (size_t i = 0; i < count && status == FV_OK; i++) {
        struct fv_test_frame spec = cases ? cases[i] : (struct fv_test_frame){0};
        spec.moment = (int32_t)i;
        status = fv_test_run_send(run, &spec);
    }
    if (status == FV_FAILED)
        return status;
    /* A sink whose server is away is right to say at the end that it has lost results. */
    status = fv_harness_drain(run->harness);
    return run->harness->node->dropped > 0 ? FV_OK : status;
}
