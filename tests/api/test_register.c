/* Steps and decoders that an application defines, with no library of their own. */
#include <fovea/fovea.h>
#include <fovea/harness.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

struct adder {
    int32_t amount;
};

static const fv_property adder_properties[] = {
    FV_INT(struct adder, amount, .initial = 1, .min = 0, .max = 9, .help = "What to add"),
};

static fv_status add(fv_node *node, void *state, fv_packet *packet)
{
    (void)packet;
    *(int *)fv_node_user(node) += ((struct adder *)state)->amount;
    return FV_OK;
}

static fv_status register_adder(const char *name, int *total)
{
    return fv_register_plugin(FV_OPTIONS(fv_plugin, .name = name, .process = add, .user = total,
                                         .state_size = sizeof(struct adder),
                                         .properties = FV_LIST(adder_properties)));
}

static void a_pipeline_keeps_the_step_that_it_was_loaded_with(void **unused)
{
    (void)unused;
    static int first, second;
    fv_manager *manager = fv_manager_new();
    assert_int_equal(register_adder("adder", &first), FV_OK);
    const char *a = "streams: {a: [counter: {frames: 5}, adder: {amount: 3}]}";
    assert_int_equal(fv_manager_load_text(manager, a, NULL), FV_OK);
    assert_int_equal(register_adder("adder", &second), FV_OK);
    const char *b = "streams: {b: [counter: {frames: 7}, adder]}";
    assert_int_equal(fv_manager_load_text(manager, b, NULL), FV_OK);
    assert_int_equal(fv_manager_start(manager, NULL), FV_OK);
    assert_int_equal(fv_manager_wait(manager, NULL, FV_FOREVER), FV_OK);
    assert_int_equal(first, 15);
    assert_int_equal(second, 7);

    const char *wrong = "streams: {c: [counter, adder: {amount: 10}]}";
    assert_int_equal(fv_manager_load_text(manager, wrong, NULL), FV_INVALID);
    assert_non_null(strstr(fv_error_message(), "amount"));
    fv_manager_free(manager);
}

static void a_descriptor_that_is_wrong_is_refused_at_once(void **unused)
{
    (void)unused;
    assert_int_equal(fv_register_plugin(FV_OPTIONS(fv_plugin, .name = "idle")), FV_INVALID);
    assert_int_equal(fv_register_plugin(NULL), FV_INVALID);
    assert_int_equal(fv_register_decoder(FV_OPTIONS(fv_decoder, .name = "idle")), FV_INVALID);
    assert_int_equal(register_adder("output", NULL), FV_INVALID);
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    (void)state;
    const fv_box *box = fv_model_decoder(inference->model)->user;
    sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = *box, .score = 0.9f));
    return FV_OK;
}

static void a_card_can_name_a_registered_decoder(void **unused)
{
    (void)unused;
    static fv_box box = {1, 2, 7, 8};
    assert_int_equal(fv_register_decoder(
                         FV_OPTIONS(fv_decoder, .name = "fixed", .decode = decode, .user = &box)),
                     FV_OK);
    fv_harness *harness;
    fv_packet *packet;
    assert_int_equal(fv_harness_new("boxes", NULL, &harness), FV_OK);
    assert_int_equal(fv_harness_packet(harness, NULL, &packet), FV_OK);
    const fv_tensor tensor = {.name = "out", .rank = 1, .shape = {1}, .data = &(float){0}};
    const fv_harness_tensors *tensors =
        FV_OPTIONS(fv_harness_tensors, .output = "{decoder: fixed, labels: [a]}",
                   .tensors = &tensor, .tensor_count = 1, .input_width = 10, .input_height = 10);
    assert_int_equal(fv_harness_add_tensors(harness, packet, tensors), FV_OK);
    assert_int_equal(fv_harness_push(harness, packet), FV_OK);
    assert_int_equal(fv_harness_pull(harness, &packet), FV_OK);
    assert_int_equal(fv_packet_object_count(packet), 1);
    assert_memory_equal(&fv_packet_object(packet, 0)->box, &box, sizeof box);
    fv_packet_free(packet);
    fv_harness_free(harness);
}

static fv_status refuse(fv_node *node, void *state, fv_packet *packet)
{
    (void)node, (void)state, (void)packet;
    return fv_fail(FV_BAD_DATA, "not this one");
}

static void what_a_step_that_hides_fails_or_misses_is_black(void **unused)
{
    (void)unused;
    assert_int_equal(fv_register_plugin(FV_OPTIONS(fv_plugin, .name = "hider", .process = refuse,
                                                   .flags = FV_REPLACES_SOURCE)),
                     FV_OK);
    fv_image *white;
    fv_pixels pixels;
    const fv_image_info info = {.format = FV_GRAY8, .width = 1, .height = 1};
    assert_int_equal(fv_image_new(&info, &white, &pixels), FV_OK);
    pixels.planes[0].data[0] = 255;
    const fv_harness_frame *frames[] = {
        FV_OPTIONS(fv_harness_frame, .image = white),
        FV_OPTIONS(fv_harness_frame, .image = white, .skipped = true),
        FV_OPTIONS(fv_harness_frame, .image = white, .error = "earlier")};
    fv_harness *harness;
    assert_int_equal(fv_harness_new("hider", NULL, &harness), FV_OK);
    for (size_t i = 0; i < 3; i++) {
        fv_packet *packet;
        assert_int_equal(fv_harness_packet(harness, frames[i], &packet), FV_OK);
        assert_int_equal(fv_harness_push(harness, packet), FV_OK);
        assert_int_equal(fv_harness_pull(harness, &packet), FV_OK);
        assert_int_equal(fv_image_pixels(fv_packet_source_image(packet), &pixels), FV_OK);
        assert_int_equal(pixels.planes[0].data[0], 0);
        fv_packet_free(packet);
    }
    fv_harness_free(harness);
    fv_image_unref(white);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipeline_keeps_the_step_that_it_was_loaded_with),
        cmocka_unit_test(a_descriptor_that_is_wrong_is_refused_at_once),
        cmocka_unit_test(a_card_can_name_a_registered_decoder),
        cmocka_unit_test(what_a_step_that_hides_fails_or_misses_is_black),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
