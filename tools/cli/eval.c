#include "measure/dry_run.h"
#include "measure/evaluation.h"
#include "measure/json.h"

#include <string.h>

enum {
    NAME_WIDTH = 20,
};

static const struct {
    const char *key, *title;
} figures[FIGURE_COUNT] = {
    {"ap", "AP"},
    {"ap50", "AP50"},
    {"ap75", "AP75"},
    {"ap_small", "AP small"},
    {"ap_medium", "AP medium"},
    {"ap_large", "AP large"},
    {"ar1", "AR1"},
    {"ar10", "AR10"},
    {"ar100", "AR100"},
    {"ar_small", "AR small"},
    {"ar_medium", "AR medium"},
    {"ar_large", "AR large"},
};

static json_t *add_score(json_t *map, const struct score *score)
{
    json_object_set_new(map, "boxes", json_integer(score->truths));
    json_object_set_new(map, "found", json_integer(score->found));
    for (int i = 0; i < FIGURE_COUNT; i++)
        json_object_set_new(map, figures[i].key, json_of_number(score->figures[i]));
    return map;
}

static void print_json(const evaluation_t *evaluation, const dataset_t *dataset)
{
    json_t *failed = json_array(), *classes = json_array();
    for (guint i = 0; i < evaluation->failed->len; i++)
        json_array_append_new(failed, json_of_text(evaluation->failed->pdata[i]));
    for (guint i = 0; i < dataset->classes->len; i++) {
        if (evaluation->scores[i].truths)
            json_array_append_new(classes,
                                  add_score(json_pack("{ss}", "name", dataset->classes->pdata[i]),
                                            &evaluation->scores[i]));
    }
    g_autoptr(json_t) line =
        json_pack("{sssisosi}", "variant", evaluation->label, "pictures", dataset->paths->len,
                  "failed", failed, "skipped", evaluation->skipped);
    json_object_set_new(add_score(line, evaluation->all), "classes", classes);
    json_print_line(line);
}

static void print_name(const char *name)
{
    g_autofree char *shown = console_disarm(g_strdup(name));
    int columns = 0;
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        columns += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    printf("%s%*s", shown, MAX(0, NAME_WIDTH - columns), "");
}

static void print_figure(double figure)
{
    if (isnan(figure))
        printf(" %7s", "-");
    else
        printf(" %7.2f", figure);
}

static void print_heads(const GPtrArray *evaluations)
{
    for (guint i = 0; i < evaluations->len; i++)
        printf(" %7u%s", i + 1, i ? "  change" : "");
    putchar('\n');
}

/* One figure of one class for each variant, and how far it is from the first's. */
static void print_row(const GPtrArray *evaluations, guint class_id, enum figure figure)
{
    const evaluation_t *const *all = (const evaluation_t *const *)evaluations->pdata;
    for (guint i = 0; i < evaluations->len; i++) {
        const double value = all[i]->scores[class_id].figures[figure];
        const double change = value - all[0]->scores[class_id].figures[figure];
        print_figure(value);
        if (i && isnan(change))
            print_figure(change);
        else if (i)
            printf(" %+7.2f", change);
    }
    putchar('\n');
}

static void print_classes(const GPtrArray *evaluations, const dataset_t *dataset)
{
    const evaluation_t *first = evaluations->pdata[0];
    const bool several = evaluations->len > 1;
    printf("\n%-*s %7s", NAME_WIDTH, several ? "AP by class" : "class", "boxes");
    if (several)
        print_heads(evaluations);
    else
        printf(" %7s %7s %7s %7s %7s\n", "found", "AP", "AP50", "AP75", "AR100");
    for (guint i = 0; i < dataset->classes->len; i++) {
        const struct score *score = &first->scores[i];
        if (score->truths == 0)
            continue;
        print_name(dataset->classes->pdata[i]);
        printf(" %7u", score->truths);
        if (several)
            print_row(evaluations, i, AP);
        else
            printf(" %7u %7.2f %7.2f %7.2f %7.2f\n", score->found, score->figures[AP],
                   score->figures[AP50], score->figures[AP75], score->figures[AR100]);
    }
}

/* The totals come last, where a long list of classes does not push them out of sight. */
static void print_tables(const GPtrArray *evaluations, const dataset_t *dataset)
{
    const evaluation_t *first = evaluations->pdata[0];
    printf("%u pictures, %u boxes\n", dataset->paths->len, first->all->truths);
    print_classes(evaluations, dataset);
    putchar('\n');
    if (evaluations->len > 1) {
        for (guint i = 0; i < evaluations->len; i++)
            printf("%u: %s\n", i + 1, ((const evaluation_t *)evaluations->pdata[i])->label);
        print_name("");
        print_heads(evaluations);
    }
    for (int i = 0; i < FIGURE_COUNT; i++) {
        print_name(figures[i].title);
        print_row(evaluations, dataset->classes->len, i);
    }
}

