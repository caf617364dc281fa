#include "fit/search.h"

#include <math.h>
#include <string.h>

/* After n pictures, a card is dropped if it trails the best by this share over the root of n. */
#define MARGIN 0.75

/* Less AP than this is chance. */
#define LEAST_SCORE 1

enum {
    FIRST_PICTURES = 8,
    HOPELESS_PICTURES = 32,
};

static const char *const normalizations[] = {FV_UNIT_RANGE, "", FV_IMAGENET_RGB, FV_SIGNED_RANGE,
                                             "mean: [123.68, 116.78, 103.94]"};
/* The same for the other order of colours. */
static const char *const mirrored[][2] = {
    {FV_IMAGENET_RGB, FV_IMAGENET_BGR},
    {"mean: [123.68, 116.78, 103.94]", "mean: [103.94, 116.78, 123.68]"},
};
static const char *const fits[] = {
    "fit: stretch",
    "fit: letterbox, pad: 114",
    "fit: letterbox",
    "fit: letterbox, align: top-left, pad: 114",
    "fit: letterbox, align: top-left",
};
static const int32_t sides[] = {320, 416, 512, 640, 800};

struct search {
    trials_t *trials;
    class_map_t *map; /* once it is known */
};

static struct trial *at(const GPtrArray *trials, guint index)
{
    return trials->pdata[index];
}

static void enter(const struct search *self, GPtrArray *field, fv_draft draft)
{
    struct trial *trial = trials_find(self->trials, &draft);
    if (trial->model && !g_ptr_array_find(field, trial, NULL))
        g_ptr_array_add(field, trial);
}

static int best_first(const void *left, const void *right)
{
    const struct trial *a = *(struct trial *const *)left, *b = *(struct trial *const *)right;
    return (a->score < b->score) - (a->score > b->score);
}

/* The sort is stable, so a tie goes to the likelier guess. */
static void rank(const struct search *self, GPtrArray *field, guint pictures)
{
    const dataset_t *set = self->trials->pictures;
    for (guint i = 0; i < field->len; i++)
        at(field, i)->score =
            score_trial(set, at(field, i), self->map, pictures, pictures < set->paths->len);
    g_ptr_array_sort(field, best_first);
}

/* Doubles the pictures and drops the poor, until those that are left have seen all. The first to
 * enter is the likeliest, and gets twice the margin. */
static fv_status race(const struct search *self, GPtrArray *field)
{
    const guint all = self->trials->pictures->paths->len;
    const struct trial *likeliest = field->len ? at(field, 0) : NULL;
    for (guint pictures = MIN(FIRST_PICTURES, all); field->len; pictures = MIN(2 * pictures, all)) {
        FV_TRY(trials_run(self->trials, field, pictures));
        rank(self, field, pictures);
        const double best = at(field, 0)->score;
        if (best < LEAST_SCORE && pictures >= MIN(HOPELESS_PICTURES, all) && !self->map)
            g_ptr_array_set_size(field, 0);
        if (pictures == all)
            break;
        for (guint i = field->len; best >= LEAST_SCORE && i-- > 1;) {
            const double margin = MARGIN / sqrt(pictures) * (at(field, i) == likeliest ? 2 : 1);
            if (at(field, i)->score < best * (1 - margin) && at(field, i)->done < all)
                g_ptr_array_remove_index(field, i);
        }
    }
    return FV_OK;
}

static const char *mirror(const char *normalization)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mirrored); i++) {
        for (size_t side = 0; side < 2; side++) {
            if (strcmp(normalization, mirrored[i][side]) == 0)
                return mirrored[i][1 - side];
        }
    }
    return normalization;
}

