/* The work is done in Python, by python/convert. This reads the command line, and tells that
 * program what only the library knows. */
#include "cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* FOVEA_PYTHON; or else Fovea's own environment, if the user has made it; or else the one in use.
 */
static char *choose_python(const char *own_environment)
{
    const char *chosen = g_getenv("FOVEA_PYTHON");
    if (chosen && *chosen)
        return g_strdup(chosen);
    g_autofree char *own = g_build_filename(own_environment, "bin", "python", NULL);
    return g_strdup(g_file_test(own, G_FILE_TEST_IS_EXECUTABLE) ? own : "python3");
}

static const char *card_named(fv_catalog *catalog, const char *name)
{
    const fv_model_info *model;
    for (size_t i = 0; (model = fv_catalog_model(catalog, i)); i++) {
        g_autofree char *file = g_path_get_basename(model->card);
        g_autofree char *wanted = g_strconcat(name, ".card", NULL);
        if (strcmp(file, wanted) == 0)
            return model->card;
    }
    return NULL;
}

static void pass(GPtrArray *line, const char *key, const char *value)
{
    if (value)
        g_ptr_array_add(line, g_strconcat(key, "=", value, NULL));
}

static int convert_command(const struct command *command, char **arguments)
{
    g_autofree char *output = NULL, *name = NULL, *int8 = NULL, *dataset = NULL, *max_loss = NULL;
    gboolean native = FALSE, force = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the card and the model here; models/ by default", "FOLDER"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &name, "Call them NAME.card and NAME.onnx", "NAME"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace those files if they exist", NULL},
        {"native", 0, 0, G_OPTION_ARG_NONE, &native,
         "Load faster still, but only on this kind of processor", NULL},
        {"int8", 0, 0, G_OPTION_ARG_FILENAME, &int8,
         "Quantise, calibrating on the pictures in this folder", "FOLDER"},
        {"dataset", 0, 0, G_OPTION_ARG_FILENAME, &dataset,
         "Measure INT8's loss as mAP on these labelled pictures", "DATASET"},
        {"max-loss", 0, 0, G_OPTION_ARG_STRING, &max_loss,
         "The most that INT8 may lose, of 100; 1 by default", "POINTS"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print what was made and measured as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 1, 1);
    if (!rest)
        return EXIT_WRONG;
    if (!int8 && (dataset || max_loss))
        return usage_error(command, "--dataset and --max-loss guard INT8; add --int8 FOLDER");
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *environment = g_build_filename(g_get_user_data_dir(), "fovea", "venv", NULL);
    g_autoptr(GPtrArray) line = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(line, choose_python(environment));
    g_ptr_array_add(line, fv_data_path("convert"));
    pass(line, "fovea", self);
    pass(line, "environment", environment);
    pass(line, "model", rest[0]);
    pass(line, "card", card_named(catalog, rest[0]));
    pass(line, "output", output);
    pass(line, "name", name);
    pass(line, "int8", int8);
    pass(line, "dataset", dataset);
    pass(line, "max_loss", max_loss);
    pass(line, "native", native ? "yes" : NULL);
    pass(line, "force", force ? "yes" : NULL);
    pass(line, "json", json ? "yes" : NULL);
    g_ptr_array_add(line, NULL);
    execvp(line->pdata[0], (char **)line->pdata);
    console_say("fovea convert: cannot start %s: %s; install Python 3.10 or later, or name one in "
                "FOVEA_PYTHON",
                (char *)line->pdata[0], g_strerror(errno));
    return EXIT_FAILED;
}

COMMAND(.rank = 55, .name = "convert", .arguments = "MODEL",
        .summary = "Make a card and an offline model, in float or guarded INT8",
        .run = convert_command);
