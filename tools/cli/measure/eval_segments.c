/* `fovea eval --task segments`: a class map against labelled masks, pixel by pixel. */
#include "measure/eval_task.h"
#include "measure/naming.h"

#include <string.h>

enum {
    MAP_CLASSES = 256,
};

struct overlap {
    double truth, found, shared; /* pixels */
};

/* A pixel's class is one of the dataset's, or their count for the background: all that is not
 * scored. */
struct tally {
    const struct naming *naming;
    const struct evaluation_options *options;
    GPtrArray **truths; /* for each picture, its annotations, the largest first */
    bool *done;         /* for each picture */
    guint class_of[MAP_CLASSES];
    bool named;
    struct overlap *overlaps; /* by class */
    GMutex lock;
};

static guint background_of(const struct tally *tally)
{
    return tally->naming->dataset->classes->len;
}

/* By default the classes that the model has are scored. Its first is taken for the background. */
static void learn_labels(struct tally *tally, const fv_class_map *map)
{
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    for (guint i = 0; i < MAP_CLASSES; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        const int index =
            class_named(tally->naming, i < map->label_count ? map->labels[i] : number);
        if (index >= 0 && tally->options->classes->len == 0)
            tally->naming->scored[index] = true;
        tally->class_of[i] =
            index >= 0 && tally->naming->scored[index] ? (guint)index : background_of(tally);
        if (index < 0 && i > 0 && i < map->label_count)
            g_ptr_array_add(spare, (char *)map->labels[i]);
    }
    g_autofree char *list = list_names(spare);
    if (spare->len && tally->options->classes->len == 0)
        fv_log_once(FV_LOG_WARNING,
                    "the dataset has no class %s, so these count as background; pair them with "
                    "--match LABEL=CLASS",
                    list);
    tally->named = true;
}

/* Column by column, with smaller objects on top. */
static guint *paint_truth(const struct tally *tally, const GPtrArray *truths,
                          const fv_image_info *size)
{
    const size_t count = (size_t)size->width * size->height;
    guint *pixels = g_new(guint, count);
    for (size_t i = 0; i < count; i++)
        pixels[i] = background_of(tally);
    const fv_point scale = tally->naming->dataset->fractions ? (fv_point){size->width, size->height}
                                                             : (fv_point){1, 1};
    g_autoptr(GPtrArray) outlines = outlines_new();
    for (guint i = 0; truths && i < truths->len; i++) {
        const struct annotation *truth = truths->pdata[i];
        if (!tally->naming->scored[truth->class_id])
            continue;
        const GArray *mask =
            outline_in_pixels(outlines, truth->outline, scale, size->width, size->height)->mask;
        for (guint j = 0; j < mask->len; j++) {
            const struct span span = g_array_index(mask, struct span, j);
            for (size_t at = span.start; at < MIN(span.end, count); at++)
                pixels[at] = truth->class_id;
        }
    }
    return pixels;
}

static void compare(struct tally *tally, const guint *truth, const fv_image_info *size,
                    const fv_plane *map, const fv_transform *to_map)
{
    for (int32_t x = 0; x < size->width; x++) {
        for (int32_t y = 0; y < size->height; y++, truth++) {
            const fv_point at = fv_transform_point(to_map, (fv_point){x + 0.5, y + 0.5});
            const bool seen = at.x >= 0 && at.x < map->width && at.y >= 0 && at.y < map->height;
            const guint found =
                seen ? tally->class_of[map->data[(ptrdiff_t)at.y * map->stride + (ptrdiff_t)at.x]]
                     : background_of(tally);
            tally->overlaps[*truth].truth++;
            tally->overlaps[found].found++;
            tally->overlaps[found].shared += found == *truth;
        }
    }
}

