/* The harness, used as a plugin's author would. */
#include <fovea/harness.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <glib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_harness, fv_harness_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_packet, fv_packet_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)

static void ok(fv_status status)
{
    if (status != FV_OK)
        fail_msg("status %d: %s", status, fv_error_message());
}

static void refused(fv_status status, fv_status expected, const char *words)
{
    if (status != expected || !strstr(fv_error_message(), words))
        fail_msg("status %d: %s", status, fv_error_message());
}

static fv_harness *harness_for(const char *step)
{
    fv_harness *harness;
    ok(fv_harness_new(step, NULL, &harness));
    return harness;
}

/* With a black image of 200x100. */
static fv_packet *packet_of(fv_harness *harness, bool skipped, const char *error)
{
    static uint8_t black[100][200];
    g_autoptr(fv_image) image = NULL;
    ok(fv_image_wrap(&(fv_image_info){.format = FV_GRAY8, .width = 200, .height = 100},
                     (uint8_t *[]){black[0]}, (ptrdiff_t[]){200}, NULL, NULL, &image));
    fv_packet *packet;
    ok(fv_harness_packet(
        harness, FV_OPTIONS(fv_harness_frame, .image = image, .skipped = skipped, .error = error),
        &packet));
    return packet;
}

/* Of the next packet's current image, once its number and time are found right. */
static int32_t pulled_width(fv_harness *harness, int64_t index)
{
    g_autoptr(fv_packet) packet = NULL;
    ok(fv_harness_pull(harness, &packet));
    assert_int_equal(fv_packet_frame(packet)->index, index);
    assert_float_equal(fv_packet_frame(packet)->time, index / 25.0, 1e-6);
    return fv_image_describe(fv_packet_image(packet, NULL))->width;
}

static void packets_meet_the_step_as_in_a_stream(G_GNUC_UNUSED void **state)
{
    g_autoptr(fv_harness) harness = harness_for("resize: {width: 50}");
    ok(fv_harness_push(harness, packet_of(harness, false, NULL)));
    ok(fv_harness_push(harness, packet_of(harness, true, NULL)));
    ok(fv_harness_push(harness, packet_of(harness, false, "corrupt")));
    assert_int_equal(pulled_width(harness, 0), 50);
    assert_int_equal(pulled_width(harness, 1), 200);
    assert_int_equal(pulled_width(harness, 2), 200);

    fv_packet *packet;
    assert_int_equal(fv_harness_pull(harness, &packet), FV_END);
    ok(fv_harness_packet(harness, FV_OPTIONS(fv_harness_frame, .frameless = true), &packet));
    assert_true(fv_packet_frame(packet)->index == -1 && fv_packet_frame(packet)->skipped);
    ok(fv_harness_drain(harness));
    assert_int_equal(fv_harness_push(harness, packet), FV_END);
    ok(fv_harness_pull(harness, &packet));
    assert_true(fv_packet_frame(packet)->last);
    fv_packet_free(packet);
}

static void when_picks_packets_by_their_events(G_GNUC_UNUSED void **state)
{
    g_autoptr(fv_harness) harness = harness_for("resize: {width: 50, when: alarm}");
    ok(fv_harness_push(harness, packet_of(harness, false, NULL)));
    fv_packet *packet = packet_of(harness, false, NULL);
    ok(fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "alarm")));
    ok(fv_harness_push(harness, packet));
    assert_int_equal(pulled_width(harness, 0), 200);
    assert_int_equal(pulled_width(harness, 1), 50);
}

static void the_last_setting_wins_and_mistakes_are_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(fv_harness) harness = NULL;
    refused(fv_harness_new("resize: {widht: 8}", NULL, &harness), FV_INVALID, "'width'");
    refused(fv_harness_new("reszie", NULL, &harness), FV_INVALID, "did you mean 'resize'");
    refused(fv_harness_new("[gray, gray]", NULL, &harness), FV_INVALID, "not a step");
    refused(fv_harness_new("", NULL, &harness), FV_INVALID, "");
    refused(fv_harness_new("gray: {enabled: no}", NULL, &harness), FV_INVALID, "left out");
    refused(fv_harness_new("decode: {uri: /no/such.mp4}", NULL, &harness), FV_FAILED, "such.mp4");
    ok(fv_harness_new("resize: {width: 8}",
                      FV_OPTIONS(fv_harness_options, .settings = FV_CHOICES("width=9", "width=10")),
                      &harness));
    ok(fv_harness_push(harness, packet_of(harness, false, NULL)));
    assert_int_equal(pulled_width(harness, 0), 10);
}

