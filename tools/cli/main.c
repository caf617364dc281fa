#include "cli.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const struct command *const commands_begin[] __asm__("__start_commands");
extern const struct command *const commands_end[] __asm__("__stop_commands");

static int by_rank(const void *a, const void *b)
{
    return (*(const struct command *const *)a)->rank - (*(const struct command *const *)b)->rank;
}

static void print_help(FILE *to)
{
    const size_t count = commands_end - commands_begin;
    g_autofree const struct command **sorted = g_memdup2(commands_begin, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_rank);
    fputs("Usage: fovea COMMAND [ARGUMENTS]\n\n", to);
    for (size_t i = 0; i < count; i++)
        fprintf(to, "  %-12s%-23s%s\n", sorted[i]->name, sorted[i]->arguments, sorted[i]->summary);
    fputs("\n'fovea COMMAND --help' lists a command's options; 'fovea --version', the version.\n",
          to);
}

static int dispatch(char **arguments)
{
    const char *name = arguments[0];
    for (const struct command *const *at = commands_begin; name && at < commands_end; at++) {
        if (strcmp(name, (*at)->name) == 0)
            return (*at)->run(*at, arguments);
    }
    if (name && strcmp(name, "--version") == 0) {
        printf("fovea %s\n", fv_version());
        return EXIT_DONE;
    }
    if (name && g_strv_contains(FV_CHOICES("--help", "-h", "help"), name)) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (name)
        console_say("fovea: there is no command '%s'", name);
    print_help(stderr);
    return EXIT_WRONG;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    /* A closed pipe is then a writer's error, and the other outputs still get finished. */
    signal(SIGPIPE, SIG_IGN);
    /* A limit on file sizes is then an error that can be told, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    /* No application's CUDA calls are in this process, for a graph's capture to upset. */
    g_setenv("FOVEA_CUDA_GRAPHS", "1", FALSE);
    process_allow_more_files();
    console_start();
    const int code = dispatch(argv + (argc > 0));
    if (fflush(stdout) == 0 || code != EXIT_DONE)
        return code;
    console_say("fovea: cannot write to standard output: %s", g_strerror(errno));
    return EXIT_FAILED;
}
