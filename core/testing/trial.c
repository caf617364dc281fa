#include "testing/trial.h"

#include <math.h>
#include <string.h>

fv_status fv_trial_start(fv_trial *trial, const struct fv_subject *subject, const char *setting)
{
    fv_harness_options options = subject->options;
    g_autoptr(GPtrArray) settings = fv_words(options.settings);
    g_ptr_array_add(settings, (char *)setting);
    g_ptr_array_add(settings, NULL);
    options.settings = (const char *const *)settings->pdata;
    trial->subject = subject;
    return fv_harness_new(subject->step, &options, &trial->harness);
}

void fv_trial_clear(fv_trial *trial)
{
    fv_harness_free(trial->harness);
    g_free(trial->last_error);
    *trial = (fv_trial){0};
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
static fv_status inspect(fv_trial *trial, const fv_packet *in, const fv_packet *out)
{
    const char *error = out->frame.error;
    trial->packets++;
    if (error && !(in && in->frame.error)) {
        trial->failed_packets++;
        g_free(trial->last_error);
        trial->last_error = g_strdup(error);
        if (strstr(error, FV_UNEXPLAINED))
            return fv_fail(FV_FAILED, FV_UNEXPLAINED "; return fv_fail(FV_BAD_DATA, ...)");
    }
    if (in && in->frame.index != out->frame.index)
        return fv_fail(FV_FAILED, "it changed the frame's number, which only a source may set");
    FV_TRY(inspect_objects(out));
    FV_TRY(inspect_products(trial->subject->plugin, in, out));
    return take_digest(out, &trial->digest);
}

/* `*packet` is replaced by what comes out. */
static fv_status pass(fv_harness *harness, fv_packet **packet)
{
    FV_TRY(fv_harness_push(harness, g_steal_pointer(packet)));
    return fv_harness_pull(harness, packet);
}

static fv_status send(fv_trial *trial, const struct fv_scene *scene)
{
    g_autoptr(fv_packet) packet = NULL;
    if (trial->subject->source) {
        FV_TRY(fv_harness_pull(trial->harness, &packet));
        return inspect(trial, NULL, packet);
    }
    g_autoptr(GBytes) memory = NULL;
    FV_TRY(fv_scene_packet(trial->harness, scene, &packet, &memory));
    if (trial->subject->before)
        FV_TRY(pass(trial->subject->before, &packet));
    const guint untouched = memory ? g_bytes_hash(memory) : 0;
    g_autoptr(fv_packet) sent = fv_packet_copy(packet);
    FV_TRY(pass(trial->harness, &packet));
    if (memory && g_bytes_hash(memory) != untouched)
        return fv_fail(FV_FAILED, "it wrote in pixels that other steps share; get a copy from "
                                  "fv_packet_edit_pixels()");
    return inspect(trial, sent, packet);
}

fv_status fv_trial_send(fv_trial *trial, const struct fv_scene *scene)
{
    const fv_status status = send(trial, scene);
    if (status == FV_OK || status == FV_END)
        return status;
    return fv_fail(FV_FAILED, "given %s: %s", scene->what ? scene->what : "an ordinary frame",
                   fv_error_message());
}

fv_status fv_trial_play(fv_trial *trial, const struct fv_scene *scenes, size_t count)
{
    fv_status status = FV_OK;
    for (size_t i = 0; i < count && status == FV_OK; i++) {
        struct fv_scene scene = scenes ? scenes[i] : (struct fv_scene){0};
        scene.moment = (int32_t)i;
        status = fv_trial_send(trial, &scene);
    }
    if (status == FV_FAILED)
        return status;
    /* A sink whose server is away is right to say at the end that it has lost results. */
    status = fv_harness_drain(trial->harness);
    return trial->harness->node->dropped > 0 ? FV_OK : status;
}