static void a_source_is_pulled_and_its_waits_take_no_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(fv_harness) harness = harness_for("counter: {frames: 4, period: 24h}");
    for (int i = 0; i < 3; i++) {
        g_autoptr(fv_packet) packet = NULL;
        ok(fv_harness_pull(harness, &packet));
        assert_int_equal(fv_packet_frame(packet)->index, i);
    }
    assert_float_equal(fv_harness_waited(harness), 3 * 86400, 0);
    refused(fv_harness_push(harness, packet_of(harness, false, NULL)), FV_INVALID, "is a source");
    fv_harness_interrupt(harness);
    fv_packet *packet;
    assert_int_equal(fv_harness_pull(harness, &packet), FV_END);
}

static void a_decoder_reads_given_tensors(G_GNUC_UNUSED void **state)
{
    const fv_tensor tensors[] = {
        {"scores", FV_FLOAT32, 3, {1, 1, 2}, (float[]){0.1f, 0.75f}, NULL},
        {"boxes", FV_FLOAT32, 3, {1, 1, 4}, (float[]){10, 10, 20, 40}, NULL},
    };
    fv_harness_tensors given = {sizeof given, tensors, 2, "{decoder: cornres}", 50, 50};
    fv_harness *harness = harness_for("boxes");
    g_autoptr(fv_packet) packet = packet_of(harness, false, NULL);
    refused(fv_harness_add_tensors(harness, packet, &given), FV_INVALID, "'corners'");
    given.output = "{decoder: corners, units: pixels, labels: [cat, dog]}";
    ok(fv_harness_add_tensors(harness, packet, &given));
    g_autoptr(fv_packet) kept = fv_packet_copy(packet);
    ok(fv_harness_push(harness, packet));
    ok(fv_harness_pull(harness, &packet));
    fv_harness_free(harness);

    assert_int_equal(fv_packet_object_count(packet), 1);
    assert_string_equal(fv_packet_object(packet, 0)->label, "dog");
    assert_memory_equal(&fv_packet_object(packet, 0)->box, &((fv_box){40, 20, 80, 80}),
                        sizeof(fv_box));
    assert_string_equal(fv_model_decoder(fv_packet_inference(kept, 0)->model)->name, "corners");
}

static void given_tensors_cover_the_image_and_share_a_model(G_GNUC_UNUSED void **state)
{
    const fv_tensor scores = {"scores", FV_FLOAT32, 3, {1, 1, 2}, (float[]){0.1f, 0.75f}, NULL};
    const fv_harness_tensors given = {sizeof given, &scores, 1, NULL, 2, 1};
    fv_harness *harness = harness_for("segment");
    g_autoptr(fv_packet) packet = packet_of(harness, false, NULL);
    g_autoptr(fv_packet) later = packet_of(harness, false, NULL);
    ok(fv_harness_add_tensors(harness, packet, &given));
    ok(fv_harness_add_tensors(harness, later, &given));
    assert_ptr_equal(fv_packet_inference(packet, 0)->model, fv_packet_inference(later, 0)->model);
    ok(fv_harness_push(harness, packet));
    ok(fv_harness_pull(harness, &packet));
    fv_harness_free(harness);
    assert_int_equal(fv_image_describe(fv_packet_class_map(packet)->image)->width, 2);
}

static void conformance_runs_in_the_callers_process(G_GNUC_UNUSED void **state)
{
    ok(fv_conformance_check("resize: {width: 40}", NULL));
    refused(fv_conformance_check("counter", NULL), FV_FAILED, "description: property 'frames'");
    refused(fv_conformance_check("gray", FV_OPTIONS(fv_conformance_options, .rule = "leak")),
            FV_INVALID, "'leaks'");
    assert_int_equal(
        fv_conformance_check("gray", FV_OPTIONS(fv_conformance_options, .rule = "limits")),
        FV_SKIP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_meet_the_step_as_in_a_stream),
        cmocka_unit_test(when_picks_packets_by_their_events),
        cmocka_unit_test(the_last_setting_wins_and_mistakes_are_named),
        cmocka_unit_test(a_source_is_pulled_and_its_waits_take_no_time),
        cmocka_unit_test(a_decoder_reads_given_tensors),
        cmocka_unit_test(given_tensors_cover_the_image_and_share_a_model),
        cmocka_unit_test(conformance_runs_in_the_callers_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
