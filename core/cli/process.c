/* Signals, limits and the exit code. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

static atomic_bool interrupted;

static void on_signal(int number G_GNUC_UNUSED)
{
    interrupted = true;
}

void process_prepare(void)
{
    /* The handler resets itself, so a second Ctrl-C ends the program at once. */
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void process_allow_more_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

void process_interrupt(void)
{
    interrupted = true;
}

bool process_interrupted(void)
{
    return interrupted;
}

int process_fail(fv_status status)
{
    /* The mistakes in a pipeline file come with their own places and prefixes. */
    const char *message = fv_error_message();
    console_say("%s%s", strstr(message, ": error: ") ? "" : "error: ", message);
    return status == FV_INVALID ? EXIT_WRONG : EXIT_FAILED;
}
