/* The application API, used as an application would. */
#include <fovea/fovea.h>
#include <fovea/picture.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#define PATIENCE 60.0
#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        if ((call) != FV_OK)                                                                       \
            fail_msg("%s: %s", #call, fv_error_message());                                         \
    } while (0)

static fv_manager *loaded(const char *steps)
{
    g_autofree char *text = g_strdup_printf("streams: {s: [%s]}", steps);
    fv_manager *manager = fv_manager_new();
    ASSERT_OK(fv_manager_load_text(manager, text, NULL));
    return manager;
}

static fv_manager *started(const char *steps)
{
    fv_manager *manager = loaded(steps);
    ASSERT_OK(fv_manager_start(manager, NULL));
    return manager;
}

/* Its width tells which send a result belongs to. */
static fv_image *image_of_width(int32_t width)
{
    fv_image *image;
    fv_pixels pixels;
    ASSERT_OK(fv_image_new(&(fv_image_info){.format = FV_GRAY8, .width = width, .height = 2},
                           &image, &pixels));
    memset(pixels.planes[0].data, 100, pixels.planes[0].stride * 2);
    return image;
}

static fv_status send_width(fv_manager *manager, int32_t width, double timeout, fv_ticket **ticket)
{
    fv_image *image = image_of_width(width);
    const fv_status status =
        fv_manager_send(manager, "s", FV_OPTIONS(fv_input, .image = image), timeout, ticket);
    fv_image_unref(image);
    return status;
}

/* Consumes the result. */
static int32_t width_of(fv_packet *result)
{
    const int32_t width = fv_image_describe(fv_packet_source_image(result))->width;
    fv_packet_free(result);
    return width;
}

static void results_come_in_order_and_then_the_end(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = started("input, act: {action: wait, every: 3, seconds: 10ms}, output");
    for (int32_t width = 1; width <= 12; width++)
        ASSERT_OK(send_width(manager, width, PATIENCE, NULL));
    ASSERT_OK(fv_manager_drain(manager, "s", PATIENCE));
    assert_int_equal(send_width(manager, 1, 0, NULL), FV_END);

    fv_packet *result;
    for (int32_t width = 1; width <= 12; width++) {
        ASSERT_OK(fv_manager_receive(manager, "s", 0, &result));
        assert_int_equal(fv_packet_frame(result)->index, width - 1);
        assert_int_equal(width_of(result), width);
    }
    assert_int_equal(fv_manager_receive(manager, "s", PATIENCE, &result), FV_END);
    fv_stream_statistics statistics = {.struct_size = sizeof statistics};
    ASSERT_OK(fv_manager_statistics(manager, "s", &statistics));
    assert_int_equal(statistics.frames, 12);
    assert_int_equal(statistics.state, FV_STREAM_FINISHED);
    fv_manager_free(manager);
}

static void a_picture_is_decoded_and_a_corrupt_one_fails_alone(void **unused G_GNUC_UNUSED)
{
    fv_image *image = image_of_width(37);
    void *jpeg;
    size_t size;
    ASSERT_OK(fv_picture_encode(image, NULL, &jpeg, &size));
    fv_manager *manager = started("input, act, output");
    fv_ticket *bad, *good;
    ASSERT_OK(fv_manager_send(manager, "s", FV_OPTIONS(fv_input, .bytes = jpeg, .byte_count = 40),
                              PATIENCE, &bad));
    ASSERT_OK(fv_manager_send(
        manager, "s", FV_OPTIONS(fv_input, .bytes = jpeg, .byte_count = size, .source = "cam"),
        PATIENCE, &good));

    fv_packet *result;
    ASSERT_OK(fv_ticket_wait(good, PATIENCE, &result));
    char *json = fv_packet_to_json(result);
    assert_string_equal(json, "{\"stream\":\"s\",\"source\":\"cam\",\"frame\":1,\"width\":37,"
                              "\"height\":2,\"objects\":[{\"label\":\"thing\",\"score\":0.0,"
                              "\"box\":[1.0,2.0,30.0,40.0]}]}");
    fv_packet_free(result);
    ASSERT_OK(fv_ticket_wait(bad, PATIENCE, &result));
    assert_non_null(fv_packet_frame(result)->error);
    assert_int_equal(fv_packet_object_count(result), 0);
    fv_packet_free(result);

    fv_free(json);
    fv_free(jpeg);
    fv_image_unref(image);
    fv_ticket_free(good);
    fv_ticket_free(bad);
    fv_manager_free(manager);
}

