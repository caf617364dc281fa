#include "measure/evaluation.h"

#include "measure/naming.h"

#include <string.h>

enum {
    MOST_WARNINGS = 20,
};

/* A pipeline whose every detector keeps only some labels is judged on those. */
static void choose_classes(const struct naming *naming, const GPtrArray *steps, GPtrArray *chosen)
{
    const GPtrArray *names = naming->dataset->classes;
    bool narrowed = !naming->dataset->numbered;
    for (guint i = 0; i < steps->len && narrowed; i++) {
        const struct step *step = steps->pdata[i];
        if (!(step->plugin->makes & FV_OBJECTS) || (step->plugin->needs & FV_OBJECTS))
            continue;
        const char *kept = step_setting(step, "labels");
        g_auto(GStrv) labels = g_strsplit_set(kept ? kept : "", "[,]", -1);
        narrowed = kept && !strchr(kept, '*');
        for (char **label = labels; *label; label++) {
            const int index = class_named(naming, g_strstrip(*label));
            if (index >= 0 && !g_ptr_array_find(chosen, names->pdata[index], NULL))
                g_ptr_array_add(chosen, names->pdata[index]);
        }
    }
    if (narrowed && chosen->len && chosen->len < names->len) {
        g_autofree char *list = list_names(chosen);
        fv_log(FV_LOG_INFO, "scoring only what the pipeline keeps: %s; --classes chooses others",
               list);
        return;
    }
    g_ptr_array_set_size(chosen, 0);
    g_ptr_array_extend(chosen, (GPtrArray *)names, NULL, NULL);
}

/* Tells of classes that can only score zero, since no label stands for them. */
static fv_status check_names(const struct naming *naming, const detections_t *detections,
                             const struct score *scores)
{
    const GPtrArray *names = naming->dataset->classes;
    g_autofree bool *known = g_new0(bool, names->len + 1);
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    for (guint i = 0; i < detections->labels->len; i++) {
        const int index = class_named(naming, detections->labels->pdata[i]);
        if (index >= 0)
            known[index] = true;
        else
            g_ptr_array_add(spare, detections->labels->pdata[i]);
    }
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    bool any = false;
    for (guint i = 0; i < names->len; i++) {
        any |= known[i] && scores[i].truths;
        if (!known[i] && scores[i].truths)
            g_ptr_array_add(unknown, names->pdata[i]);
    }
    g_autofree char *classes = list_names(unknown);
    g_autofree char *labels = list_names(spare);
    if (!any)
        return fv_fail(FV_FAILED,
                       "the dataset's classes (%s) match none of the pipeline's labels (%s); pair "
                       "them with --match LABEL=CLASS",
                       classes, labels);
    if (unknown->len)
        fv_log_once(FV_LOG_WARNING,
                    "the pipeline has no label for %s, which score 0; pair them with --match "
                    "LABEL=CLASS (its unmatched labels: %s), or leave them out with --classes",
                    classes, labels);
    return FV_OK;
}

/* Boxes drawn on a picture of another size, or lying another way, are no measure of anything. */
static void find_failures(const dataset_t *dataset, detections_t *detections,
                          evaluation_t *evaluation)
{
    const guint reached = detections->frames->len;
    g_array_set_size(detections->frames, dataset->paths->len);
    for (guint i = 0; i < dataset->paths->len; i++) {
        struct frame_outcome *outcome = &g_array_index(detections->frames, struct frame_outcome, i);
        const struct picture_size said = g_array_index(dataset->sizes, struct picture_size, i);
        const struct picture_size size = outcome->size;
        if (!outcome->error && (i >= reached || !outcome->ids))
            outcome->error = g_strdup("the stream ended before it");
        if (!outcome->error && said.width && said.height &&
            (said.width != size.width || said.height != size.height))
            outcome->error = g_strdup_printf("upright it is %dx%d, but its labels are for %dx%d",
                                             size.width, size.height, said.width, said.height);
        evaluation->skipped += !outcome->error && !outcome->seen;
        if (!outcome->error)
            continue;
        g_ptr_array_add(evaluation->failed, dataset->paths->pdata[i]);
        if (evaluation->failed->len <= MOST_WARNINGS)
            fv_log(FV_LOG_WARNING, "%s counts as missed: %s", (char *)dataset->paths->pdata[i],
                   outcome->error);
    }
}

