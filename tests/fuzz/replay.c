/* fuzz TARGET FILE...: runs each file through the target, with no fuzzer. */
#include "fuzz.h"

int main(int count, char **arguments)
{
    /* Read first, since the target works in another folder. */
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 2; i < count; i++) {
        g_autofree char *bytes = NULL;
        size_t size;
        FUZZ_REQUIRE(g_file_get_contents(arguments[i], &bytes, &size, NULL));
        /* A copy with no NUL after it, so that ASan sees a read of one byte too many. */
        g_ptr_array_add(inputs, g_bytes_new(bytes, size));
    }
    const struct fuzz_target *target = fuzz_start(arguments[1]);
    FUZZ_REQUIRE(inputs->len > 0);
    for (guint i = 0; i < inputs->len; i++) {
        size_t size;
        const uint8_t *bytes = g_bytes_get_data(inputs->pdata[i], &size);
        g_printerr("%s\n", arguments[i + 2]);
        fuzz_run(target, bytes, size);
    }
    return 0;
}
