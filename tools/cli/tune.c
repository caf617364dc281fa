#include "measure/benchmark.h"
#include "measure/evaluation.h"
#include "measure/tunables.h"

#include <math.h>
#include <string.h>

#define SIGNATURE "# From 'fovea tune'"

enum {
    LEAST_FRAMES = 8, /* fewer are all in flight at once, and show latency rather than throughput */
};

struct tuning {
    const struct variant *untuned;
    struct dry_run_options workload;
    double max_loss;
    dataset_t *dataset;      /* that accuracy is judged on, or else */
    detections_t *reference; /* what the untuned run found */
    GPtrArray *classes;
    double accuracy, tuned_accuracy; /* NaN if there is nothing to judge by */
    GPtrArray *chosen;               /* settings */
};

static fv_status find_all(const struct tuning *tuning, const struct variant *variant,
                          detections_t **detections)
{
    struct dry_run_options workload = tuning->workload;
    workload.every_stream = false;
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(variant, &workload, &run));
    return detections_collect(run, NULL, "accuracy", detections);
}

static fv_status measure_accuracy(const struct tuning *tuning, const struct variant *variant,
                                  double *accuracy)
{
    if (tuning->dataset) {
        const struct evaluation_options options = {.min_score = EVALUATION_MIN_SCORE,
                                                   .classes = tuning->classes};
        g_autoptr(evaluation_t) evaluation = NULL;
        FV_TRY(evaluate(variant, tuning->dataset, &options, &evaluation));
        *accuracy = evaluation->all->figures[AP];
        return FV_OK;
    }
    g_autoptr(detections_t) detections = NULL;
    FV_TRY(find_all(tuning, variant, &detections));
    *accuracy = agreement(tuning->reference, detections);
    return FV_OK;
}

/* The untuned variant with what has been chosen so far, and then `further`. */
static struct variant *tuned_variant(const struct tuning *tuning, char *const *further)
{
    struct variant *variant = variant_derive(tuning->untuned);
    for (guint i = 0; i < tuning->chosen->len; i++)
        g_ptr_array_add(variant->settings, g_strdup(tuning->chosen->pdata[i]));
    for (; further && *further; further++)
        variant_set(variant, *further);
    return variant;
}

static void choose(GPtrArray *chosen, char *const *settings)
{
    for (; *settings; settings++) {
        const size_t name_length = strcspn(*settings, "=") + 1;
        for (guint i = chosen->len; i-- > 0;) {
            if (strncmp(chosen->pdata[i], *settings, name_length) == 0)
                g_ptr_array_remove_index(chosen, i);
        }
        g_ptr_array_add(chosen, g_strdup(*settings));
    }
}

/* Chooses the tunable if it is faster and keeps the accuracy, and says how it did. */
static fv_status try_tunable(struct tuning *tuning, const struct tunable *tunable,
                             const struct variant *candidate, GString *outcome)
{
    if (tunable->lossy && isnan(tuning->accuracy)) {
        g_string_append(outcome, "not tried, since there is nothing to judge its accuracy by");
        return FV_OK;
    }
    g_autoptr(variant_t) baseline = tuned_variant(tuning, NULL);
    struct benchmark result;
    FV_TRY(benchmark_run(baseline, candidate, &tuning->workload, &result));
    g_string_append_printf(outcome, "%7.1f against %.1f a second: ", result.rates[1],
                           result.rates[0]);
    if (!result.faster) {
        g_string_append(outcome, "no sure gain");
        return FV_OK;
    }
    double accuracy;
    FV_TRY(measure_accuracy(tuning, candidate, &accuracy));
    if (tuning->accuracy - accuracy > tuning->max_loss) {
        g_string_append_printf(outcome, "faster, but loses %.2f points",
                               tuning->accuracy - accuracy);
        return FV_OK;
    }
    g_string_append(outcome, "faster, and kept");
    tuning->tuned_accuracy = accuracy;
    choose(tuning->chosen, tunable->settings);
    return FV_OK;
}

/* Finds how many frames fill the time of a run, and the tunables that there are. */
static fv_status survey(struct tuning *tuning, char *const *own, GPtrArray **tunables)
{
    struct dry_run_options first_frame = tuning->workload;
    first_frame.most_frames = 1;
    struct timed_run timed;
    g_autoptr(dry_run_t) warm = NULL;
    FV_TRY(time_run(tuning->untuned, &first_frame, &timed, &warm));
    *tunables = tunables_for(warm, own);
    for (; own && *own; own++) {
        g_autoptr(variant_t) variant = tuned_variant(tuning, (char *[]){*own, NULL});
        g_autoptr(dry_run_t) run = NULL;
        FV_TRY(dry_run_new(variant, &first_frame, &run));
    }

    FV_TRY(time_run(tuning->untuned, &tuning->workload, &timed, NULL));
    const bool ran_out = timed.seconds < tuning->workload.most_seconds;
    if (timed.failed >= timed.frames || (ran_out && timed.most_frames < LEAST_FRAMES))
        return fv_fail(FV_FAILED, "the input gives too few frames to time; give at least %d",
                       LEAST_FRAMES);
    tuning->workload.most_frames = MAX(timed.most_frames, LEAST_FRAMES);
    tuning->workload.most_seconds = 0;
    if (!tuning->dataset)
        FV_TRY(find_all(tuning, tuning->untuned, &tuning->reference));
    FV_TRY(measure_accuracy(tuning, tuning->untuned, &tuning->accuracy));
    console_say("timing runs of %" G_GINT64_FORMAT " frames; accuracy is %s",
                tuning->workload.most_frames,
                tuning->dataset           ? "mAP on the dataset"
                : isnan(tuning->accuracy) ? "unknown, since nothing was found in them"
                                          : "agreement with the untuned run");
    return FV_OK;
}