static void on_step(const fv_step_report *report, void *user)
{
    struct tally *tally = user;
    const char *step = tally->options->step;
    const fv_class_map *map = fv_packet_class_map(report->packet);
    const fv_image *source = fv_packet_source_image(report->packet);
    const dataset_t *dataset = tally->naming->dataset;
    const int64_t index = fv_packet_frame(report->packet)->index;
    fv_pixels pixels;
    fv_transform to_map;
    if ((step ? strcmp(step, report->step) != 0 : !report->last) || !map || !source ||
        index >= dataset->paths->len || fv_image_pixels(map->image, &pixels) != FV_OK ||
        !fv_transform_invert(&map->to_source, &to_map))
        return;
    const fv_image_info *size = fv_image_describe(source);
    const struct picture_size said = g_array_index(dataset->sizes, struct picture_size, index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    if (tally->done[index] ||
        (said.width && said.height && (said.width != size->width || said.height != size->height)))
        return;
    if (!tally->named)
        learn_labels(tally, map);
    g_autofree guint *truth = paint_truth(tally, tally->truths[index], size);
    compare(tally, truth, size, &pixels.planes[0], &to_map);
    tally->done[index] = true;
}

static double iou_of(struct overlap overlap)
{
    return overlap.truth > 0
               ? 100 * overlap.shared / (overlap.truth + overlap.found - overlap.shared)
               : NAN;
}

/* A new array: the IoU of each class and of the background, their mean, and the pixel accuracy. */
static double *figures_of(const struct overlap *overlaps, guint count)
{
    double *figures = g_new0(double, count + 2), present = 0, pixels = 0;
    for (guint i = 0; i < count; i++) {
        figures[i] = iou_of(overlaps[i]);
        present += !isnan(figures[i]);
        figures[count] += isnan(figures[i]) ? 0 : figures[i];
        figures[count + 1] += 100 * overlaps[i].shared;
        pixels += overlaps[i].truth;
    }
    figures[count] /= present;
    figures[count + 1] /= pixels;
    return figures;
}

static fv_status score_variant(const struct variant *variant,
                               const struct evaluation_options *options, const dataset_t *dataset,
                               GPtrArray **truths, json_t *failed, double **figures)
{
    g_auto(naming_t) naming = {0};
    FV_TRY(naming_init(&naming, dataset, options->matches));
    FV_TRY(naming_mark_scored(&naming, options->classes));
    const guint count = dataset->classes->len + 1;
    g_autofree bool *done = g_new0(bool, dataset->paths->len);
    g_autofree struct overlap *overlaps = g_new0(struct overlap, count);
    struct tally tally = {.naming = &naming,
                          .options = options,
                          .truths = truths,
                          .done = done,
                          .overlaps = overlaps};
    g_autoptr(dry_run_t) run = NULL;
    FV_TRY(dry_run_new(variant, &(struct dry_run_options){.pictures = dataset->paths}, &run));
    FV_TRY(dry_run_require_step(run, options->step));
    FV_TRY(dry_run_run(run, variant_label(variant), on_step, &tally));
    if (!tally.named)
        return fv_fail(FV_FAILED,
                       "no picture got a class map, so there is no score; add 'segment'");
    bool any = false;
    for (guint i = 0; i < MAP_CLASSES; i++)
        any |= tally.class_of[i] != background_of(&tally);
    g_autofree char *classes = list_names(dataset->classes);
    if (!any)
        return fv_fail(FV_FAILED,
                       "the dataset's classes (%s) match none of the model's labels; pair them "
                       "with --match LABEL=CLASS",
                       classes);
    for (guint i = 0; i < dataset->paths->len; i++) {
        if (!done[i])
            json_array_append_new(failed, json_of_text(dataset->paths->pdata[i]));
    }
    /* Later variants are scored on the same classes. */
    const bool chosen = options->classes->len;
    for (guint i = 0; !chosen && i < dataset->classes->len; i++) {
        if (naming.scored[i])
            g_ptr_array_add(options->classes, dataset->classes->pdata[i]);
    }
    *figures = figures_of(overlaps, count);
    return FV_OK;
}

static const char *name_of_row(const dataset_t *dataset, guint row)
{
    static const char *const last[] = {"background", "mIoU", "pixel accuracy"};
    return row < dataset->classes->len ? dataset->classes->pdata[row]
                                       : last[row - dataset->classes->len];
}

static void print_json(const struct variant *variant, const dataset_t *dataset, json_t *failed,
                       const double *figures)
{
    const guint count = dataset->classes->len + 1;
    json_t *classes = json_array();
    for (guint i = 0; i < count; i++) {
        if (!isnan(figures[i]))
            json_array_append_new(classes, json_pack("{so sf}", "name",
                                                     json_of_text(name_of_row(dataset, i)), "iou",
                                                     figures[i]));
    }
    g_autoptr(json_t) line =
        json_pack("{so si sO sf sf so}", "variant", json_of_text(variant_label(variant)),
                  "pictures", dataset->paths->len, "failed", failed, "miou", figures[count],
                  "accuracy", figures[count + 1], "classes", classes);
    json_print_line(line);
}

static void print_table(const GPtrArray *variants, const dataset_t *dataset,
                        const GPtrArray *results)
{
    printf("%u pictures; IoU by class\n\n", dataset->paths->len);
    eval_print_legend(variants);
    g_autofree double *values = g_new0(double, results->len + 1);
    for (guint row = 0; row < dataset->classes->len + 3; row++) {
        for (guint i = 0; i < results->len; i++)
            values[i] = ((double *)results->pdata[i])[row];
        if (row == dataset->classes->len + 1)
            putchar('\n');
        if (isnan(values[0]))
            continue;
        eval_print_name(name_of_row(dataset, row));
        eval_print_figures(values, results->len);
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct annotation *a = left, *b = right;
    const double first = isnan(a->area) ? a->width * a->height : a->area,
                 second = isnan(b->area) ? b->width * b->height : b->area;
    return (first < second) - (first > second);
}

/* For each picture, an array of its annotations. */
static GPtrArray *group_by_picture(const dataset_t *dataset)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < dataset->paths->len; i++)
        g_ptr_array_add(groups, g_ptr_array_new());
    g_array_sort(dataset->truths, largest_first);
    for (guint i = 0; i < dataset->truths->len; i++) {
        struct annotation *truth = &g_array_index(dataset->truths, struct annotation, i);
        g_ptr_array_add(groups->pdata[truth->picture], truth);
    }
    return groups;
}

fv_status eval_segments(const struct eval_request *request, const char *path, bool *all_read)
{
    g_autoptr(dataset_t) dataset = NULL;
    FV_TRY(dataset_load(path, &request->dataset, &dataset));
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    FV_TRY(eval_check_variants(request, &(struct dry_run_options){.pictures = none}));
    g_autoptr(GPtrArray) truths = group_by_picture(dataset);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < request->variants->len; i++) {
        const struct variant *variant = request->variants->pdata[i];
        g_autoptr(json_t) failed = json_array();
        double *figures = NULL;
        FV_TRY(score_variant(variant, &request->scoring, dataset, (GPtrArray **)truths->pdata,
                             failed, &figures));
        g_ptr_array_add(results, figures);
        if (request->json)
            print_json(variant, dataset, failed, figures);
        if (json_array_size(failed) == 0)
            continue;
        *all_read = false;
        console_say("warning: %s: %zu pictures, such as %s, got no class map or are not of their "
                    "labels' size, and are left out",
                    variant_label(variant), json_array_size(failed),
                    json_string_value(json_array_get(failed, 0)));
    }
    if (!request->json)
        print_table(request->variants, dataset, results);
    return FV_OK;
}