static void a_ticket_outlasts_a_timeout_and_is_not_the_next_result(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = loaded("input, output");
    fv_ticket *ticket;
    fv_packet *result;
    ASSERT_OK(send_width(manager, 5, 0, &ticket));
    ASSERT_OK(send_width(manager, 6, 0, NULL));
    assert_int_equal(fv_ticket_wait(ticket, 0.01, &result), FV_TIMEOUT);
    ASSERT_OK(fv_manager_start(manager, "s"));
    ASSERT_OK(fv_manager_receive(manager, "s", PATIENCE, &result));
    assert_int_equal(width_of(result), 6);
    fv_manager_free(manager);

    ASSERT_OK(fv_ticket_wait(ticket, 0, &result));
    assert_int_equal(width_of(result), 5);
    assert_int_equal(fv_ticket_wait(ticket, 0, &result), FV_INVALID);
    fv_ticket_free(ticket);
}

static void a_full_queue_holds_the_sender_until_its_timeout(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = loaded("input: {queue: 2}, output");
    fv_ticket *ticket;
    ASSERT_OK(send_width(manager, 1, 0, NULL));
    ASSERT_OK(send_width(manager, 2, 0, NULL));
    assert_int_equal(send_width(manager, 3, 0.01, &ticket), FV_TIMEOUT);
    assert_null(ticket);
    ASSERT_OK(fv_manager_start(manager, "s"));
    ASSERT_OK(send_width(manager, 3, PATIENCE, NULL));
    fv_manager_free(manager);
}

static void tickets_complete_when_the_stream_fails(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = loaded("input, act: {action: fail, at: 0}, output");
    fv_ticket *tickets[10];
    for (size_t i = 0; i < G_N_ELEMENTS(tickets); i++)
        ASSERT_OK(send_width(manager, 1, 0, &tickets[i]));
    ASSERT_OK(fv_manager_start(manager, "s"));
    for (size_t i = 0; i < G_N_ELEMENTS(tickets); i++) {
        fv_packet *result;
        assert_int_equal(fv_ticket_wait(tickets[i], PATIENCE, &result), FV_FAILED);
        assert_string_equal(fv_error_message(),
                            "pipeline:1: stream 's', step 'act': failed on purpose");
        fv_ticket_free(tickets[i]);
    }
    assert_int_equal(fv_manager_wait(manager, "s", PATIENCE), FV_FAILED);
    fv_manager_free(manager);
}

struct sender {
    fv_manager *manager;
    int32_t width;
    int answered, wrong;
};

static void *send_until_stopped(void *data)
{
    struct sender *sender = data;
    fv_ticket *ticket;
    while (send_width(sender->manager, sender->width, FV_FOREVER, &ticket) == FV_OK) {
        fv_packet *result;
        const fv_status status = fv_ticket_wait(ticket, PATIENCE, &result);
        sender->wrong += status == FV_OK ? width_of(result) != sender->width : status != FV_END;
        g_atomic_int_add(&sender->answered, status == FV_OK);
        fv_ticket_free(ticket);
    }
    return NULL;
}

static void each_thread_gets_its_own_results_up_to_a_stop(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = started("input: {queue: 2}, act: {name: a}, act: {name: b, from: input}, "
                                  "output: {from: [a, b]}");
    struct sender senders[8];
    GThread *threads[8];
    for (int32_t i = 0; i < 8; i++) {
        senders[i] = (struct sender){.manager = manager, .width = i + 1};
        threads[i] = g_thread_new("sender", send_until_stopped, &senders[i]);
    }
    for (int32_t i = 0, waits = 0; i < 8; i++) {
        while (g_atomic_int_get(&senders[i].answered) < 100) {
            assert_true(waits++ < PATIENCE * 1000);
            g_usleep(1000);
        }
    }
    ASSERT_OK(fv_manager_remove(manager, "s", PATIENCE));
    for (int32_t i = 0; i < 8; i++) {
        g_thread_join(threads[i]);
        assert_int_equal(senders[i].wrong, 0);
    }
    fv_manager_free(manager);
}

