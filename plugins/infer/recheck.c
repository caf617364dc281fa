/* A detector tells classes apart best at one scale. This shows it each object at about that size,
 * several to an input, and takes its word over the first. */
#include <fovea/mosaic.h>
#include <fovea/plugin.h>

#include "common/boxes.h"
#include "common/labels.h"
#include "common/objects.h"
#include "common/weak.h"

#include <math.h>
#include <string.h>

/* Each object is shown twice, since one view may be a fluke. */
static const float view_sizes[] = {0.8F, 1.25F};
static const float cell_size = 2.3F; /* room for the larger view, and its surroundings */
static const float same_iou = 0.3F;
static const float least_score_read = 0.01F;
static const float confirming_score = 0.3F; /* from which an object keeps a better first score */
static const float weak_share = 0.25F;

enum {
    VIEWS = G_N_ELEMENTS(view_sizes),
};

struct recheck {
    fv_model *model;
    fv_texts objects, strict;
    int32_t size;
    double min_score, strict_score;
    bool weak;

    fv_input_sizes input;
    int32_t columns, rows;
};

static const fv_property properties[] = {
    FV_MODEL(struct recheck, model, .required = true,
             .help = "The detector; as a rule, the one that found the objects"),
    FV_LABELS(struct recheck, objects, .help = "Look again only at objects with these labels"),
    FV_INT(struct recheck, size, .initial = 52, .min = 8, .max = 4096,
           .help =
               "An object's longer side, in the model's pixels, at which the model knows it best"),
    FV_NUMBER(struct recheck, min_score, .initial = 0.3, .min = 0, .max = 1,
              .help = "Keep only objects that then score above this"),
    FV_BOOL(struct recheck, weak, .needs = FV_TRACKS | FV_LATER,
            .help = "On video, also keep those above a quarter of `min_score`, with which `track` "
                    "continues its tracks"),
    FV_LABELS(struct recheck, strict,
              .help = "Labels that it is costly to get wrong: below `strict_score` they become "
                      "`" LABEL_UNKNOWN "`"),
    FV_NUMBER(struct recheck, strict_score, .initial = 0.65, .min = 0, .max = 1,
              .help = "What the second inference alone must score for a label in `strict`"),
};

struct view {
    const fv_object *object;
    fv_box in_input; /* where the object is */
    GArray *found;   /* the best fv_candidate of each class that is there, in the source's pixels */
};

struct run {
    struct view *views;
    const fv_inference **results;
    int32_t count;
};

static fv_status start(fv_node *node, void *state)
{
    struct recheck *self = state;
    self->input.struct_size = sizeof self->input;
    FV_TRY(fv_model_input_sizes(self->model, &self->input));
    if (!fv_model_decoder(self->model) || !self->input.width)
        return fv_node_reject(node, "model",
                              "'%s' is not a detector with one input of a known size",
                              fv_model_name(self->model));
    const int32_t cell = (int32_t)(cell_size * (float)self->size);
    self->columns = MAX(1, self->input.width / cell);
    self->rows = MAX(1, self->input.height / cell);
    return FV_OK;
}

/* The object in the middle of its cell, which is left blank beyond the image. */
static fv_mosaic_window window_for(const struct recheck *self, const fv_image *image, fv_box box,
                                   float size, int32_t cell)
{
    const int32_t width = self->input.width / self->columns,
                  height = self->input.height / self->rows;
    const float scale =
        fminf(size, (float)MIN(width, height)) / MAX(box.x1 - box.x0, box.y1 - box.y0);
    const float left = (box.x0 + box.x1 - (float)width / scale) / 2;
    const float top = (box.y0 + box.y1 - (float)height / scale) / 2;
    const fv_rect crop = box_pixels(
        (fv_box){left, top, left + (float)width / scale, top + (float)height / scale}, 0, image);
    const int32_t x = (int32_t)CLAMP(((float)crop.x - left) * scale, 0, (float)width - 1);
    const int32_t y = (int32_t)CLAMP(((float)crop.y - top) * scale, 0, (float)height - 1);
    return (fv_mosaic_window){
        crop,
        {cell % self->columns * width + x, cell / self->columns * height + y,
         (int32_t)CLAMP(roundf((float)crop.width * scale), 1, (float)(width - x)),
         (int32_t)CLAMP(roundf((float)crop.height * scale), 1, (float)(height - y))}};
}

static fv_candidate *find_class(const GArray *found, int32_t class_id)
{
    for (guint i = 0; i < found->len; i++) {
        if (g_array_index(found, fv_candidate, i).class_id == class_id)
            return &g_array_index(found, fv_candidate, i);
    }
    return NULL;
}

static void collect(void *user, const fv_candidate *given)
{
    const struct run *run = user;
    for (int32_t i = 0; i < run->count && isfinite(given->score); i++) {
        const struct view *view = &run->views[i];
        if (!(box_overlap(view->in_input, given->box) > same_iou))
            continue;
        fv_candidate *best = find_class(view->found, given->class_id);
        if (best && best->score >= given->score)
            return;
        const fv_candidate candidate = {.box = fv_inference_map_box(run->results[i], given->box),
                                        .score = given->score,
                                        .class_id = given->class_id};
        if (best)
            *best = candidate;
        else
            g_array_append_val(view->found, candidate);
        return;
    }
}