static const struct frame_outcome *outcome_of(const detections_t *detections,
                                              const struct annotation *annotation)
{
    return &g_array_index(detections->frames, struct frame_outcome, annotation->picture);
}

/* Keypoints are judged against the area of the object itself. Where only its box is known,
 * Ultralytics takes this share of that, which is the usual one in COCO. */
#define BODY_IN_BOX 0.53

static GArray *truths_in_pixels(const struct naming *naming, const detections_t *detections,
                                GPtrArray *outlines)
{
    const dataset_t *dataset = naming->dataset;
    GArray *truths = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    for (guint i = 0; i < dataset->truths->len; i++) {
        struct annotation annotation = g_array_index(dataset->truths, struct annotation, i);
        const struct picture_size size = outcome_of(detections, &annotation)->size;
        if (dataset->fractions && size.width) {
            annotation.x *= size.width;
            annotation.y *= size.height;
            annotation.width *= size.width;
            annotation.height *= size.height;
            annotation.area = annotation.width * annotation.height;
        }
        if (!naming->scored[annotation.class_id])
            continue;
        const fv_point scale =
            dataset->fractions ? (fv_point){size.width, size.height} : (fv_point){1, 1};
        if (annotation.outline)
            annotation.outline =
                outline_in_pixels(outlines, annotation.outline, scale, size.width, size.height);
        if (dataset->fractions && annotation.outline && annotation.outline->mask)
            annotation.area = (double)spans_area(annotation.outline->mask);
        if (dataset->fractions && detections->wanted == OUTLINE_KEYPOINTS)
            annotation.area *= BODY_IN_BOX;
        g_array_append_val(truths, annotation);
    }
    return truths;
}

static GArray *found_in_classes(const struct naming *naming, const detections_t *detections,
                                bool by_number)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    for (guint i = 0; i < detections->list->len; i++) {
        const struct detection *detection = &g_array_index(detections->list, struct detection, i);
        struct annotation annotation = detection->annotation;
        annotation.class_id =
            by_number ? detection->class_id : class_named(naming, detection->label);
        if (detections->wanted != OUTLINE_NONE && !annotation.outline)
            continue;
        if (!detection->described && annotation.class_id < naming->dataset->classes->len &&
            naming->scored[annotation.class_id] && !outcome_of(detections, &annotation)->error)
            g_array_append_val(found, annotation);
    }
    return found;
}

/* Objects without one may be those that a second model was run on, but some must have it. */
static fv_status require_outlines(const detections_t *detections)
{
    static const char *const names[] = {[OUTLINE_MASK] = "a mask",
                                        [OUTLINE_KEYPOINTS] = "keypoints",
                                        [OUTLINE_CORNERS] = "an oriented box"};
    if (detections->wanted == OUTLINE_NONE || !detections->list->len || detections->outlines->len)
        return FV_OK;
    return fv_fail(FV_FAILED,
                   "no object that the pipeline found has %s; score it with --task boxes",
                   names[detections->wanted]);
}

static fv_status check_keypoint_counts(const struct metric *metric, const dataset_t *dataset,
                                       const GArray *truths, const GArray *found)
{
    g_autofree guint *counts = g_new0(guint, dataset->classes->len); /* by class */
    for (guint i = 0; i < truths->len + found->len; i++) {
        const bool is_true = i < truths->len;
        const struct annotation *item =
            is_true ? &g_array_index(truths, struct annotation, i)
                    : &g_array_index(found, struct annotation, i - truths->len);
        if (is_true && !annotation_has_keypoints(item))
            continue;
        const guint count = item->outline->points->len;
        if (counts[item->class_id] && counts[item->class_id] != count)
            return fv_fail(FV_FAILED,
                           "the dataset's '%s' has %u keypoints, but one that %s in %s has %u",
                           (char *)dataset->classes->pdata[item->class_id], counts[item->class_id],
                           is_true ? "is labelled" : "was found",
                           (char *)dataset->paths->pdata[item->picture], count);
        if (metric->sigmas.count > 1 && metric->sigmas.count != count)
            return fv_fail(FV_INVALID, "--sigmas has %zu numbers for %u keypoints",
                           metric->sigmas.count, count);
        counts[item->class_id] = is_true ? count : counts[item->class_id];
    }
    return FV_OK;
}