static fv_status search(struct tuning *tuning, const GPtrArray *tunables)
{
    for (guint i = 0; i < tunables->len; i++) {
        const struct tunable *tunable = tunables->pdata[i];
        g_autoptr(variant_t) candidate = tuned_variant(tuning, tunable->settings);
        g_autoptr(GString) outcome = g_string_new(NULL);
        const fv_status status = try_tunable(tuning, tunable, candidate, outcome);
        if (process_interrupted())
            return fv_fail(FV_FAILED, "interrupted, so no settings were written");
        console_say(
            "  %-34s %s%s%s", variant_label(candidate), outcome->str,
            status == FV_OK ? "" : "does not work: ", status == FV_OK ? "" : fv_error_message());
    }
    return FV_OK;
}

/* The winner of many benchmarks may owe it to luck, so it has to win a fresh one. */
static fv_status conclude(struct tuning *tuning, GString *summary)
{
    g_autoptr(variant_t) tuned = tuned_variant(tuning, NULL);
    struct benchmark result = {0};
    if (tuning->chosen->len)
        FV_TRY(benchmark_run(tuning->untuned, tuned, &tuning->workload, &result));
    if (!result.faster) {
        g_string_append(summary, tuning->chosen->len
                                     ? "the gain did not hold up when measured again"
                                     : "nothing that keeps the accuracy is surely faster");
        g_ptr_array_set_size(tuning->chosen, 0);
        return FV_OK;
    }
    g_string_append_printf(summary, "%.2f times as fast (%.1f against %.1f frames a second)",
                           result.ratio, result.rates[1], result.rates[0]);
    if (!isnan(tuning->accuracy))
        g_string_append_printf(summary, "; %s %.2f against %.2f",
                               tuning->dataset ? "mAP" : "agreement", tuning->tuned_accuracy,
                               tuning->accuracy);
    return FV_OK;
}

static fv_status tune(struct tuning *tuning, const char *dataset, char *const *own,
                      const char *output)
{
    FV_TRY(claim_output_file(output, SIGNATURE));
    if (dataset)
        FV_TRY(dataset_load(dataset, &(struct dataset_options){0}, &tuning->dataset));
    if (dataset && !tuning->workload.input)
        tuning->workload.pictures = tuning->dataset->paths;
    g_autoptr(GPtrArray) tunables = NULL;
    FV_TRY(survey(tuning, own, &tunables));
    FV_TRY(search(tuning, tunables));
    g_autoptr(GString) summary = g_string_new(NULL);
    FV_TRY(conclude(tuning, summary));

    g_autoptr(GString) file = g_string_new(NULL);
    g_string_printf(file, SIGNATURE " on %d cores: %s\n", fv_thread_count(), summary->str);
    for (guint i = 0; i < tuning->chosen->len; i++)
        g_string_append_printf(file, "%s\n", (char *)tuning->chosen->pdata[i]);
    FV_TRY(write_whole_file(output, file->str, file->len));
    g_autofree char *quoted = g_shell_quote(output);
    console_say("%s", summary->str);
    console_say("%s %s",
                tuning->chosen->len ? "to use the settings, add to your command: --settings"
                                    : "so there are no settings in",
                quoted);
    return FV_OK;
}

static char *default_output(const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    if (g_str_has_suffix(name, ".pipeline"))
        *strrchr(name, '.') = '\0';
    return g_strconcat(name, ".settings", NULL);
}

static int tune_command(const struct command *command, char **arguments)
{
    struct tuning tuning = {.workload = {.every_stream = true, .most_seconds = 2}, .max_loss = 0.5};
    g_autofree char *dataset = NULL, *output = NULL;
    g_auto(GStrv) own = NULL;
    const GOptionEntry options[] = {
        {"dataset", 0, 0, G_OPTION_ARG_FILENAME, &dataset,
         "Judge accuracy on these labelled pictures, as 'eval' does", "DATASET"},
        {"max-loss", 0, 0, G_OPTION_ARG_DOUBLE, &tuning.max_loss,
         "Allow this loss of mAP; 0.5 by default", "POINTS"},
        {"try", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &own, "Try this setting too", "NAME=VALUE"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &tuning.workload.most_seconds,
         "Make each timed run about this long; 2 by default", "SECONDS"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the settings there, and not to NAME.settings", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = NULL;
    g_autoptr(GPtrArray) variants = parse_variants(command, arguments, options, 0, 1, &rest);
    if (!variants)
        return EXIT_WRONG;
    if (variants->len > 1)
        return usage_error(command, "it makes variants by itself; add one with --try");
    if (!(tuning.max_loss >= 0 && tuning.workload.most_seconds > 0))
        return usage_error(command, "--max-loss must be 0 or more, and --seconds more than 0");

    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(g_free);
    tuning.untuned = variants->pdata[0];
    tuning.workload.input = rest[0];
    tuning.classes = classes;
    tuning.chosen = chosen;
    if (!output)
        output = default_output(tuning.untuned->file);
    const fv_status status = tune(&tuning, dataset, own, output);
    g_clear_pointer(&tuning.dataset, dataset_free);
    g_clear_pointer(&tuning.reference, detections_free);
    return status == FV_OK ? EXIT_DONE : process_fail(status);
}

COMMAND(.rank = 73, .name = "tune", .arguments = "FILE [INPUT]",
        .summary = "Find the fastest settings that keep the accuracy", .run = tune_command);