static void count_release(void *releases)
{
    g_atomic_int_inc((int *)releases);
}

static void wrapped_memory_is_let_go_of_before_the_manager_is_gone(void **unused G_GNUC_UNUSED)
{
    static uint8_t pixel;
    static int releases;
    const fv_image_info info = {.format = FV_GRAY8, .width = 1, .height = 1};
    for (int round = 1; round <= 200; round++) {
        fv_manager *manager = started("input, output");
        fv_image *image;
        ASSERT_OK(fv_image_wrap(&info, (uint8_t *[]){&pixel}, (ptrdiff_t[]){1}, count_release,
                                &releases, &image));
        ASSERT_OK(fv_manager_send(manager, "s", FV_OPTIONS(fv_input, .image = image), 0, NULL));
        fv_image_unref(image);
        ASSERT_OK(fv_manager_drain(manager, "s", PATIENCE));
        fv_manager_free(manager);
        assert_int_equal(g_atomic_int_get(&releases), round);
    }
}

/* The stream stays stuck for good, so this comes last, and keeps the manager. */
static void a_stop_completes_the_tickets_that_a_stuck_plugin_holds(void **unused G_GNUC_UNUSED)
{
    static fv_manager *manager;
    manager = started("input, act: {action: hang}, output");
    fv_ticket *ticket;
    fv_packet *result;
    ASSERT_OK(send_width(manager, 1, PATIENCE, &ticket));
    assert_int_equal(fv_ticket_wait(ticket, 0.2, &result), FV_TIMEOUT);
    fv_manager_stop(manager, "s", 0);
    assert_int_equal(fv_ticket_wait(ticket, PATIENCE, &result), FV_END);
    fv_ticket_free(ticket);
}

struct listener {
    fv_manager *manager;
    int64_t frames;
    fv_status stop_status;
};

static void stop_at_the_fifth(const fv_packet *result, void *user)
{
    struct listener *listener = user;
    listener->frames += fv_packet_frame(result)->index == listener->frames;
    if (listener->frames == 5)
        listener->stop_status = fv_manager_stop(listener->manager, "s", FV_FOREVER);
}

static void a_callback_may_stop_its_own_stream(void **unused G_GNUC_UNUSED)
{
    struct listener listener = {.manager = loaded("counter: {frames: 100000}, output")};
    ASSERT_OK(fv_manager_on_result(listener.manager, "s", stop_at_the_fifth, &listener));
    ASSERT_OK(fv_manager_start(listener.manager, "s"));
    ASSERT_OK(fv_manager_wait(listener.manager, "s", PATIENCE));
    assert_int_equal(listener.frames, 5);
    assert_int_equal(listener.stop_status, FV_TIMEOUT);
    fv_manager_free(listener.manager);
}

static void a_stop_ends_every_wait_and_frees_the_name(void **unused G_GNUC_UNUSED)
{
    const char *text = "streams: {waits: [counter, act: {action: wait, seconds: 1h}], "
                       "unread: [counter: {frames: 1000}, output: {queue: 1}]}";
    fv_manager *manager = fv_manager_new();
    for (int round = 0; round < 20; round++) {
        ASSERT_OK(fv_manager_load_text(manager, text, NULL));
        assert_int_equal(fv_manager_load_text(manager, text, NULL), FV_INVALID);
        ASSERT_OK(fv_manager_start(manager, NULL));
        assert_int_equal(fv_manager_wait(manager, NULL, round * 0.001), FV_TIMEOUT);
        ASSERT_OK(fv_manager_remove(manager, NULL, PATIENCE));
    }
    fv_manager_free(manager);
}

/* A model that doubles float32 [1, 2], as the bytes of its ONNX file: y = Add(x, x), opset 13. */
static const char doubler[] =
    "\x08\x08\x3a\x3d\x0a\x0e\x0a\x01x\x0a\x01x\x12\x01y\x22\x03"
    "Add\x12\x01g"
    "\x5a\x13\x0a\x01x\x12\x0e\x0a\x0c\x08\x01\x12\x08\x0a\x02\x08\x01\x0a\x02\x08\x02"
    "\x62\x13\x0a\x01y\x12\x0e\x0a\x0c\x08\x01\x12\x08\x0a\x02\x08\x01\x0a\x02\x08\x02"
    "\x42\x02\x10\x0d";

