/* The rule that a step gives back all that it took. Caches and pools fill during a step's first
 * lives, so only what grows with every life counts as lost. */
#include "base/folders.h"
#include "testing/test_run.h"

#include <malloc.h>

enum {
    FRAMES = 8,
    LIVES = 64,
    LIVES_COMPARED = 2, /* apart, so that the allocator's own ups and downs hide no small leak */
};

/* A sanitizer replaces the allocator that mallinfo2() reports on. */
size_t sanitizer_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes")
    __attribute__((weak, visibility("default")));

static int64_t bytes_in_use(void)
{
    if (sanitizer_bytes)
        return (int64_t)sanitizer_bytes();
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t count_entries(const char *folder)
{
    g_autoptr(GPtrArray) entries = fv_files_in(folder, "");
    return entries->len;
}

/* Gives NULL, or what went wrong. */
static void *play(void *subject)
{
    g_auto(fv_test_run) run = {0};
    const bool played = fv_test_run_start(&run, subject, NULL) == FV_OK &&
                        fv_test_run_play(&run, NULL, FRAMES) == FV_OK;
    return played ? NULL : g_strdup(fv_error_message());
}

/* On a thread of its own, since what a thread has freed counts as in use until it ends. */
static fv_status live(const struct fv_subject *subject)
{
    g_autofree char *error = g_thread_join(g_thread_new("fovea-leaks", play, (void *)subject));
    return error ? fv_fail(FV_FAILED, "%s", error) : FV_OK;
}

fv_status fv_rule_leaks(const struct fv_subject *subject)
{
    struct {
        const char *noun;
        int64_t after[LIVES];
        bool settled;
    } kinds[] = {
        {.noun = "images"}, {.noun = "open files"}, {.noun = "threads"}, {.noun = "bytes"}};
    size_t settled = 0;
    for (size_t life = 0; life < LIVES && settled < G_N_ELEMENTS(kinds); life++) {
        FV_TRY(live(subject));
        const int64_t held[] = {fv_test_frame_images_alive(), count_entries("/proc/self/fd"),
                                count_entries("/proc/self/task"), bytes_in_use()};
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            kinds[i].after[life] = held[i];
            if (kinds[i].settled || life < LIVES_COMPARED)
                continue;
            kinds[i].settled = held[i] <= kinds[i].after[life - LIVES_COMPARED];
            settled += kinds[i].settled;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const int64_t growth = kinds[i].after[LIVES - 1] - kinds[i].after[LIVES / 2 - 1];
        if (!kinds[i].settled)
            return fv_fail(FV_FAILED,
                           "each run of %d frames leaves %s behind, about %" G_GINT64_FORMAT
                           "; release them in `process` or `stop`",
                           FRAMES, kinds[i].noun, growth / (LIVES / 2));
    }
    return FV_OK;
}
