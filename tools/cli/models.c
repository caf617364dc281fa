#include "fit/fit.h"

#include <fovea-private/download.h>

#include <stdio.h>
#include <string.h>

#define FIT_PICTURES 80
#define MAX_FIT_PICTURES 100000

static void list_models(fv_catalog *catalog)
{
    static const char *const states[] = {[FV_MODEL_READY] = "ready: ",
                                         [FV_MODEL_DOWNLOADABLE] = "downloaded when first used",
                                         [FV_MODEL_UNAVAILABLE] = "not ready: "};
    const fv_model_info *model;
    for (size_t i = 0; (model = fv_catalog_model(catalog, i)); i++) {
        printf("%-15s %s", model->name, model->about ? model->about : model->card);
        if (model->license)
            printf(" (%s)", model->license);
        printf("\n%-15s %s%s\n", "", states[model->state], model->detail ? model->detail : "");
    }
}

static int fetch_model(fv_catalog *catalog, const char *model)
{
    char *path;
    const fv_status status = fv_catalog_fetch_model(catalog, model, &path);
    if (status != FV_OK) {
        console_say("%s", fv_error_message());
        return status == FV_INVALID ? EXIT_WRONG : EXIT_FAILED;
    }
    puts(path);
    fv_free(path);
    return EXIT_DONE;
}

static int inspect_model(const char *path)
{
    char *tensors, *card;
    const fv_status status = fv_model_inspect(path, &tensors, &card);
    if (status != FV_OK) {
        console_say("%s", fv_error_message());
        return status == FV_INVALID ? EXIT_WRONG : EXIT_FAILED;
    }
    console_say_lines(tensors);
    console_say_lines("");
    fputs(card, stdout);
    fv_free(tensors);
    fv_free(card);
    return EXIT_DONE;
}

static int download(const char *url, const char *sha256, const char *path)
{
    const fv_status status = fv_download(url, sha256, path);
    return status == FV_OK ? EXIT_DONE : process_fail(status);
}

static int models_command(const struct command *command, char **arguments)
{
    g_autofree char *dataset = NULL, *save_as = NULL, *sha256 = NULL;
    int pictures = FIT_PICTURES;
    const GOptionEntry options[] = {
        {"fit", 0, 0, G_OPTION_ARG_FILENAME, &dataset,
         "With inspect: try cards on these pictures, labelled or not, and print the best",
         "DATASET"},
        {"pictures", 0, 0, G_OPTION_ARG_INT, &pictures,
         "With --fit: use at most so many; by default " G_STRINGIFY(FIT_PICTURES), "COUNT"},
        /* For `fovea convert`, which then fetches a URL. */
        {"save-as", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &save_as, NULL, NULL},
        {"sha256", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &sha256, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 0, 2);
    if (!rest)
        return EXIT_WRONG;
    const bool inspects = rest[0] && rest[1] && strcmp(rest[0], "inspect") == 0;
    if (!inspects && rest[0] && (strcmp(rest[0], "fetch") != 0 || !rest[1]))
        return usage_error(
            command, "give no arguments, 'fetch' and a model, or 'inspect' and a model's file");
    if (dataset ? !inspects : pictures != FIT_PICTURES)
        return usage_error(command, "--fit goes with 'inspect', and --pictures with --fit");
    if (pictures < 1 || pictures > MAX_FIT_PICTURES)
        return usage_error(command, "--pictures must be from 1 to " G_STRINGIFY(MAX_FIT_PICTURES));
    if (dataset) {
        const fv_status status = fit_card(rest[1], dataset, (guint)pictures);
        return status == FV_OK ? EXIT_DONE : process_fail(status);
    }
    if (inspects)
        return inspect_model(rest[1]);
    if (rest[0] && save_as)
        return download(rest[1], sha256, save_as);
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    if (rest[0])
        return fetch_model(catalog, rest[1]);
    list_models(catalog);
    return EXIT_DONE;
}

COMMAND(.rank = 50, .name = "models", .arguments = "[fetch|inspect MODEL]",
        .summary = "List the models, download one, or draft a card for one", .run = models_command);
