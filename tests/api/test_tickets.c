/* 10,000 tickets from 8 threads, with corrupt pictures among them and a stop in the middle. */
#include <fovea/fovea.h>
#include <fovea/picture.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TICKETS 10000
#define SENDERS 8
#define WINDOW 8 /* tickets that a sender holds at once */
#define PATIENCE 120.0

/* A model that averages each channel of float32 [n, 3, 8, 8], as the bytes of its ONNX file. */
static const char averager[] =
    "\x08\x08\x3a\x5a\x0a\x19\x0a\x01x\x12\x01y\x22\x11GlobalAveragePool\x12\x01g"
    "\x5a\x1c\x0a\x01x\x12\x17\x0a\x15\x08\x01\x12\x11"
    "\x0a\x03\x12\x01n\x0a\x02\x08\x03\x0a\x02\x08\x08\x0a\x02\x08\x08"
    "\x62\x1c\x0a\x01y\x12\x17\x0a\x15\x08\x01\x12\x11"
    "\x0a\x03\x12\x01n\x0a\x02\x08\x03\x0a\x02\x08\x01\x0a\x02\x08\x01"
    "\x42\x02\x10\x0d";

/* A parallel step, the batcher, and a branch that rejoins. */
static const char pipeline[] = "streams: {s: [input, mean_filter: {size: 3}, "
                               "infer: {model: '%s', input: {fit: stretch}}, "
                               "act: {from: input}, output: {from: [infer, act]}]}";

enum outcome {
    UNHEARD,
    ANSWERED,
    REFUSED, /* its picture was corrupt, and its result says so */
    STOPPED,
    WRONG,
    OUTCOMES,
};

struct run {
    fv_manager *manager;
    atomic_int next, decoded;
    atomic_bool stopped;
    enum outcome outcomes[TICKETS];
};

/* Each number has a picture of its own: no two have the same size. */
static fv_image_info size_of(int number)
{
    return (fv_image_info){
        .format = FV_GRAY8, .width = 8 + number % 100, .height = 8 + number / 100};
}

static int grey_of(int number)
{
    return number * 37 % 251;
}

static bool is_corrupt(int number)
{
    return number % 13 == 5;
}

static void *picture_of(int number, size_t *size)
{
    const fv_image_info info = size_of(number);
    fv_image *image;
    fv_pixels pixels;
    void *jpeg;
    if (fv_image_new(&info, &image, &pixels) != FV_OK)
        g_error("%s", fv_error_message());
    memset(pixels.planes[0].data, grey_of(number), pixels.planes[0].stride * info.height);
    if (fv_picture_encode(image, NULL, &jpeg, size) != FV_OK)
        g_error("%s", fv_error_message());
    fv_image_unref(image);
    if (is_corrupt(number) && number % 2)
        *size = *size * (number % 9) / 10;
    else if (is_corrupt(number))
        memset((char *)jpeg + number % 4, 'x', *size - 4);
    return jpeg;
}

/* Sends again while the stream is stopped, gone or being replaced. */
static fv_ticket *send_number(struct run *run, int number)
{
    size_t size;
    void *jpeg = picture_of(number, &size);
    g_autofree char *source = g_strdup_printf("%d", number);
    const fv_input *input =
        FV_OPTIONS(fv_input, .bytes = jpeg, .byte_count = size, .source = source);
    fv_ticket *ticket;
    fv_status status;
    for (int tries = 0; (status = fv_manager_send(run->manager, "s", input, PATIENCE, &ticket));) {
        if ((status != FV_END && status != FV_INVALID) || ticket || ++tries > PATIENCE * 1000)
            g_error("send %d: %s", number, fv_error_message());
        g_usleep(1000);
    }
    fv_free(jpeg);
    return ticket;
}

static enum outcome judge(const fv_packet *result, int number)
{
    const fv_frame *frame = fv_packet_frame(result);
    if (strtol(frame->source, NULL, 10) != number || is_corrupt(number) != (frame->error != NULL))
        return WRONG;
    if (frame->error)
        return fv_packet_inference_count(result) + fv_packet_object_count(result) ? WRONG : REFUSED;
    const fv_image_info *got = fv_image_describe(fv_packet_source_image(result));
    const float *mean = fv_packet_inference(result, 0)->tensors->data;
    const bool own = got->width == size_of(number).width && got->height == size_of(number).height &&
                     fabsf(*mean - (float)grey_of(number)) <= 1;
    return own && fv_packet_object_count(result) == 1 ? ANSWERED : WRONG;
}

