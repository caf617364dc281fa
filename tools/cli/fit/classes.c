#include "fit/classes.h"

#include "measure/score.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define VOTING_SCORE 0.1
#define VOTING_IOU 0.5

enum {
    MAX_CLASSES = 4096,
    FEW_VOTES = 5,
};

static const struct metric boxes_only;

/* How often each of the model's classes was found on a truth of each of the set's. */
struct votes {
    guint theirs, ours;
    guint *counts;
    guint *truths; /* of each of theirs */
};

static guint *votes_for(const struct votes *votes, guint theirs, guint ours)
{
    return &votes->counts[(size_t)theirs * votes->ours + ours];
}

static struct votes count_votes(const dataset_t *pictures, const struct trial *trial)
{
    const struct annotation *found = (struct annotation *)trial->found->data;
    struct votes votes = {.theirs = pictures->classes->len,
                          .ours = (guint)CLAMP(trial->draft.classes, 1, MAX_CLASSES)};
    for (guint i = 0; i < trial->found->len; i++)
        votes.ours = MIN(MAX(votes.ours, found[i].class_id + 1), MAX_CLASSES);
    votes.counts = g_new0(guint, (size_t)votes.theirs * votes.ours);
    votes.truths = g_new0(guint, votes.theirs);
    for (guint i = 0; i < pictures->truths->len; i++) {
        const struct annotation *truth = &g_array_index(pictures->truths, struct annotation, i);
        const struct annotation *best = NULL;
        if (truth->crowd || truth->ignored)
            continue;
        for (const struct annotation *each = found; each && each < found + trial->found->len;
             each++) {
            if (each->picture == truth->picture && each->class_id < votes.ours &&
                each->score > (best ? best->score : VOTING_SCORE) &&
                similarity(&boxes_only, each, truth) >= VOTING_IOU)
                best = each;
        }
        votes.truths[truth->class_id]++;
        if (best)
            ++*votes_for(&votes, truth->class_id, best->class_id);
    }
    return votes;
}

static class_map_t *new_map(const struct votes *votes, const char *labels)
{
    class_map_t *map = g_new0(class_map_t, 1);
    map->to_model = g_new(int32_t, votes->theirs);
    map->labels = g_strdup(labels);
    for (guint i = 0; i < votes->theirs; i++)
        map->to_model[i] = -1;
    return map;
}

void class_map_free(class_map_t *map)
{
    g_free(map->to_model);
    g_free(map->labels);
    g_free(map);
}

static guint support(const struct votes *votes, const class_map_t *map)
{
    guint sum = 0;
    for (guint i = 0; map && i < votes->theirs; i++)
        sum += map->to_model[i] < 0 ? 0 : *votes_for(votes, i, (guint)map->to_model[i]);
    return sum;
}

/* The class of the set that the model's is most often found on, or -1. */
static int32_t commonest(const struct votes *votes, guint ours)
{
    int32_t best = -1;
    for (guint i = 0, most = 0; i < votes->theirs; i++) {
        if (*votes_for(votes, i, ours) > most) {
            most = *votes_for(votes, i, ours);
            best = (int32_t)i;
        }
    }
    return best;
}

/* The set's names, in its own order or as the votes have it. */
static char *list_labels(const dataset_t *pictures, const struct votes *votes, bool learnt)
{
    json_auto_t *list = json_array();
    for (guint i = 0; i < (learnt ? votes->ours : votes->theirs); i++) {
        const int32_t theirs = learnt ? commonest(votes, i) : (int32_t)i;
        g_autofree char *name = theirs < 0
                                    ? g_strdup_printf("%u", i)
                                    : g_utf8_make_valid(pictures->classes->pdata[theirs], -1);
        json_array_append_new(list, json_string(name));
    }
    char *dumped = json_dumps(list, 0), *text = g_strdup(dumped);
    free(dumped);
    return text;
}

/* One class of the model may stand for several of the set, as a face does for masked and bare. */
static class_map_t *map_by_votes(const struct votes *votes)
{
    class_map_t *map = new_map(votes, NULL);
    map->learnt = true;
    for (guint theirs = 0; theirs < votes->theirs; theirs++) {
        guint ours = 0, matched = 0;
        for (guint i = 0; i < votes->ours; i++) {
            ours = *votes_for(votes, theirs, i) > *votes_for(votes, theirs, ours) ? i : ours;
            matched += *votes_for(votes, theirs, i);
        }
        if (commonest(votes, ours) == (int32_t)theirs ||
            (matched >= FEW_VOTES && 2 * matched >= votes->truths[theirs]))
            map->to_model[theirs] = (int32_t)ours;
    }
    return map;
}

