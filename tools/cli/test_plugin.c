/* Each conformance rule runs in a process of its own, so that a crash or a hang is one finding. */
#include "plugins_text.h"

#include <fovea/harness.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In memory that the child shares. */
struct verdict {
    bool reached;
    fv_status status;
    char message[4000];
    char last_words[400]; /* of its log, which tell what it was doing if it died */
};

static void remember(fv_log_level level, const char *message, void *user)
{
    struct verdict *verdict = user;
    if (level == FV_LOG_DEBUG && g_str_has_prefix(message, "trying "))
        g_snprintf(verdict->last_words, sizeof verdict->last_words, " while %s", message);
}

static G_NORETURN void judge(const char *name, const fv_conformance_options *options, int timeout,
                             struct verdict *verdict)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(timeout);
    fv_set_log_handler(remember, verdict);
    /* What a writer sends there is no part of the report. */
    if (!freopen("/dev/null", "w", stdout))
        _exit(EXIT_FAILED);
    verdict->status = fv_conformance_check(name, options);
    g_strlcpy(verdict->message, fv_error_message(), sizeof verdict->message);
    verdict->reached = true;
    _exit(EXIT_DONE);
}

/* As fv_conformance_check(), for one rule. */
static fv_status check_apart(const char *name, const fv_conformance_options *options, int timeout)
{
    struct verdict *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    const pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0)
        judge(name, options, timeout, shared);
    int how;
    if (child < 0 || waitpid(child, &how, 0) < 0)
        return fv_fail(FV_INVALID, "cannot start a process: %s", g_strerror(errno));
    const struct verdict verdict = *shared;
    munmap(shared, sizeof *shared);
    if (verdict.reached)
        return fv_fail(verdict.status, "%s", verdict.message);
    if (WIFSIGNALED(how) && WTERMSIG(how) == SIGALRM)
        return fv_fail(FV_FAILED, "%s: it hung%s; if it is only slow, raise --timeout from %d",
                       options->rule, verdict.last_words, timeout);
    return fv_fail(FV_FAILED, "%s: it crashed%s (%s)", options->rule, verdict.last_words,
                   WIFSIGNALED(how) ? g_strsignal(WTERMSIG(how)) : "it ended the process");
}

static int test(const char *name, fv_conformance_options options, int timeout)
{
    const char *only = options.rule;
    int kept = 0, broken = 0;
    const fv_conformance_rule *rule;
    for (size_t i = 0; (rule = fv_conformance_rule_at(i)) && !(only && i > 0); i++) {
        options.rule = only ? only : rule->name;
        const fv_status status = check_apart(name, &options, timeout);
        if (status == FV_INVALID) {
            console_say("fovea test-plugin: %s", fv_error_message());
            return EXIT_WRONG;
        }
        if (status == FV_FAILED)
            printf("FAIL  %s\n", fv_error_message());
        else
            printf("%-6s%s\n", status == FV_OK ? "ok" : "n/a", options.rule);
        kept += status == FV_OK;
        broken += status == FV_FAILED;
    }
    printf("%s keeps %d of %d rules\n", name, kept, kept + broken);
    return broken ? EXIT_FAILED : EXIT_DONE;
}

/* The plugin of that name, or else each that the library has. */
static int test_each(const char *name, const fv_conformance_options *options, int timeout)
{
    const char *library = options->harness->library;
    /* Loaded here, the built-in plugins are loaded once and not for each rule. */
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    if (library)
        g_clear_pointer(&catalog, fv_catalog_free);
    const fv_plugin *plugin;
    if ((library && fv_catalog_of_library(library, &catalog) != FV_OK) ||
        (name && fv_catalog_find_plugin(catalog, name, &plugin) != FV_OK)) {
        console_say("fovea test-plugin: %s", fv_error_message());
        return EXIT_WRONG;
    }
    if (name)
        return test(name, *options, timeout);
    if (!fv_catalog_plugin(catalog, 0)) {
        console_say("fovea test-plugin: it has only decoders; test those with a harness's tensors");
        return EXIT_WRONG;
    }
    int worst = EXIT_DONE;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++) {
        const int code = test(plugin->name, *options, timeout);
        worst = MAX(worst, code);
    }
    return worst;
}

static int test_plugin_command(const struct command *command, char **arguments)
{
    g_auto(GStrv) settings = NULL;
    g_autofree char *before = NULL, *rule = NULL, *device = NULL;
    gboolean as_source = FALSE;
    int timeout = 120;
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings, "Give a property a value",
         "PROPERTY=VALUE"},
        {"before", 0, 0, G_OPTION_ARG_FILENAME, &before, "Pass each packet through this step first",
         "STEP"},
        {"rule", 0, 0, G_OPTION_ARG_STRING, &rule, "Check only this rule", "RULE"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &device, "Run on cpu, the default, or cuda:N",
         "DEVICE"},
        {"as-source", 0, 0, G_OPTION_ARG_NONE, &as_source,
         "Put it first, if it can stand in any place", NULL},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &timeout,
         "Count a rule as hung after this long; 120 by default", "SECONDS"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, entries, 1, 2);
    if (!rest)
        return EXIT_WRONG;
    if (timeout < 1)
        return usage_error(command, "--timeout must be at least 1");
    const bool is_library = rest[1] || names_plugin_file(rest[0]);
    const fv_conformance_options options = {
        .struct_size = sizeof options,
        .harness = FV_OPTIONS(fv_harness_options, .library = is_library ? rest[0] : NULL,
                              .settings = (const char *const *)settings, .device = device,
                              .as_source = as_source),
        .rule = rule,
        .before = before};
    return test_each(rest[is_library], &options, timeout);
}

COMMAND(.rank = 86, .name = "test-plugin", .arguments = "[LIBRARY] [NAME]",
        .summary = "Check that a plugin keeps the rules for all plugins",
        .run = test_plugin_command);