struct request {
    GPtrArray *variants;
    struct dataset_options dataset;
    struct evaluation_options scoring;
    const char *plot;
    bool json;
};

/* Mistakes in the last variant should not wait for the first to be scored. */
static fv_status check_variants(const struct request *request)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    for (guint i = 1; i < request->variants->len; i++) {
        g_autoptr(dry_run_t) run = NULL;
        FV_TRY(dry_run_new(request->variants->pdata[i], &(struct dry_run_options){.pictures = none},
                           &run));
    }
    return FV_OK;
}

static fv_status run(const struct request *request, const char *path, bool *all_read)
{
    if (request->plot)
        FV_TRY(claim_output_file(request->plot, PLOT_SIGNATURE));
    g_autoptr(dataset_t) dataset = NULL;
    FV_TRY(dataset_load(path, &request->dataset, &dataset));
    FV_TRY(check_variants(request));
    g_autoptr(GPtrArray) evaluations =
        g_ptr_array_new_with_free_func((GDestroyNotify)evaluation_free);
    for (guint i = 0; i < request->variants->len; i++) {
        evaluation_t *evaluation;
        FV_TRY(evaluate(request->variants->pdata[i], dataset, &request->scoring, &evaluation));
        g_ptr_array_add(evaluations, evaluation);
        if (request->json)
            print_json(evaluation, dataset);
    }
    if (!request->json)
        print_tables(evaluations, dataset);
    fflush(stdout);
    for (guint i = 0; i < evaluations->len; i++) {
        const evaluation_t *evaluation = evaluations->pdata[i];
        *all_read &= evaluation->failed->len == 0;
        if (evaluation->failed->len || evaluation->skipped)
            console_say("warning: %s: of %u pictures, %u failed and %u were skipped; their boxes "
                        "count as missed, which lowers the score",
                        evaluation->label, dataset->paths->len, evaluation->failed->len,
                        evaluation->skipped);
    }
    g_autofree char *svg = request->plot ? plot_evaluations(evaluations, dataset) : NULL;
    return svg ? write_whole_file(request->plot, svg, strlen(svg)) : FV_OK;
}

static int eval_command(const struct command *command, char **arguments)
{
    g_autofree char *images = NULL, *split = NULL, *step = NULL, *plot = NULL, *classes = NULL;
    g_auto(GStrv) matches = NULL;
    gboolean json = FALSE, skip_missing = FALSE, keep_thresholds = FALSE;
    double min_score = EVALUATION_MIN_SCORE;
    const GOptionEntry options[] = {
        {"images", 0, 0, G_OPTION_ARG_FILENAME, &images, "Where the pictures are", "FOLDER"},
        {"split", 0, 0, G_OPTION_ARG_FILENAME, &split, "The part of the set, if not val", "NAME"},
        {"skip-missing", 0, 0, G_OPTION_ARG_NONE, &skip_missing,
         "Leave out labelled pictures that are not there", NULL},
        {"classes", 0, 0, G_OPTION_ARG_FILENAME, &classes, "Score only these classes", "A,B"},
        {"match", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &matches,
         "Take a label of the model's for a class of the set's", "LABEL=CLASS"},
        {"step", 0, 0, G_OPTION_ARG_FILENAME, &step, "Score the objects after this step", "NAME"},
        {"min-score", 0, 0, G_OPTION_ARG_DOUBLE, &min_score,
         "Lower score thresholds to this, and not 0.01", "SCORE"},
        {"keep-thresholds", 0, 0, G_OPTION_ARG_NONE, &keep_thresholds, "Do not lower them", NULL},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &plot, "Draw precision against recall", "FILE.svg"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each variant", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = NULL;
    g_autoptr(GPtrArray) variants = parse_variants(command, arguments, options, 1, 1, &rest);
    if (!variants)
        return EXIT_WRONG;
    if (!(min_score > 0 && min_score <= 1))
        return usage_error(command, "--min-score must be above 0, and at most 1");
    if (plot && !g_regex_match_simple("\\.svg$", plot, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return usage_error(command, "the plot is SVG; end its name with .svg");

    g_auto(GStrv) names = g_strsplit(classes ? classes : "", ",", -1);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (char **name = names; *name; name++)
        g_ptr_array_add(chosen, g_strstrip(*name));
    const struct request request = {
        .variants = variants,
        .dataset = {images, split, skip_missing},
        .scoring = {keep_thresholds ? 0 : min_score, step, matches, chosen},
        .plot = plot,
        .json = json,
    };
    bool all_read = true;
    const fv_status status = run(&request, rest[0], &all_read);
    if (status != FV_OK)
        return process_fail(status);
    return all_read ? EXIT_DONE : EXIT_FAILED;
}

COMMAND(.rank = 70, .name = "eval", .arguments = "FILE DATASET",
        .summary = "Measure a pipeline's mAP on labelled pictures", .run = eval_command);