static class_map_t *map_by_names(trials_t *trials, const struct trial *trial,
                                 const struct votes *votes, const char *labels)
{
    fv_draft draft = trial->draft;
    draft.labels = labels;
    fv_model *model;
    if (!labels || fv_inspection_model(trials->inspection, &draft, &model) != FV_OK)
        return NULL;
    const fv_texts names = fv_model_labels(model);
    class_map_t *map = new_map(votes, labels);
    for (guint ours = 0; ours < MIN(names.count, votes->ours); ours++) {
        g_autofree char *our_name = dataset_fold_name(names.items[ours]);
        for (guint i = 0; i < votes->theirs; i++) {
            g_autofree char *their_name = dataset_fold_name(trials->pictures->classes->pdata[i]);
            map->to_model[i] = strcmp(our_name, their_name) == 0 ? (int32_t)ours : map->to_model[i];
        }
    }
    return map;
}

static class_map_t *map_by_order(const dataset_t *pictures, const struct trial *trial,
                                 const struct votes *votes)
{
    if (!pictures->numbered &&
        (trial->draft.classes ? votes->ours != votes->theirs : votes->ours > votes->theirs))
        return NULL;
    class_map_t *map = new_map(votes, pictures->numbered ? trial->draft.labels : NULL);
    if (!pictures->numbered)
        map->labels = list_labels(pictures, votes, false);
    for (guint i = 0; i < MIN(votes->theirs, votes->ours); i++)
        map->to_model[i] = (int32_t)i;
    return map;
}

class_map_t *class_map_new(trials_t *trials, const struct trial *trial, bool labelled)
{
    const dataset_t *pictures = trials->pictures;
    const struct votes votes = count_votes(pictures, trial);
    const bool open = !trial->draft.labels && !trial->draft.classes;
    class_map_t *likely[] = {
        map_by_names(trials, trial, &votes, trial->draft.labels),
        map_by_names(trials, trial, &votes, open ? "coco" : NULL),
        map_by_names(trials, trial, &votes, open ? "coco91" : NULL),
        labelled ? map_by_order(pictures, trial, &votes) : NULL,
    };
    class_map_t *map = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(likely); i++) {
        if (support(&votes, likely[i]) > support(&votes, map))
            map = likely[i];
    }
    /* Votes fit their own pictures best, so they must win by far. */
    class_map_t *learnt = map_by_votes(&votes);
    if (!map || 4 * support(&votes, map) < 3 * support(&votes, learnt)) {
        map = learnt;
        map->pooled = !labelled;
        const bool own = trial->draft.labels && *trial->draft.labels == '[';
        map->labels = own                               ? g_strdup(trial->draft.labels)
                      : labelled && !pictures->numbered ? list_labels(pictures, &votes, true)
                                                        : NULL;
    } else {
        class_map_free(learnt);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(likely); i++) {
        if (likely[i] && likely[i] != map)
            class_map_free(likely[i]);
    }
    g_free(votes.counts);
    g_free(votes.truths);
    return map;
}

/* With `micro`, each class of each picture becomes a picture of one class. */
static GArray *select_annotations(const GArray *all, const int32_t *to_model, bool pooled,
                                  guint count, bool micro)
{
    GArray *some = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    for (guint i = 0; i < all->len; i++) {
        struct annotation each = g_array_index(all, struct annotation, i);
        const guint id = to_model ? (guint)to_model[each.class_id] : each.class_id;
        if (each.picture >= count || (id >= MAX_CLASSES && (to_model || !pooled)))
            continue;
        each.picture += micro && !pooled ? id * count : 0;
        each.class_id = micro || pooled ? 0 : id;
        g_array_append_val(some, each);
    }
    return some;
}

double score_trial(const dataset_t *pictures, const struct trial *trial, const class_map_t *map,
                   guint count, bool micro)
{
    const bool pooled = !map || map->pooled;
    g_autoptr(GArray) truths =
        select_annotations(pictures->truths, map ? map->to_model : NULL, pooled, count, micro);
    g_autoptr(GArray) found = select_annotations(trial->found, NULL, pooled, count, micro);
    guint classes = 1;
    for (guint i = 0; i < truths->len; i++)
        classes = MAX(classes, g_array_index(truths, struct annotation, i).class_id + 1);
    g_autofree struct score *scores = score_annotations(&boxes_only, truths, found, classes);
    const double score = scores[classes].figures[AP];
    return trial->model && !isnan(score) ? score : 0;
}
