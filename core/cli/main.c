#include "cli.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command commands[] = {
    {"run", "FILE [INPUT...]", "Run a pipeline file, once for each input", run_command},
    {"check", "FILE [INPUT...]", "Report every mistake in a pipeline file", check_command},
    {"graph", "FILE [INPUT...]", "Print a pipeline's graph for Graphviz", graph_command},
    {"plugins", "[NAME]", "List the plugins, or describe one", plugins_command},
    {"models", "[fetch MODEL]", "List the models, or download one", models_command},
    {"doctor", "", "Say what works on this machine, and why the rest does not", doctor_command},
};

static void print_help(FILE *to)
{
    fputs("Usage: fovea COMMAND [ARGUMENTS]\n\n", to);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(to, "  %-8s%-17s%s\n", commands[i].name, commands[i].arguments,
                commands[i].summary);
    fputs("\n'fovea COMMAND --help' lists a command's options; 'fovea --version', the version.\n",
          to);
}

static int dispatch(char **arguments)
{
    const char *name = arguments[0];
    for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(&commands[i], arguments);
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
        console_say("fovea: there is no command '%s'\n", name);
    print_help(stderr);
    return EXIT_WRONG;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    /* A closed pipe is then a writer's error, and the other outputs still get finished. */
    signal(SIGPIPE, SIG_IGN);
    console_start();
    const int code = dispatch(argv + (argc > 0));
    if (fflush(stdout) == 0 || code != EXIT_DONE)
        return code;
    console_say("fovea: cannot write to standard output: %s", g_strerror(errno));
    return EXIT_FAILED;
}
