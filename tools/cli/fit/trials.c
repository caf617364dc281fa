#include "fit/trials.h"

#include "measure/evaluation.h"

#include <string.h>

static void free_trial(void *data)
{
    struct trial *trial = data;
    g_array_unref(trial->found);
    g_free(trial);
}

fv_status trials_new(fv_inspection *inspection, const dataset_t *pictures, trials_t **trials)
{
    g_autoptr(trials_t) self = g_new0(trials_t, 1);
    *self = (trials_t){inspection, pictures, .all = g_ptr_array_new_with_free_func(free_trial)};
    FV_TRY(fv_harness_new(
        "boxes: {max_objects: 300, min_score: " G_STRINGIFY(EVALUATION_MIN_SCORE) "}", NULL,
        &self->boxes));
    *trials = g_steal_pointer(&self);
    return FV_OK;
}

void trials_free(trials_t *self)
{
    if (self->boxes)
        fv_harness_free(self->boxes);
    g_ptr_array_unref(self->all);
    g_free(self);
}

static bool feed_alike(const fv_draft *a, const fv_draft *b)
{
    return strcmp(a->color, b->color) == 0 && strcmp(a->normalization, b->normalization) == 0 &&
           strcmp(a->fit, b->fit) == 0 && a->width == b->width && a->height == b->height;
}

struct trial *trials_find(trials_t *self, const fv_draft *draft)
{
    for (guint i = 0; i < self->all->len; i++) {
        struct trial *trial = self->all->pdata[i];
        if (feed_alike(&trial->draft, draft) && strcmp(trial->draft.decoder, draft->decoder) == 0 &&
            strcmp(trial->draft.output, draft->output) == 0)
            return trial;
    }
    struct trial *trial = g_new0(struct trial, 1);
    trial->draft = *draft;
    trial->found = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    g_ptr_array_add(self->all, trial);

    /* Only boxes are scored, and hundreds of masks would cost more than the model. */
    g_autoptr(GString) keys = g_string_new(draft->output);
    g_string_replace(keys, "masks: ", "ignore: ", 1);
    fv_draft plain = *draft;
    plain.output = keys->str;
    if (fv_inspection_model(self->inspection, &plain, &trial->model) != FV_OK)
        trial->model = NULL;
    return trial;
}

static void drop_message(fv_log_level level G_GNUC_UNUSED, const char *message G_GNUC_UNUSED,
                         void *user G_GNUC_UNUSED)
{
}

/* A wrong card may be refused, or find too much. Its score says so, and no message need. */
static void decode(trials_t *self, struct trial *trial, const fv_image *image,
                   const fv_inference *inference)
{
    g_autoptr(fv_packet) packet = NULL;
    fv_set_log_handler(drop_message, NULL);
    const bool read =
        pictures_find_objects(self->boxes, image, inference, trial->model, &packet) == FV_OK;
    console_start();
    const fv_object *object;
    for (size_t i = 0; read && (object = fv_packet_object(packet, i)); i++) {
        const struct annotation found = annotation_of(object, trial->done);
        g_array_append_val(trial->found, found);
    }
    trial->done++;
}

/* The next `count` pictures, for trials that feed alike and are equally far. */
static fv_status run_round(trials_t *self, const GPtrArray *alike, guint count)
{
    const struct trial *first = alike->pdata[0];
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)fv_image_unref);
    g_autofree fv_region *regions = g_new(fv_region, count);
    for (guint i = 0; i < count; i++) {
        fv_image *image = NULL;
        FV_TRY(pictures_decode(self->pictures->paths->pdata[first->done + i], &image));
        g_ptr_array_add(images, image);
        regions[i] = *FV_OPTIONS(fv_region, .image = image, .to_source = fv_transform_identity());
    }
    g_autofree const fv_inference **results = g_new(const fv_inference *, count);
    if (fv_model_run(first->model, regions, count, results) != FV_OK) {
        fv_log(FV_LOG_DEBUG, "%s", fv_error_message());
        for (guint i = 0; i < alike->len; i++)
            ((struct trial *)alike->pdata[i])->model = NULL;
        return FV_OK;
    }
    self->inferences += count;
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < alike->len; j++)
            decode(self, alike->pdata[j], images->pdata[i], results[i]);
        fv_inference_unref(results[i]);
    }
    return FV_OK;
}

fv_status trials_run(trials_t *self, const GPtrArray *some, guint pictures)
{
    for (guint i = 0; i < some->len; i++) {
        const struct trial *trial = some->pdata[i];
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        for (guint j = i; j < some->len; j++) {
            struct trial *other = some->pdata[j];
            if (other->model && other->done == trial->done &&
                feed_alike(&other->draft, &trial->draft))
                g_ptr_array_add(alike, other);
        }
        while (trial->model && trial->done < pictures) {
            g_autofree char *line = g_strdup_printf("%u cards tried, in %u inferences",
                                                    self->all->len, self->inferences);
            console_show_progress(line);
            FV_TRY(run_round(self, alike, MIN(pictures - trial->done, 4u * fv_thread_count())));
        }
    }
    return FV_OK;
}