static enum outcome collect(fv_ticket *ticket, int number)
{
    fv_packet *result, *second;
    const fv_status status = fv_ticket_wait(ticket, PATIENCE, &result);
    enum outcome outcome = status == FV_END ? STOPPED : WRONG;
    if (status == FV_OK)
        outcome = judge(result, number);
    if (fv_ticket_wait(ticket, 0, &second) != (status == FV_OK ? FV_INVALID : FV_END) || second)
        outcome = WRONG;
    fv_packet_free(result);
    fv_ticket_free(ticket);
    return outcome;
}

/* Counters are relaxed, so that they order nothing and hide no race from ThreadSanitizer. */
static void *send_and_collect(void *data)
{
    struct run *run = data;
    int first;
    while ((first = atomic_fetch_add_explicit(&run->next, WINDOW, memory_order_relaxed)) <
           TICKETS) {
        fv_ticket *tickets[WINDOW];
        for (int i = 0; i < WINDOW; i++)
            tickets[i] = send_number(run, first + i);
        for (int i = WINDOW - 1; i >= 0; i--)
            run->outcomes[first + i] = collect(tickets[i], first + i);
    }
    return NULL;
}

/* Holds the source at the middle picture until the stop, while those before it travel on. */
static void hold_the_middle(const fv_step_report *report, void *user)
{
    struct run *run = user;
    if (report->index != 0 ||
        atomic_fetch_add_explicit(&run->decoded, 1, memory_order_relaxed) != TICKETS / 2)
        return;
    while (!atomic_load_explicit(&run->stopped, memory_order_relaxed))
        g_usleep(100);
}

static void replace_in_the_middle(struct run *run, const char *text)
{
    for (int waits = 0; atomic_load_explicit(&run->decoded, memory_order_relaxed) <= TICKETS / 2;) {
        assert_true(waits++ < PATIENCE * 10000);
        g_usleep(100);
    }
    assert_int_equal(fv_manager_stop(run->manager, "s", 0), FV_TIMEOUT);
    atomic_store_explicit(&run->stopped, true, memory_order_relaxed);
    assert_int_equal(fv_manager_remove(run->manager, "s", PATIENCE), FV_OK);
    assert_int_equal(fv_manager_load_text(run->manager, text, NULL), FV_OK);
    assert_int_equal(fv_manager_start(run->manager, "s"), FV_OK);
}

static void each_ticket_completes_once_with_its_own_result(void **unused G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *model = g_build_filename(folder, "averager.onnx", NULL);
    assert_true(g_file_set_contents(model, averager, sizeof averager - 1, NULL));
    g_autofree char *text = g_strdup_printf(pipeline, model);
    static struct run run;
    run.manager = fv_manager_new();
    if (fv_manager_load_text(run.manager, text, NULL) != FV_OK)
        fail_msg("%s", fv_error_message());
    assert_int_equal(fv_manager_on_step(run.manager, "s", hold_the_middle, &run), FV_OK);
    assert_int_equal(fv_manager_start(run.manager, "s"), FV_OK);

    GThread *senders[SENDERS];
    for (int i = 0; i < SENDERS; i++)
        senders[i] = g_thread_new("sender", send_and_collect, &run);
    replace_in_the_middle(&run, text);
    for (int i = 0; i < SENDERS; i++)
        g_thread_join(senders[i]);

    /* No result came a second time, as one with no ticket. */
    fv_packet *stray;
    assert_int_equal(fv_manager_drain(run.manager, "s", PATIENCE), FV_OK);
    assert_int_equal(fv_manager_receive(run.manager, "s", 0, &stray), FV_END);
    fv_manager_free(run.manager);
    remove(model);
    remove(folder);

    int counts[OUTCOMES] = {0};
    for (int number = 0; number < TICKETS; number++)
        counts[run.outcomes[number]]++;
    print_message("%d answered, %d corrupt, %d stopped\n", counts[ANSWERED], counts[REFUSED],
                  counts[STOPPED]);
    assert_int_equal(counts[WRONG], 0);
    assert_int_equal(counts[UNHEARD], 0);
    assert_in_range(counts[STOPPED], 1, SENDERS * WINDOW);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ticket_completes_once_with_its_own_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