/* One run of the model, on `count` views from `first` on. */
static fv_status look(const struct recheck *self, const fv_image *image, struct view *views,
                      guint first, int32_t count)
{
    g_autofree fv_mosaic_window *windows = g_new(fv_mosaic_window, count);
    g_autofree const fv_inference **results = g_new(const fv_inference *, count);
    for (int32_t i = 0; i < count; i++) {
        struct view *view = &views[first + i];
        windows[i] = window_for(self, image, view->object->box,
                                view_sizes[(first + i) % VIEWS] * (float)self->size, i);
        const fv_transform to_input = fv_transform_between(windows[i].crop, windows[i].target);
        view->in_input = fv_transform_box(&to_input, view->object->box);
    }
    FV_TRY(fv_model_run_mosaic(self->model,
                               FV_OPTIONS(fv_mosaic, .image = image,
                                          .to_source = fv_transform_identity(),
                                          .width = self->input.width, .height = self->input.height,
                                          .windows = windows, .window_count = count),
                               results));
    struct run run = {views + first, results, count};
    const fv_candidate_sink sink = {sizeof sink, least_score_read, collect, &run};
    const fv_status status = fv_inference_decode(results[0], &sink);
    for (int32_t i = 0; i < count; i++)
        fv_inference_unref(results[i]);
    return status;
}

/* What an object's views say of one class: the mean score, and the box weighted by score. */
static fv_candidate mean_of(const struct view *views, int32_t class_id)
{
    fv_candidate mean = {.class_id = class_id};
    for (const struct view *view = views; view < views + VIEWS; view++) {
        const fv_candidate *found = find_class(view->found, class_id);
        if (!found)
            continue;
        mean.score += found->score / VIEWS;
        const float share = found->score / VIEWS / mean.score;
        const fv_box a = mean.box, b = found->box;
        mean.box = (fv_box){a.x0 + share * (b.x0 - a.x0), a.y0 + share * (b.y0 - a.y0),
                            a.x1 + share * (b.x1 - a.x1), a.y1 + share * (b.y1 - a.y1)};
    }
    return mean;
}

static void judge(const struct recheck *self, const struct view *views, fv_object *object)
{
    fv_candidate best = {0};
    for (const struct view *view = views; view < views + VIEWS; view++) {
        for (guint i = 0; i < view->found->len; i++) {
            const fv_candidate mean =
                mean_of(views, g_array_index(view->found, fv_candidate, i).class_id);
            best = mean.score > best.score ? mean : best;
        }
    }
    if (!(box_area(best.box) > 0)) {
        object->score = 0;
        return;
    }
    char number[NUMBER_SIZE];
    const char *label = label_of(fv_model_labels(self->model), best.class_id, number);
    const bool confirms = best.score > confirming_score && strcmp(label, object->label) == 0;
    const bool unsure = self->strict.count && fv_labels_include(self->strict, label) &&
                        best.score < (float)self->strict_score;
    object->score = confirms ? MAX(best.score, object->score) : best.score;
    object->box = best.box;
    object->class_id = unsure ? -1 : best.class_id;
    fv_object_set_label(object, unsure ? LABEL_UNKNOWN : label);
}

static int best_first(const void *left, const void *right)
{
    const float a = (*(const fv_object *const *)left)->score;
    const float b = (*(const fv_object *const *)right)->score;
    return (a < b) - (a > b);
}

/* The weak, and those that have turned out to be another's double. */
static void drop_the_rest(GPtrArray *objects, float min_score, fv_packet *packet)
{
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    g_ptr_array_sort(objects, best_first);
    guint kept = 0;
    for (guint i = 0; i < objects->len; i++) {
        fv_object *object = objects->pdata[i];
        bool stays = object->score > min_score;
        for (guint j = 0; j < kept && stays; j++)
            stays = box_overlap(object->box, ((fv_object *)objects->pdata[j])->box) <= same_iou;
        if (stays)
            objects->pdata[kept++] = object;
        else
            g_hash_table_add(dropped, GUINT_TO_POINTER(object->id));
    }
    remove_objects(packet, dropped);
}

static void clear_view(void *view)
{
    g_array_unref(((struct view *)view)->found);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct recheck *self = state;
    const fv_image *image = fv_packet_source_image(packet);
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(struct view));
    g_array_set_clear_func(views, clear_view);
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->predicted || !fv_labels_include(self->objects, object->label) ||
            !(box_overlap(object->box, box_of_image(image)) > 0))
            continue;
        g_ptr_array_add(objects, object);
        for (int32_t j = 0; j < VIEWS; j++) {
            const struct view view = {object,
                                      .found = g_array_new(FALSE, FALSE, sizeof(fv_candidate))};
            g_array_append_val(views, view);
        }
    }
    struct view *all = (struct view *)views->data;
    const guint cells = self->columns * self->rows;
    for (guint first = 0; first < views->len; first += cells)
        FV_TRY(look(self, image, all, first, (int32_t)MIN(cells, views->len - first)));
    for (guint i = 0; i < objects->len; i++)
        judge(self, all + (size_t)i * VIEWS, objects->pdata[i]);
    const bool keeps_weak = self->weak && !isnan(fv_packet_frame(packet)->time);
    drop_the_rest(objects, (float)self->min_score * (keeps_weak ? weak_share : 1), packet);
    return keeps_weak ? set_strong_score(packet, self->min_score) : FV_OK;
}

FV_PLUGIN(.name = "recheck",
          .help = "Run the detector again on each object, at the scale that it knows best",
          .needs = FV_IMAGE | FV_OBJECTS,
          .flags = FV_KEEPS_IMAGE | FV_PARALLEL | FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct recheck), .properties = FV_LIST(properties),
          .main_property = "model", .start = start, .process = process);
