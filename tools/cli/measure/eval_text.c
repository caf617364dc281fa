#include "measure/eval_task.h"
#include "measure/json.h"
#include "measure/text_dataset.h"
#include "measure/text_score.h"

#include <string.h>

#define ATTRIBUTE "text"

enum {
    MOST_WARNINGS = 5,
};

struct text_set {
    GPtrArray *paths, *truths;
    bool of_crops;
};

struct outcome {
    struct text_score score;
    bool reads; /* and does not only detect */
    GPtrArray *failed;
};

static GPtrArray *word_lists_new(guint count)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(lists, words_new());
    return lists;
}

static bool is_reading(const struct detection *detection)
{
    return g_strcmp0(detection->attribute, ATTRIBUTE) == 0;
}

static struct word word_at(const struct annotation *annotation)
{
    struct word word = {0};
    if (annotation->outline)
        memcpy(word.corners, annotation->outline->points->data, sizeof word.corners);
    else
        word_place_in_box(&word, annotation->x, annotation->y, annotation->width,
                          annotation->height);
    return word;
}

/* An object's attributes follow it in the list. */
static const char *reading_of(const GArray *list, guint object)
{
    for (guint i = object + 1; i < list->len; i++) {
        const struct detection *next = &g_array_index(list, struct detection, i);
        if (!next->described || next->of_frame)
            break;
        if (is_reading(next))
            return next->label;
    }
    return NULL;
}

/* Those of the chosen classes; else those that have been read, or all if nothing reads. */
static GPtrArray *words_reported(const struct text_set *set, const GArray *list,
                                 const GPtrArray *classes, bool reads)
{
    const fv_texts chosen = {(const char *const *)classes->pdata, classes->len};
    GPtrArray *reported = word_lists_new(set->paths->len);
    for (guint i = 0; i < list->len; i++) {
        const struct detection *found = &g_array_index(list, struct detection, i);
        const char *text = found->described ? found->label : reading_of(list, i);
        const bool wanted = set->of_crops ? found->of_frame && is_reading(found)
                                          : !found->described && (text || !reads || chosen.count) &&
                                                fv_labels_include(chosen, found->label);
        if (!wanted || found->annotation.picture >= reported->len)
            continue;
        struct word word = word_at(&found->annotation);
        word.whole = set->of_crops;
        word.text = text ? g_strstrip(g_strdup(text)) : NULL;
        g_array_append_val(reported->pdata[found->annotation.picture], word);
    }
    return reported;
}

static void find_failures(const struct text_set *set, detections_t *detections, GPtrArray *failed)
{
    g_array_set_size(detections->frames, set->paths->len);
    for (guint i = 0; i < set->paths->len; i++) {
        const struct frame_outcome *frame =
            &g_array_index(detections->frames, struct frame_outcome, i);
        if (frame->ids && !frame->error)
            continue;
        g_ptr_array_add(failed, set->paths->pdata[i]);
        if (failed->len <= MOST_WARNINGS)
            fv_log(FV_LOG_WARNING, "%s counts as missed: %s", (char *)set->paths->pdata[i],
                   frame->error ? frame->error : "the stream ended before it");
    }
}

/* Thresholds stay as they are, since these figures are not over all of them as mAP is. */
static fv_status score_variant(const struct eval_request *request, const struct variant *variant,
                               const struct text_set *set, struct outcome *outcome)
{
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(variant, &(struct dry_run_options){.pictures = set->paths}, &run));
    g_autoptr(detections_t) detections = NULL;
    FV_TRY(detections_collect_outlines(run, request->scoring.step, variant_label(variant),
                                       OUTLINE_CORNERS, &detections));
    find_failures(set, detections, outcome->failed);
    if (outcome->failed->len == set->paths->len)
        return fv_fail(FV_FAILED, "every picture failed, so there is no score");
    const GArray *list = detections->list;
    for (guint i = 0; i < list->len; i++) {
        const struct detection *found = &g_array_index(list, struct detection, i);
        outcome->reads |= is_reading(found) && found->of_frame == set->of_crops;
    }
    if (set->of_crops && !outcome->reads)
        return fv_fail(FV_FAILED, "the pictures are crops, and none got a '" ATTRIBUTE
                                  "'; run 'infer' on all of each, and then 'read_text'");
    g_autoptr(GPtrArray) reported =
        words_reported(set, list, request->scoring.classes, outcome->reads);
    for (guint i = 0; i < set->paths->len; i++)
        text_score_add(&outcome->score, set->truths->pdata[i], reported->pdata[i]);
    return outcome->score.labelled ? FV_OK
                                   : fv_fail(FV_INVALID, "the dataset has no readable text");
}

enum text_figure {
    LABELLED,
    REPORTED,
    FOUND,
    READ,
    EXACT,
    FOUND_PRECISION,
    FOUND_RECALL,
    FOUND_F1,
    READ_PRECISION,
    READ_RECALL,
    READ_F1,
    CHARACTER_ERRORS,
    TEXT_FIGURES,
};

