/* Signals, limits and the exit code. */
#include "cli.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    /* By then the outputs are finished. `timeout` and some terminals send two signals at once. */
    SECONDS_TO_FINISH = 3,
};

static atomic_int interruption; /* the first signal */
static _Atomic time_t interrupted_at;
static sem_t woken;

static void on_signal(int number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    time_t first = 0;
    if (atomic_compare_exchange_strong(&interrupted_at, &first, now.tv_sec + 1)) {
        interruption = number;
        sem_post(&woken);
    } else if (now.tv_sec >= first + SECONDS_TO_FINISH) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static struct sigaction earlier_actions[NSIG];

/* Only what is async-signal-safe. The earlier action then ends the process, with its core dump. */
static void on_crash(int number)
{
    const char *step = fv_current_step();
    const char *const parts[] = {"error: ", step, " has crashed (SIG", sigabbrev_np(number), ")\n"};
    for (size_t i = 0; step && i < G_N_ELEMENTS(parts); i++) {
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    }
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

void process_prepare(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    sem_init(&woken, 0, 0);
    static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction earlier;
        sigaction(endings[i], NULL, &earlier);
        /* As under nohup. */
        if (endings[i] != SIGHUP || earlier.sa_handler != SIG_IGN)
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  &earlier_actions[crashes[i]]);
}

void process_allow_more_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

bool process_interrupted(void)
{
    return interruption != 0;
}

static void on_hangup(int number G_GNUC_UNUSED)
{
    sem_post(&woken);
}

void process_reload_on_hangup(void)
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, NULL);
}

bool process_wait_for_reload(void)
{
    while (sem_wait(&woken) != 0 && errno == EINTR)
        continue;
    return !process_interrupted();
}

int process_interrupted_code(void)
{
    return interruption ? 128 + interruption : EXIT_FAILED;
}

int process_fail(fv_status status)
{
    /* The mistakes in a pipeline file come with their own places and prefixes. */
    const char *message = fv_error_message();
    console_say("%s%s", strstr(message, ": error: ") ? "" : "error: ", message);
    return status == FV_INVALID ? EXIT_WRONG : EXIT_FAILED;
}