static void tensors_go_through_a_model_and_outlive_the_manager(void **unused G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "doubler.onnx", NULL);
    assert_true(g_file_set_contents(path, doubler, sizeof doubler - 1, NULL));
    g_autofree char *steps = g_strdup_printf("input, infer: {model: '%s'}, output", path);
    fv_manager *manager = started(steps);
    const float values[] = {1.5f, -4};
    const fv_tensor right = {.rank = 2, .shape = {1, 2}, .data = values};
    const fv_tensor wrong = {.rank = 2, .shape = {2, 1}, .data = values};
    fv_packet *results[2];
    for (int i = 0; i < 2; i++) {
        const fv_input *input =
            FV_OPTIONS(fv_input, .tensors = i ? &wrong : &right, .tensor_count = 1);
        ASSERT_OK(fv_manager_send(manager, "s", input, PATIENCE, NULL));
        ASSERT_OK(fv_manager_receive(manager, "s", PATIENCE, &results[i]));
    }
    fv_manager_free(manager);

    const fv_tensor *output = fv_packet_inference(results[0], 1)->tensors;
    assert_string_equal(output->name, "y");
    assert_memory_equal(output->data, ((float[]){3, -8}), sizeof values);
    assert_string_equal(fv_packet_frame(results[1])->error,
                        "infer: input 'x' must be float32 [1, 2], not float32 [2, 1]");
    fv_packet_free(results[0]);
    fv_packet_free(results[1]);
    remove(path);
    remove(folder);
}

static void misuse_is_an_error(void **unused G_GNUC_UNUSED)
{
    fv_manager *manager = loaded("counter, act");
    fv_packet *result;
    assert_int_equal(fv_manager_wait(manager, "s", 0), FV_INVALID);
    assert_int_equal(fv_manager_start(manager, "other"), FV_INVALID);
    assert_string_equal(fv_error_message(), "there is no stream 'other'");
    assert_int_equal(send_width(manager, 1, 0, NULL), FV_INVALID);
    assert_int_equal(fv_manager_receive(manager, "s", 0, &result), FV_INVALID);
    assert_int_equal(fv_manager_load_text(manager, "streams: {t: [nonsense]}", NULL), FV_INVALID);
    assert_non_null(strstr(fv_error_message(), "pipeline:1:15: error: there is no plugin"));
    const fv_load_options unsized = {.device = "cpu"};
    assert_int_equal(fv_manager_load_text(manager, "streams: {t: [input]}", &unsized), FV_INVALID);
    ASSERT_OK(fv_manager_start(manager, "s"));
    assert_int_equal(fv_manager_start(manager, "s"), FV_INVALID);
    fv_manager_free(manager);

    manager = loaded("input, output");
    assert_int_equal(fv_manager_send(manager, "s", NULL, 0, NULL), FV_INVALID);
    const fv_tensor huge = {.rank = 2, .shape = {INT64_MAX, 4}, .data = ""};
    const fv_input *input = FV_OPTIONS(fv_input, .tensors = &huge, .tensor_count = 1);
    assert_int_equal(fv_manager_send(manager, "s", input, 0, NULL), FV_INVALID);
    fv_manager_free(manager);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_in_order_and_then_the_end),
        cmocka_unit_test(a_picture_is_decoded_and_a_corrupt_one_fails_alone),
        cmocka_unit_test(a_ticket_outlasts_a_timeout_and_is_not_the_next_result),
        cmocka_unit_test(a_full_queue_holds_the_sender_until_its_timeout),
        cmocka_unit_test(tickets_complete_when_the_stream_fails),
        cmocka_unit_test(each_thread_gets_its_own_results_up_to_a_stop),
        cmocka_unit_test(a_callback_may_stop_its_own_stream),
        cmocka_unit_test(a_stop_ends_every_wait_and_frees_the_name),
        cmocka_unit_test(tensors_go_through_a_model_and_outlive_the_manager),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(wrapped_memory_is_let_go_of_before_the_manager_is_gone),
        cmocka_unit_test(a_stop_completes_the_tickets_that_a_stuck_plugin_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
