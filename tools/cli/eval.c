#include "measure/eval_task.h"

#include <string.h>

static const struct task {
    const char *name;
    eval_task_fn *run;
    enum outline_kind outlines; /* that its labels must have */
} tasks[] = {
    {"boxes", eval_average_precision, OUTLINE_NONE},
    {"masks", eval_average_precision, OUTLINE_MASK},
    {"keypoints", eval_average_precision, OUTLINE_KEYPOINTS},
    {"oriented-boxes", eval_average_precision, OUTLINE_CORNERS},
    {"segments", eval_segments, OUTLINE_MASK},
    {"tracks", eval_tracks, OUTLINE_NONE},
    {"text", eval_text, OUTLINE_NONE},
};

static const struct task *find_task(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
        if (!name || strcmp(name, tasks[i].name) == 0)
            return &tasks[i];
    }
    return NULL;
}

static char *describe_tasks(const char *lead)
{
    GString *text = g_string_new(lead);
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                        ? " "
                               : i + 1 < G_N_ELEMENTS(tasks) ? ", "
                                                             : " or ",
                               tasks[i].name);
    return g_string_free(text, FALSE);
}

static bool read_sigmas(const char *list, GArray *sigmas)
{
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words, *end; *word; word++) {
        const double sigma = g_ascii_strtod(g_strstrip(*word), &end);
        if (*end || !(sigma > 0 && isfinite(sigma)))
            return false;
        g_array_append_val(sigmas, sigma);
    }
    return true;
}

static int eval_command(const struct command *command, char **arguments)
{
    g_autofree char *images = NULL, *split = NULL, *step = NULL, *plot = NULL, *classes = NULL;
    g_autofree char *task_name = NULL, *sigma_list = NULL;
    g_autofree char *task_help = describe_tasks("What to score, the first by default:");
    g_auto(GStrv) matches = NULL;
    gboolean json = FALSE, skip_missing = FALSE, keep_thresholds = FALSE;
    double min_score = EVALUATION_MIN_SCORE;
    const GOptionEntry options[] = {
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task_name, task_help, "TASK"},
        {"images", 0, 0, G_OPTION_ARG_FILENAME, &images, "Where the pictures are", "FOLDER"},
        {"split", 0, 0, G_OPTION_ARG_FILENAME, &split, "The part of the set, if not val", "NAME"},
        {"skip-missing", 0, 0, G_OPTION_ARG_NONE, &skip_missing,
         "Leave out labelled pictures that are not there", NULL},
        {"classes", 0, 0, G_OPTION_ARG_FILENAME, &classes, "Score only these classes", "A,B"},
        {"match", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &matches,
         "Take a label of the model's for a class of the set's", "LABEL=CLASS"},
        {"step", 0, 0, G_OPTION_ARG_FILENAME, &step, "Score the objects after this step", "NAME"},
        {"min-score", 0, 0, G_OPTION_ARG_DOUBLE, &min_score,
         "Lower score thresholds to this; 0.01 by default", "SCORE"},
        {"keep-thresholds", 0, 0, G_OPTION_ARG_NONE, &keep_thresholds, "Do not lower them", NULL},
        {"sigmas", 0, 0, G_OPTION_ARG_FILENAME, &sigma_list,
         "For OKS, one for all keypoints or one for each", "S,S"},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &plot, "Draw precision against recall", "FILE.svg"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each variant", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = NULL;
    g_autoptr(GPtrArray) variants = parse_variants(command, arguments, options, 1, 1, &rest);
    if (!variants)
        return EXIT_WRONG;
    const struct task *task = find_task(task_name);
    g_autofree char *choices = describe_tasks("--task is one of");
    if (!task)
        return usage_error(command, choices);
    g_autoptr(GArray) sigmas = g_array_new(FALSE, FALSE, sizeof(double));
    if (sigma_list && (task->outlines != OUTLINE_KEYPOINTS || !read_sigmas(sigma_list, sigmas)))
        return usage_error(command, "--sigmas takes numbers above 0, with --task keypoints");
    if (plot && task->run != eval_average_precision)
        return usage_error(command, "that task has no precision against recall to plot");
    if (!(min_score > 0 && min_score <= 1))
        return usage_error(command, "--min-score must be above 0, and at most 1");
    if (plot && !g_regex_match_simple("\\.svg$", plot, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return usage_error(command, "the plot is SVG; end its name with .svg");

    g_auto(GStrv) names = g_strsplit(classes ? classes : "", ",", -1);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (char **name = names; *name; name++)
        g_ptr_array_add(chosen, g_strstrip(*name));
    const struct eval_request request = {
        .variants = variants,
        .dataset = {.images = images,
                    .split = split,
                    .skip_missing = skip_missing,
                    .outlines = task->outlines},
        .scoring = {keep_thresholds ? 0 : min_score,
                    step,
                    matches,
                    chosen,
                    {task->outlines, {(double *)sigmas->data, sigmas->len}}},
        .plot = plot,
        .json = json,
    };
    bool all_read = true;
    const fv_status status = task->run(&request, rest[0], &all_read);
    if (status != FV_OK)
        return process_fail(status);
    return all_read ? EXIT_DONE : EXIT_FAILED;
}

COMMAND(.rank = 70, .name = "eval", .arguments = "FILE DATASET",
        .summary = "Measure a pipeline's accuracy on a labelled data set", .run = eval_command);
