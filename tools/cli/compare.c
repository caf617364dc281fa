#include "measure/comparison.h"
#include "measure/json.h"

#define DEFAULT_TOLERANCE 0.001

static const char *name_of(const struct pairing *pairing)
{
    return pairing->steps[!pairing->steps[0]]->name;
}

static bool is_paired(const struct pairing *pairing)
{
    return pairing->steps[0] && pairing->steps[1];
}

static bool has_faults(struct faults faults)
{
    return faults.not_numbers || faults.overflows;
}

/* Its index, or the count of them if none does. */
static guint first_that_differs(const GPtrArray *pairings)
{
    guint i = 0;
    while (i < pairings->len && !((const struct pairing *)pairings->pdata[i])->differing)
        i++;
    return i;
}

static bool agree(const comparison_t *comparison)
{
    bool sound = comparison->frames[0] == comparison->frames[1] && comparison->frames[0] > 0 &&
                 !comparison->failed[0] && !comparison->failed[1];
    for (guint i = 0; i < comparison->pairings->len; i++) {
        const struct pairing *pairing = comparison->pairings->pdata[i];
        sound &= !pairing->differing && !has_faults(pairing->faults[0]) &&
                 !has_faults(pairing->faults[1]);
    }
    return sound;
}

static json_t *both(int64_t first, int64_t second)
{
    return json_pack("[II]", (json_int_t)first, (json_int_t)second);
}

static json_t *describe_pairing(const struct pairing *pairing)
{
    static const char *const keys[GAP_COUNT] = {"pixels",    "class_map", "tensors",
                                                "unmatched", "boxes",     "scores"};
    const struct faults *faults = pairing->faults;
    json_t *map = json_pack("{sososo}", "step", json_of_text(name_of(pairing)), "nan",
                            both(faults[0].not_numbers, faults[1].not_numbers), "overflow",
                            both(faults[0].overflows, faults[1].overflows));
    if (!is_paired(pairing)) {
        json_object_set_new(map, "only_in", json_integer(pairing->steps[0] ? 1 : 2));
        return map;
    }
    json_object_set_new(map, "differing", json_integer(pairing->differing));
    if (pairing->differing)
        json_object_set_new(map, "first_frame", json_integer(pairing->first_frame));
    if (*pairing->difference.mismatch)
        json_object_set_new(map, "mismatch", json_of_text(pairing->difference.mismatch));
    for (int i = 0; i < GAP_COUNT; i++)
        json_object_set_new(map, keys[i], json_of_number(pairing->difference.gaps[i]));
    return map;
}

static void print_json(const comparison_t *comparison)
{
    const GPtrArray *pairings = comparison->pairings;
    json_t *steps = json_array();
    for (guint i = 0; i < pairings->len; i++)
        json_array_append_new(steps, describe_pairing(pairings->pdata[i]));
    const guint first = first_that_differs(pairings);
    g_autoptr(json_t) line = json_pack(
        "{sbsosososo}", "agree", agree(comparison), "first_difference",
        first < pairings->len ? json_of_text(name_of(pairings->pdata[first])) : json_null(),
        "frames", both(comparison->frames[0], comparison->frames[1]), "failed",
        both(comparison->failed[0], comparison->failed[1]), "steps", steps);
    json_print_line(line);
}

static void append_row(GString *text, const struct pairing *pairing)
{
    g_autofree char *how = difference_describe(&pairing->difference);
    g_string_append_printf(text, "%-16s ", name_of(pairing));
    if (!is_paired(pairing))
        g_string_append_printf(text, "only in %d\n", pairing->steps[0] ? 1 : 2);
    else if (pairing->differing)
        g_string_append_printf(text,
                               "differs in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT ": %s\n",
                               pairing->differing, pairing->frames, how);
    else
        g_string_append_printf(text, "%s%s\n", *how ? "close: " : "identical", how);
}

