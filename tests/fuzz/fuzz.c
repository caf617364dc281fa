#include "fuzz.h"

#include "base/folders.h"

#include <stdio.h>
#include <unistd.h>

static const struct fuzz_target targets[] = {
    {"pipeline", fuzz_pipeline, true},
    {"mxvision", fuzz_mxvision, true},
    {"side_files", fuzz_side_files, true},
    {"card", fuzz_card, true},
    {"editor", fuzz_editor, false},
    {"decoders", fuzz_decoders, true},
    {"text_labels", fuzz_text_labels, true},
    {"data_sets", fuzz_data_sets, true},
    {"outlines", fuzz_outlines, true},
    {"requests", fuzz_requests, true},
    {"exif", fuzz_exif, false},
    {"schedule", fuzz_schedule, false},
    {"media", fuzz_media, false},
    {"spool", fuzz_spool, true},
    {"retention", fuzz_retention, true},
    {"journal", fuzz_journal, true},
};

static char *scratch;
static GPtrArray *written;

static void remove_scratch(void)
{
    rmdir(scratch);
}

const struct fuzz_target *fuzz_start(const char *name)
{
    const struct fuzz_target *target = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        target = g_strcmp0(targets[i].name, name) == 0 ? &targets[i] : target;
    if (!target) {
        g_printerr("the first argument must be a target, named as a folder of tests/fuzz/inputs\n");
        exit(2);
    }
    /* So that a misuse of GLib is a finding, and not just a line on the terminal. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    written = g_ptr_array_new_with_free_func(g_free);
    scratch = g_dir_make_tmp("fovea-fuzz-XXXXXX", NULL);
    FUZZ_REQUIRE(scratch && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
    g_autofree char *bundled = fv_data_path("pipelines");
    fuzz_fence(scratch, bundled);
    return target;
}

void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size)
{
    target->run(bytes, size);
    for (guint i = 0; i < written->len; i++)
        unlink(written->pdata[i]);
    g_ptr_array_set_size(written, 0);
    fv_forget_secrets();
}

void fuzz_write(const char *name, const void *bytes, size_t size)
{
    FUZZ_REQUIRE(
        g_file_set_contents_full(name, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_ptr_array_add(written, g_strdup(name));
}

void fuzz_fail(const char *promise, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\nthe last error was: %s\n", file, line, promise,
            fv_error_message());
    abort();
}
