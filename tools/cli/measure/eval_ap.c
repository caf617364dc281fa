/* The tasks that are scored by average precision. */
#include "measure/eval_task.h"
#include "measure/json.h"

#include <string.h>

struct row {
    enum figure figure;
    const char *key, *title;
};

/* In the order of pycocotools, up to one with no key. */
static const struct row *rows_of(enum outline_kind kind)
{
    static const struct row of_boxes[] = {{AP, "ap", "AP"},
                                          {AP50, "ap50", "AP50"},
                                          {AP75, "ap75", "AP75"},
                                          {AP_SMALL, "ap_small", "AP small"},
                                          {AP_MEDIUM, "ap_medium", "AP medium"},
                                          {AP_LARGE, "ap_large", "AP large"},
                                          {AR1, "ar1", "AR1"},
                                          {AR10, "ar10", "AR10"},
                                          {AR, "ar100", "AR100"},
                                          {AR_SMALL, "ar_small", "AR small"},
                                          {AR_MEDIUM, "ar_medium", "AR medium"},
                                          {AR_LARGE, "ar_large", "AR large"},
                                          {0}};
    static const struct row of_keypoints[] = {{AP, "ap", "AP"},
                                              {AP50, "ap50", "AP50"},
                                              {AP75, "ap75", "AP75"},
                                              {AP_MEDIUM, "ap_medium", "AP medium"},
                                              {AP_LARGE, "ap_large", "AP large"},
                                              {AR, "ar", "AR"},
                                              {AR50, "ar50", "AR50"},
                                              {AR75, "ar75", "AR75"},
                                              {AR_MEDIUM, "ar_medium", "AR medium"},
                                              {AR_LARGE, "ar_large", "AR large"},
                                              {0}};
    static const struct row of_corners[] = {
        {AP, "ap", "AP"}, {AP50, "ap50", "AP50"}, {AP75, "ap75", "AP75"}, {AR, "ar", "AR"}, {0}};
    return kind == OUTLINE_KEYPOINTS ? of_keypoints
           : kind == OUTLINE_CORNERS ? of_corners
                                     : of_boxes;
}

static json_t *add_score(json_t *map, const struct row *rows, const struct score *score)
{
    json_object_set_new(map, "boxes", json_integer(score->truths));
    json_object_set_new(map, "found", json_integer(score->found));
    for (const struct row *row = rows; row->key; row++)
        json_object_set_new(map, row->key, json_of_number(score->figures[row->figure]));
    return map;
}

static void print_json(const evaluation_t *evaluation, const dataset_t *dataset,
                       const struct row *rows)
{
    json_t *failed = json_array(), *classes = json_array();
    for (guint i = 0; i < evaluation->failed->len; i++)
        json_array_append_new(failed, json_of_text(evaluation->failed->pdata[i]));
    for (guint i = 0; i < dataset->classes->len; i++) {
        if (evaluation->scores[i].truths)
            json_array_append_new(classes,
                                  add_score(json_pack("{ss}", "name", dataset->classes->pdata[i]),
                                            rows, &evaluation->scores[i]));
    }
    g_autoptr(json_t) line =
        json_pack("{sssisosi}", "variant", evaluation->label, "pictures", dataset->paths->len,
                  "failed", failed, "skipped", evaluation->skipped);
    json_object_set_new(add_score(line, rows, evaluation->all), "classes", classes);
    json_print_line(line);
}

/* One figure of one class for each variant. */
static void print_row(const GPtrArray *evaluations, guint class_id, enum figure figure)
{
    g_autofree double *values = g_new(double, evaluations->len);
    for (guint i = 0; i < evaluations->len; i++)
        values[i] = ((const evaluation_t *)evaluations->pdata[i])->scores[class_id].figures[figure];
    eval_print_figures(values, evaluations->len);
}

static void print_classes(const GPtrArray *evaluations, const dataset_t *dataset,
                          const struct row *rows)
{
    const evaluation_t *first = evaluations->pdata[0];
    const bool several = evaluations->len > 1;
    while (rows->figure != AR)
        rows++;
    printf("\n%-*s %7s", EVAL_NAME_WIDTH, several ? "AP by class" : "class", "boxes");
    if (several)
        eval_print_heads(evaluations->len);
    else
        printf(" %7s %7s %7s %7s %7s\n", "found", "AP", "AP50", "AP75", rows->title);
    for (guint i = 0; i < dataset->classes->len; i++) {
        const struct score *score = &first->scores[i];
        if (score->truths == 0)
            continue;
        eval_print_name(dataset->classes->pdata[i]);
        printf(" %7u", score->truths);
        if (several)
            print_row(evaluations, i, AP);
        else
            printf(" %7u %7.2f %7.2f %7.2f %7.2f\n", score->found, score->figures[AP],
                   score->figures[AP50], score->figures[AP75], score->figures[AR]);
    }
}

/* The totals come last, where a long list of classes does not push them out of sight. */
static void print_tables(const struct eval_request *request, const GPtrArray *evaluations,
                         const dataset_t *dataset, const struct row *rows)
{
    const evaluation_t *first = evaluations->pdata[0];
    printf("%u pictures, %u boxes\n", dataset->paths->len, first->all->truths);
    print_classes(evaluations, dataset, rows);
    putchar('\n');
    eval_print_legend(request->variants);
    for (const struct row *row = rows; row->key; row++) {
        eval_print_name(row->title);
        print_row(evaluations, dataset->classes->len, row->figure);
    }
}

fv_status eval_average_precision(const struct eval_request *request, const char *path,
                                 bool *all_read)
{
    const struct row *rows = rows_of(request->scoring.metric.kind);
    if (request->plot)
        FV_TRY(claim_output_file(request->plot, PLOT_SIGNATURE));
    g_autoptr(dataset_t) dataset = NULL;
    FV_TRY(dataset_load(path, &request->dataset, &dataset));
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    FV_TRY(eval_check_variants(request, &(struct dry_run_options){.pictures = none}));
    g_autoptr(GPtrArray) evaluations =
        g_ptr_array_new_with_free_func((GDestroyNotify)evaluation_free);
    for (guint i = 0; i < request->variants->len; i++) {
        evaluation_t *evaluation;
        FV_TRY(evaluate(request->variants->pdata[i], dataset, &request->scoring, &evaluation));
        g_ptr_array_add(evaluations, evaluation);
        if (request->json)
            print_json(evaluation, dataset, rows);
    }
    if (!request->json)
        print_tables(request, evaluations, dataset, rows);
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
