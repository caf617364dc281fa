/* `fovea eval --task tracks`. */
#include "measure/eval_task.h"
#include "measure/mot_sequences.h"
#include "measure/naming.h"
#include "measure/track_score.h"

#include <string.h>

static const struct {
    const char *key, *title;
} figures[TRACK_FIGURE_COUNT] = {
    {"hota", "HOTA"}, {"deta", "DetA"}, {"assa", "AssA"}, {"loca", "LocA"},
    {"mota", "MOTA"}, {"motp", "MOTP"}, {"idf1", "IDF1"},
};

struct collector {
    const char *step;
    const GPtrArray *labels; /* that count; empty for all */
    GArray *found, *people;  /* of `struct track_box`; the latter are among the former */
    int64_t frames, failed;
    GMutex lock;
};

static bool is_wanted(const GPtrArray *labels, const char *label)
{
    for (guint i = 0; i < labels->len; i++) {
        if (names_agree(labels->pdata[i], label))
            return true;
    }
    return labels->len == 0;
}

/* As in a line of results. */
static double rounded(double value)
{
    return round(value * 10) / 10;
}

static void on_step(const fv_step_report *report, void *user)
{
    struct collector *collector = user;
    if (collector->step ? strcmp(collector->step, report->step) != 0 : !report->last)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collector->lock);
    const fv_frame *frame = fv_packet_frame(report->packet);
    collector->frames = MAX(collector->frames, frame->index + 1);
    collector->failed += frame->error != NULL;
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(report->packet, i)); i++) {
        const fv_box box = object->box;
        const struct track_box found = {.frame = frame->index + 1,
                                        .id = object->track,
                                        .x0 = rounded(box.x0),
                                        .y0 = rounded(box.y0),
                                        .x1 = rounded(box.x1),
                                        .y1 = rounded(box.y1)};
        if (!object->track || !isfinite(box.x0 + box.y0 + box.x1 + box.y1) ||
            !is_wanted(collector->labels, object->label))
            continue;
        g_array_append_val(collector->found, found);
        if (names_agree(object->label, "person") || names_agree(object->label, "pedestrian"))
            g_array_append_val(collector->people, found);
    }
}

/* Each branch that ends with a track has reported it. */
static void leave_out_repeats(GArray *found)
{
    g_array_sort(found, track_box_compare);
    guint kept = MIN(found->len, 1);
    struct track_box *all = (struct track_box *)found->data;
    for (guint i = 1; i < found->len; i++) {
        if (track_box_compare(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    }
    g_array_set_size(found, kept);
}

static fv_status require_tracker(const dry_run_t *run)
{
    const GPtrArray *steps = dry_run_steps(run);
    for (guint i = 0; i < steps->len; i++) {
        if (((const struct step *)steps->pdata[i])->plugin->makes & FV_TRACKS)
            return FV_OK;
    }
    return fv_fail(FV_INVALID, "no step makes tracks, so there is nothing to score; add 'track'");
}

static fv_status score_sequence(const struct variant *variant,
                                const struct evaluation_options *options,
                                const struct mot_sequence *sequence, struct track_counts *counts,
                                bool *all_read)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct track_box));
    g_autoptr(GArray) people = g_array_new(FALSE, FALSE, sizeof(struct track_box));
    struct collector collector = {
        .step = options->step, .labels = options->classes, .found = found, .people = people};
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(
        variant, &(struct dry_run_options){.input = sequence->input, .fps = sequence->fps}, &run));
    FV_TRY(require_tracker(run));
    FV_TRY(dry_run_require_step(run, options->step));
    FV_TRY(dry_run_run(run, sequence->name, on_step, &collector));
    g_autoptr(GArray) truths = g_array_copy(sequence->truths);
    const int64_t labelled = g_array_index(truths, struct track_box, truths->len - 1).frame;
    if (collector.failed || collector.frames < labelled) {
        console_say("warning: %s: of %" G_GINT64_FORMAT " labelled frames, %" G_GINT64_FORMAT
                    " failed or never came; their boxes count as missed, which lowers the score",
                    sequence->name, labelled,
                    collector.failed + MAX(labelled - collector.frames, 0));
        *all_read = false;
    }
    if (found->len == 0 && options->classes->len)
        fv_log(FV_LOG_WARNING, "%s: nothing with a label of --classes was tracked", sequence->name);
    const bool only_people = !options->classes->len && people->len && people->len < found->len;
    if (only_people)
        fv_log_once(FV_LOG_INFO,
                    "scoring only people, as MOTChallenge does; --classes chooses other labels");
    leave_out_repeats(only_people ? people : found);
    track_counts_add(counts, truths, only_people ? people : found);
    return FV_OK;
}