static fv_status require_detector(const GPtrArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        if (((const struct step *)steps->pdata[i])->plugin->makes & FV_OBJECTS)
            return FV_OK;
    }
    return fv_fail(FV_INVALID, "no step makes objects, so there is nothing to score; add 'boxes'");
}

fv_status evaluate(const struct variant *variant, const dataset_t *dataset,
                   const struct evaluation_options *options, evaluation_t **result)
{
    const guint class_count = dataset->classes->len;
    g_auto(naming_t) naming = {0};
    FV_TRY(naming_init(&naming, dataset, options->matches));

    const struct dry_run_options how = {.pictures = dataset->paths,
                                        .min_score = options->min_score};
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(variant, &how, &run));
    FV_TRY(require_detector(dry_run_steps(run)));
    if (options->classes->len == 0)
        choose_classes(&naming, dry_run_steps(run), options->classes);
    FV_TRY(naming_mark_scored(&naming, options->classes));
    g_autoptr(detections_t) detections = NULL;
    FV_TRY(detections_collect_outlines(run, options->step, variant_label(variant),
                                       options->metric.kind, &detections));
    FV_TRY(require_outlines(detections));

    g_autoptr(evaluation_t) evaluation = g_new0(evaluation_t, 1);
    evaluation->label = g_utf8_make_valid(variant_label(variant), -1);
    evaluation->failed = g_ptr_array_new();
    find_failures(dataset, detections, evaluation);
    if (evaluation->failed->len == dataset->paths->len)
        return fv_fail(FV_FAILED, "every picture failed, so there is no score");
    const bool by_number = dataset->numbered && !options->matches;
    if (by_number)
        fv_log_once(FV_LOG_WARNING, "the dataset has no classes.txt or data.yaml with names, so "
                                    "its classes are taken for the model's of the same numbers");
    g_autoptr(GPtrArray) outlines = outlines_new();
    g_autoptr(GArray) truths = truths_in_pixels(&naming, detections, outlines);
    g_autoptr(GArray) found = found_in_classes(&naming, detections, by_number);
    if (options->metric.kind == OUTLINE_KEYPOINTS)
        FV_TRY(check_keypoint_counts(&options->metric, dataset, truths, found));
    evaluation->scores = score_annotations(&options->metric, truths, found, class_count);
    evaluation->all = &evaluation->scores[class_count];
    if (evaluation->all->truths == 0)
        return fv_fail(FV_FAILED, "the dataset has no box of the classes that are scored");
    if (!by_number)
        FV_TRY(check_names(&naming, detections, evaluation->scores));
    *result = g_steal_pointer(&evaluation);
    return FV_OK;
}

void evaluation_free(evaluation_t *evaluation)
{
    g_free(evaluation->label);
    g_free(evaluation->scores);
    g_ptr_array_unref(evaluation->failed);
    g_free(evaluation);
}

static GArray *annotations_of(const detections_t *detections, GHashTable *classes)
{
    GArray *annotations = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    for (guint i = 0; i < detections->list->len; i++) {
        const struct detection *detection = &g_array_index(detections->list, struct detection, i);
        if (!g_hash_table_contains(classes, detection->label))
            g_hash_table_insert(classes, (char *)detection->label,
                                GUINT_TO_POINTER(g_hash_table_size(classes)));
        struct annotation annotation = detection->annotation;
        annotation.class_id = GPOINTER_TO_UINT(g_hash_table_lookup(classes, detection->label));
        g_array_append_val(annotations, annotation);
    }
    return annotations;
}

double agreement(const detections_t *reference, const detections_t *found)
{
    g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) truths = annotations_of(reference, classes);
    g_autoptr(GArray) annotations = annotations_of(found, classes);
    const guint count = g_hash_table_size(classes);
    g_autofree struct score *scores =
        score_annotations(&(struct metric){0}, truths, annotations, count);
    return scores[count].figures[AP];
}
