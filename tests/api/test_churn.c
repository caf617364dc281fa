/* Streams that come and go leave nothing behind. */
#include <fovea/fovea.h>

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int open_files(void)
{
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void add_and_remove(fv_manager *manager)
{
    static const char text[] = "streams: {a: [counter: {live: true, frames: 5}, act, output]}";
    fv_packet *result = NULL;
    assert_int_equal(fv_manager_load_text(manager, text, NULL), FV_OK);
    assert_int_equal(fv_manager_start(manager, "a"), FV_OK);
    assert_int_equal(fv_manager_receive(manager, "a", 60, &result), FV_OK);
    fv_packet_free(result);
    assert_int_equal(fv_manager_remove(manager, "a", 60), FV_OK);
}

static void a_removed_stream_keeps_no_file_open(G_GNUC_UNUSED void **state)
{
    fv_manager *manager = fv_manager_new();
    add_and_remove(manager);
    const int before = open_files();
    for (int i = 0; i < 20; i++)
        add_and_remove(manager);
    assert_int_equal(open_files(), before);
    fv_manager_free(manager);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_removed_stream_keeps_no_file_open)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