static const struct {
    const char *key, *title;
} names[] = {
    [LABELLED] = {"labelled", "labelled"},
    [REPORTED] = {"reported", "reported"},
    [FOUND] = {"found", "found"},
    [READ] = {"read", "found and read"},
    [EXACT] = {"exact", "to the letter"},
    [FOUND_PRECISION] = {"detection_precision", "detection precision"},
    [FOUND_RECALL] = {"detection_recall", "detection recall"},
    [FOUND_F1] = {"detection_f1", "detection F1"},
    [READ_PRECISION] = {"precision", "end-to-end precision"},
    [READ_RECALL] = {"recall", "end-to-end recall"},
    [READ_F1] = {"f1", "end-to-end F1"},
    [CHARACTER_ERRORS] = {"cer", "character errors"},
};

static double figure_of(const struct outcome *outcome, enum text_figure figure)
{
    const struct text_score *score = &outcome->score;
    const double labelled = score->labelled, reported = score->reported, found = score->found;
    const double read = outcome->reads ? (double)score->read : NAN;
    const double figures[] = {
        [LABELLED] = labelled,
        [REPORTED] = reported,
        [FOUND] = found,
        [READ] = read,
        [EXACT] = outcome->reads ? (double)score->exact : NAN,
        [FOUND_PRECISION] = reported ? 100 * found / reported : NAN,
        [FOUND_RECALL] = 100 * found / labelled,
        [FOUND_F1] = 200 * found / (labelled + reported),
        [READ_PRECISION] = reported ? 100 * read / reported : NAN,
        [READ_RECALL] = 100 * read / labelled,
        [READ_F1] = 200 * read / (labelled + reported),
        [CHARACTER_ERRORS] = outcome->reads && score->characters
                                 ? 100 * (double)score->edits / (double)score->characters
                                 : NAN,
    };
    return figures[figure];
}

static void print_json(const struct variant *variant, const struct text_set *set,
                       const struct outcome *outcome)
{
    json_t *failed = json_array();
    for (guint i = 0; i < outcome->failed->len; i++)
        json_array_append_new(failed, json_of_text(outcome->failed->pdata[i]));
    g_autoptr(json_t) line = json_pack("{sosiso}", "variant", json_of_text(variant_label(variant)),
                                       "pictures", set->paths->len, "failed", failed);
    for (enum text_figure figure = 0; figure < TEXT_FIGURES; figure++) {
        const double value = figure_of(outcome, figure);
        json_object_set_new(line, names[figure].key,
                            figure <= EXACT && !isnan(value) ? json_integer((json_int_t)value)
                                                             : json_of_number(value));
    }
    json_print_line(line);
}

static void print_counts(const double *counts, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (isnan(counts[i]))
            eval_print_figure(NAN);
        else
            printf(" %7.0f", counts[i]);
        if (i && isnan(counts[i] - counts[0]))
            eval_print_figure(NAN);
        else if (i)
            printf(" %+7.0f", counts[i] - counts[0]);
    }
    putchar('\n');
}

static void print_table(const GPtrArray *variants, const GArray *outcomes)
{
    eval_print_legend(variants);
    g_autofree double *row = g_new(double, outcomes->len);
    for (enum text_figure figure = 0; figure < TEXT_FIGURES; figure++) {
        for (guint i = 0; i < outcomes->len; i++)
            row[i] = figure_of(&g_array_index(outcomes, struct outcome, i), figure);
        eval_print_name(names[figure].title);
        (figure <= EXACT ? print_counts : eval_print_figures)(row, outcomes->len);
    }
}

static void clear_outcome(void *outcome)
{
    g_ptr_array_unref(((struct outcome *)outcome)->failed);
}

static fv_status find_kind(struct text_set *set, const char *path)
{
    bool has[2] = {false, false};
    for (guint i = 0; i < set->truths->len; i++) {
        const GArray *words = set->truths->pdata[i];
        for (guint j = 0; j < words->len; j++)
            has[g_array_index(words, struct word, j).whole] = true;
    }
    set->of_crops = has[true];
    return has[true] && has[false]
               ? fv_fail(FV_INVALID, "some rows of %s give a place, and some only text", path)
               : FV_OK;
}

fv_status eval_text(const struct eval_request *request, const char *dataset_path, bool *all_read)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) truths = word_lists_new(0);
    FV_TRY(text_dataset_load(dataset_path, &request->dataset, paths, truths));
    struct text_set set = {paths, truths, false};
    FV_TRY(find_kind(&set, dataset_path));
    FV_TRY(eval_check_variants(request, &(struct dry_run_options){.pictures = paths}));
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    g_array_set_clear_func(outcomes, clear_outcome);
    for (guint i = 0; i < request->variants->len; i++) {
        g_array_append_vals(outcomes, &(struct outcome){.failed = g_ptr_array_new()}, 1);
        struct outcome *outcome = &g_array_index(outcomes, struct outcome, i);
        FV_TRY(score_variant(request, request->variants->pdata[i], &set, outcome));
        *all_read &= outcome->failed->len == 0;
        if (request->json)
            print_json(request->variants->pdata[i], &set, outcome);
    }
    if (!request->json)
        print_table(request->variants, outcomes);
    return FV_OK;
}
