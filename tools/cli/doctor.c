#include "cli.h"

#include <stdio.h>

static int doctor_command(const struct command *command, char **arguments)
{
    gboolean gpu = FALSE;
    const GOptionEntry options[] = {
        {"gpu", 0, 0, G_OPTION_ARG_NONE, &gpu,
         "Check each GPU's kernels and a convolution afresh, with timings", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 0, 0);
    if (!rest)
        return EXIT_WRONG;
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    int code = EXIT_DONE;
    printf("%-14s%-9s%s\n", "Fovea", "ok", fv_version());
    const fv_diagnosis *diagnosis;
    for (size_t i = 0; (diagnosis = (gpu ? fv_catalog_gpu_test : fv_catalog_diagnosis)(catalog, i));
         i++) {
        const char *verdict = diagnosis->working ? "ok" : diagnosis->required ? "BROKEN" : "absent";
        printf("%-14s%-9s%s\n", diagnosis->name, verdict, diagnosis->detail);
        if (!diagnosis->working && diagnosis->required)
            code = EXIT_FAILED;
    }
    return code;
}

COMMAND(.rank = 60, .name = "doctor", .arguments = "",
        .summary = "Say what works on this machine, and why the rest does not",
        .run = doctor_command);