static void append_troubles(GString *text, const comparison_t *comparison, int side)
{
    for (guint i = 0; i < comparison->pairings->len; i++) {
        const struct pairing *pairing = comparison->pairings->pdata[i];
        const struct faults faults = pairing->faults[side];
        if (has_faults(faults))
            g_string_append_printf(text,
                                   "In %d, '%s' gave %" G_GINT64_FORMAT " NaN and %" G_GINT64_FORMAT
                                   " overflowed values.\n",
                                   side + 1, pairing->steps[side]->name, faults.not_numbers,
                                   faults.overflows);
    }
    if (comparison->failed[side])
        g_string_append_printf(text, "In %d, %" G_GINT64_FORMAT " of the frames failed.\n",
                               side + 1, comparison->failed[side]);
    if (comparison->frames[side] < comparison->frames[!side])
        g_string_append_printf(
            text,
            "%d ended after %" G_GINT64_FORMAT " frames, and %d after %" G_GINT64_FORMAT ".\n",
            side + 1, comparison->frames[side], !side + 1, comparison->frames[!side]);
}

static void append_verdict(GString *text, const comparison_t *comparison)
{
    const GPtrArray *pairings = comparison->pairings;
    const guint first = first_that_differs(pairings);
    if (first == pairings->len) {
        const int64_t frames = MIN(comparison->frames[0], comparison->frames[1]);
        g_string_append_printf(text, "No step differs in %" G_GINT64_FORMAT " frame%s.\n", frames,
                               frames == 1 ? "" : "s");
        return;
    }
    const struct pairing *pairing = pairings->pdata[first];
    g_string_append_printf(
        text, "The first step that differs is '%s', from frame %" G_GINT64_FORMAT "%s%s.\n",
        name_of(pairing), pairing->first_frame, pairing->first_source ? " of " : "",
        pairing->first_source ? pairing->first_source : "");
    bool explained = false;
    for (guint i = first; i-- > 0 && !is_paired(pairings->pdata[i]); explained = true) {
        const struct pairing *lone = pairings->pdata[i];
        g_string_append_printf(text, "It comes after '%s', which only %d has.\n", name_of(lone),
                               lone->steps[0] ? 1 : 2);
    }
    if (!explained && step_runs_model(pairing->steps[0]))
        g_string_append(text, "It is given the same frames, so look at the model, its card's "
                              "'input' and its precision.\n");
}

static void print_report(const comparison_t *comparison, const GPtrArray *variants)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "1: %s\n2: %s\n\n", variant_label(variants->pdata[0]),
                    variant_label(variants->pdata[1]));
    for (guint i = 0; i < comparison->pairings->len; i++)
        append_row(text, comparison->pairings->pdata[i]);
    g_string_append_c(text, '\n');
    append_verdict(text, comparison);
    append_troubles(text, comparison, 0);
    append_troubles(text, comparison, 1);
    fputs(console_disarm(text->str), stdout);
}

static int compare_command(const struct command *command, char **arguments)
{
    struct comparison_options how = {.tolerance = DEFAULT_TOLERANCE, .dump = DUMP_DEFAULTS};
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"frames", 0, 0, G_OPTION_ARG_INT64, &how.most_frames, "Stop after so many", "COUNT"},
        {"tolerance", 0, 0, G_OPTION_ARG_DOUBLE, &how.tolerance,
         "Let differences up to this share pass; 0.001 by default", "SHARE"},
        DUMP_OPTION_ENTRIES(how.dump),
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = NULL;
    g_autoptr(GPtrArray) variants = parse_variants(command, arguments, options, 0, 1, &rest);
    g_autofree char *folder G_GNUC_UNUSED = how.dump.folder;
    if (!variants)
        return EXIT_WRONG;
    if (variants->len != 2)
        return usage_error(command, "give the other side once, as '--versus FILE', '--versus "
                                    "NAME=VALUE' or '--versus --device cuda'");
    if (!(how.tolerance >= 0) || how.most_frames < 0)
        return usage_error(command, "--tolerance and --frames must be 0 or more");

    how.input = rest[0];
    g_autoptr(comparison_t) comparison = NULL;
    const fv_status status =
        compare_variants(variants->pdata[0], variants->pdata[1], &how, &comparison);
    if (status != FV_OK)
        return process_fail(status);
    if (json)
        print_json(comparison);
    else
        print_report(comparison, variants);
    return agree(comparison) ? EXIT_DONE : EXIT_FAILED;
}

COMMAND(.rank = 71, .name = "compare", .arguments = "FILE [INPUT] --versus",
        .summary = "Name the first step at which two files, settings or devices differ",
        .run = compare_command);
