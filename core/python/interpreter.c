#include "python/interpreter.h"

#include "python/embed.h"

#include <stdatomic.h>
#include <time.h>

enum {
    SETTLE_MICROSECONDS = 50000,
    MAX_SETTLE_ROUNDS = 100,
    IDLE_MICROSECONDS = 1000, /* of processor time in a round */
};

static _Atomic fv_python_fn handler;
static atomic_bool finished;
static atomic_int open_calls;

void fv_python_set_handler(fv_python_fn given)
{
    handler = given;
}

fv_status fv_python_run(fv_python_call *call)
{
    open_calls++;
    const fv_status status = finished ? fv_fail(FV_FAILED, "Python is exiting") : handler(call);
    open_calls--;
    if (call->task == FV_PYTHON_LOAD || call->task == FV_PYTHON_CLOSE)
        fv_python_renew_exit_handler();
    return status;
}

fv_status fv_python_load(const char *path, fv_module *module)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    const fv_status status = handler ? FV_OK : fv_python_embed();
    g_mutex_unlock(&lock);
    FV_TRY(status);
    fv_python_call call = {.task = FV_PYTHON_LOAD, .path = path};
    FV_TRY(fv_python_run(&call));
    *module = call.module;
    return FV_OK;
}

/* An extension that is computing may crash if the interpreter ends under it. A call that sleeps or
 * waits for input will not, and may never return. */
bool fv_python_finish(void)
{
    finished = true;
    for (int round = 0; open_calls && round < MAX_SETTLE_ROUNDS; round++) {
        const clock_t before = clock();
        g_usleep(SETTLE_MICROSECONDS);
        if ((clock() - before) * G_USEC_PER_SEC / CLOCKS_PER_SEC < IDLE_MICROSECONDS)
            break;
    }
    return open_calls == 0;
}

fv_status fv_python_fail(fv_status status, const char *traceback)
{
    g_auto(GStrv) lines = g_strsplit(traceback, "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    /* Indented, so that nothing in an exception's text can pass for a line of the log. */
    for (char **line = lines; *line; line++) {
        g_autofree char *clean = fv_clean_line(*line);
        g_string_append_printf(text, "%s%s", line == lines ? "" : "\n  ", clean);
    }
    return fv_fail_with_lines(status, text->str);
}