static json_t *add_figures(json_t *map, const struct track_counts *counts)
{
    json_object_update_new(map, json_pack("{sI sI sI}", "boxes", (json_int_t)counts->truths,
                                          "found", (json_int_t)counts->found, "switches",
                                          (json_int_t)counts->switches));
    for (int i = 0; i < TRACK_FIGURE_COUNT; i++)
        json_object_set_new(map, figures[i].key, json_of_number(track_figure(counts, i)));
    return map;
}

/* In these, a variant's `counts` are those of each sequence, and then their sum. */
static void print_json(const struct variant *variant, const GPtrArray *sequences,
                       const struct track_counts *counts)
{
    json_t *each = json_array();
    for (guint i = 0; i < sequences->len; i++) {
        const struct mot_sequence *sequence = sequences->pdata[i];
        json_array_append_new(
            each, add_figures(json_pack("{so}", "name", json_of_text(sequence->name)), &counts[i]));
    }
    g_autoptr(json_t) line = json_pack("{so}", "variant", json_of_text(variant_label(variant)));
    json_object_set_new(add_figures(line, &counts[sequences->len]), "sequences", each);
    json_print_line(line);
}

/* One figure of one sequence for each variant; past the figures, the count of switches. */
static void print_row(const GPtrArray *results, guint sequence, int figure)
{
    g_autofree double *values = g_new(double, results->len);
    for (guint i = 0; i < results->len; i++) {
        const struct track_counts *counts = (struct track_counts *)results->pdata[i] + sequence;
        values[i] = figure < TRACK_FIGURE_COUNT ? track_figure(counts, figure) : counts->switches;
        if (figure == TRACK_FIGURE_COUNT)
            printf(" %7.0f", values[i]);
        if (figure == TRACK_FIGURE_COUNT && i)
            printf(" %+7.0f", values[i] - values[0]);
    }
    if (figure < TRACK_FIGURE_COUNT)
        eval_print_figures(values, results->len);
    else
        putchar('\n');
}

static void print_tables(const GPtrArray *variants, const GPtrArray *sequences,
                         const GPtrArray *results)
{
    const struct track_counts *first = results->pdata[0];
    const bool several = results->len > 1;
    printf("%-*s %7s", EVAL_NAME_WIDTH, several ? "HOTA by sequence" : "sequence", "boxes");
    if (several)
        eval_print_heads(results->len);
    else
        printf(" %7s %7s %7s %7s %7s\n", "found", "HOTA", "MOTA", "IDF1", "IDSW");
    for (guint i = 0; i < sequences->len; i++) {
        eval_print_name(((const struct mot_sequence *)sequences->pdata[i])->name);
        printf(" %7.0f", first[i].truths);
        if (several)
            print_row(results, i, HOTA);
        else
            printf(" %7.0f %7.2f %7.2f %7.2f %7.0f\n", first[i].found,
                   track_figure(&first[i], HOTA), track_figure(&first[i], MOTA),
                   track_figure(&first[i], IDF1), first[i].switches);
    }
    putchar('\n');
    eval_print_legend(variants);
    for (int i = 0; i <= TRACK_FIGURE_COUNT; i++) {
        eval_print_name(i < TRACK_FIGURE_COUNT ? figures[i].title : "IDSW");
        print_row(results, sequences->len, i);
    }
}

fv_status eval_tracks(const struct eval_request *request, const char *path, bool *all_read)
{
    if (request->scoring.matches)
        return fv_fail(FV_INVALID,
                       "true tracks have no names to --match; --classes takes the labels to score");
    g_autoptr(GPtrArray) sequences = NULL;
    FV_TRY(mot_load(path, &request->dataset, &sequences));
    const struct mot_sequence *first = sequences->pdata[0];
    FV_TRY(eval_check_variants(request, &(struct dry_run_options){.input = first->input}));
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < request->variants->len; i++) {
        struct track_counts *counts = g_new0(struct track_counts, sequences->len + 1);
        g_ptr_array_add(results, counts);
        for (guint j = 0; j < sequences->len; j++) {
            FV_TRY(score_sequence(request->variants->pdata[i], &request->scoring,
                                  sequences->pdata[j], &counts[j], all_read));
            track_counts_sum(&counts[sequences->len], &counts[j]);
        }
        if (request->json)
            print_json(request->variants->pdata[i], sequences, counts);
    }
    if (!request->json)
        print_tables(request->variants, sequences, results);
    return FV_OK;
}