/* Every decoder, under each guess's own input and under the likeliest's with each normalisation. */
static void enter_decoders(const struct search *self, GPtrArray *field)
{
    const fv_inspection *inspection = self->trials->inspection;
    const bool bytes = fv_inspection_image(inspection)->dtype == FV_UINT8;
    const fv_draft *guess, *likeliest = NULL;
    for (size_t i = 0; (guess = fv_inspection_draft(inspection, i)); i++) {
        if (!guess->decoder)
            continue;
        likeliest = likeliest ? likeliest : guess;
        if (guess->evidence > FV_POSSIBLE || guess == likeliest)
            enter(self, field, *guess);
        fv_draft draft = *likeliest;
        draft.family = guess->family;
        draft.decoder = guess->decoder;
        draft.output = guess->output;
        draft.labels = guess->labels;
        draft.classes = guess->classes;
        enter(self, field, draft);
        const bool bgr = strcmp(draft.color, "bgr") == 0, grey = strcmp(draft.color, "gray") == 0;
        for (size_t j = 0; j < G_N_ELEMENTS(normalizations) && !bytes; j++) {
            draft.normalization = bgr ? mirror(normalizations[j]) : normalizations[j];
            if (!grey || !strchr(draft.normalization, '['))
                enter(self, field, draft);
        }
    }
}

static void enter_colors(const struct search *self, GPtrArray *field, fv_draft draft)
{
    if (strcmp(draft.color, "gray") == 0)
        return;
    draft.color = strcmp(draft.color, "rgb") == 0 ? "bgr" : "rgb";
    enter(self, field, draft);
    draft.normalization = mirror(draft.normalization);
    enter(self, field, draft);
}

/* A fit that decides the size itself leaves none for the others. */
static void enter_fits(const struct search *self, GPtrArray *field, fv_draft draft)
{
    if (!draft.width && fv_inspection_image(self->trials->inspection)->shape[2] < 0)
        draft.width = draft.height = 640;
    for (size_t i = 0; i < G_N_ELEMENTS(fits); i++) {
        draft.fit = fits[i];
        enter(self, field, draft);
    }
}

static void enter_sizes(const struct search *self, GPtrArray *field, fv_draft draft)
{
    for (size_t i = 0; draft.width && i < G_N_ELEMENTS(sides); i++) {
        draft.width = draft.height = sides[i];
        enter(self, field, draft);
    }
}

/* The best so far races its variants. */
static fv_status vary(const struct search *self, GPtrArray *field,
                      void (*add)(const struct search *, GPtrArray *, fv_draft))
{
    g_ptr_array_set_size(field, 1);
    add(self, field, at(field, 0)->draft);
    return race(self, field);
}

/* The wrong order of colours may find the same boxes under other classes. */
static void match_classes(struct search *self, GPtrArray *field, bool labelled)
{
    for (guint i = 0; i < field->len && (!self->map || self->map->learnt); i++) {
        class_map_t *map = class_map_new(self->trials, at(field, i), labelled);
        if (self->map && map->learnt) {
            class_map_free(map);
            continue;
        }
        g_clear_pointer(&self->map, class_map_free);
        self->map = map;
    }
    rank(self, field, self->trials->pictures->paths->len);
}

static fv_status run(struct search *self, GPtrArray *field, bool labelled)
{
    enter_decoders(self, field);
    if (field->len == 0)
        return fv_fail(FV_FAILED, "no decoder reads its outputs, and --fit is for detectors; "
                                  "without it, 'fovea models inspect' says what it may be");
    FV_TRY(race(self, field));
    if (field->len)
        FV_TRY(vary(self, field, enter_colors));
    if (field->len == 0)
        return fv_fail(FV_FAILED,
                       "under none of %u cards does it find the objects in these "
                       "pictures; give %spictures of what it was trained on",
                       self->trials->all->len, labelled ? "" : "labelled ");
    match_classes(self, field, labelled);
    FV_TRY(vary(self, field, enter_fits));
    return vary(self, field, enter_sizes);
}

fv_status search_cards(trials_t *trials, bool labelled, GPtrArray **ranking, class_map_t **map)
{
    struct search self = {.trials = trials};
    g_autoptr(GPtrArray) field = g_ptr_array_new();
    const fv_status status = run(&self, field, labelled);
    *map = self.map;
    FV_TRY(status);
    /* The map of classes holds only for decoders that number them alike. */
    const guint all = trials->pictures->paths->len;
    *ranking = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++) {
        struct trial *trial = at(trials->all, i);
        if (trial->done == all && trial->draft.classes == at(field, 0)->draft.classes)
            g_ptr_array_add(*ranking, trial);
    }
    rank(&self, *ranking, all);
    return FV_OK;
}
