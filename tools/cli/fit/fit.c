#include "fit/fit.h"

#include "fit/search.h"
#include "measure/json.h"

#include <stdio.h>
#include <string.h>

enum {
    RUNNERS_UP = 4,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_inspection, fv_inspection_free)

static void append_difference(GString *text, const char *key, const char *ours, const char *best)
{
    if (strcmp(ours, best) != 0)
        g_string_append_printf(text, "%s%s%s", text->len ? ", " : "", key, ours);
}

static void print_runner_up(const struct trial *trial, const fv_draft *best, bool guessed)
{
    const fv_draft *draft = &trial->draft;
    g_autoptr(GString) text = g_string_new(NULL);
    append_difference(text, "color: ", draft->color, best->color);
    append_difference(text, "", draft->fit, best->fit);
    append_difference(text, *draft->normalization ? "" : "mean: 0, std: 1", draft->normalization,
                      best->normalization);
    if (draft->width != best->width || draft->height != best->height)
        g_string_append_printf(text, "%swidth: %d, height: %d", text->len ? ", " : "", draft->width,
                               draft->height);
    append_difference(text, "decoder: ", draft->decoder, best->decoder);
    append_difference(text, *draft->output ? "" : "no keys for it", draft->output, best->output);
    printf("#   %5.2f  %s%s\n", trial->score, text->str,
           guessed ? " (the guess without --fit)" : "");
}

static void print_card(const char *model, const trials_t *trials, const GPtrArray *ranking,
                       const class_map_t *map, bool labelled)
{
    const struct trial *best = ranking->pdata[0];
    g_autofree char *name = g_path_get_basename(model);
    g_autoptr(json_t) file = json_of_text(name);
    fputs("file: ", stdout);
    json_dumpf(file, stdout, JSON_ENCODE_ANY);
    printf("\n# The best of %u cards, read as %s: %.2f mAP on %u pictures%s.\n", trials->all->len,
           best->draft.family, best->score, best->done,
           labelled ? "" : ", against the bundled detectors");
    if (ranking->len > 1)
        printf("# The runners-up, by what differs%s:\n",
               best->score - ((struct trial *)ranking->pdata[1])->score < 1
                   ? "; a point or less may be chance"
                   : "");
    for (guint i = 1; i < ranking->len; i++) {
        const struct trial *trial = ranking->pdata[i];
        const bool guessed = trial == trials->all->pdata[0] && trial->draft.evidence > FV_POSSIBLE;
        if (i <= RUNNERS_UP || guessed)
            print_runner_up(trial, &best->draft, guessed);
    }
    fv_draft draft = best->draft;
    draft.labels = map->labels;
    if (map->learnt && g_strcmp0(map->labels, best->draft.labels) != 0 && map->labels)
        puts("# The labels are a guess: each is that of the boxes on which its class was found.");
    g_autofree char *keys = fv_draft_to_yaml(&draft);
    fputs(keys, stdout);
}

fv_status fit_card(const char *model, const char *dataset, guint most_pictures)
{
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    g_autoptr(fv_inspection) inspection = NULL;
    FV_TRY(fv_catalog_inspect(catalog, model, &inspection));
    if (!fv_inspection_image(inspection))
        return fv_fail(FV_FAILED, "%s takes no image", model);
    g_autoptr(dataset_t) pictures = NULL;
    bool labelled = false;
    FV_TRY(pictures_load(dataset, most_pictures, &pictures, &labelled));
    g_autoptr(trials_t) trials = NULL;
    FV_TRY(trials_new(inspection, pictures, &trials));
    g_autoptr(GPtrArray) ranking = NULL;
    g_autoptr(class_map_t) map = NULL;
    const fv_status status = search_cards(trials, labelled, &ranking, &map);
    console_show_progress(NULL);
    if (status != FV_OK)
        return fv_fail(status, "%s: %s", model, fv_error_message());
    fv_log(FV_LOG_DEBUG, "%u inferences", trials->inferences);
    print_card(model, trials, ranking, map, labelled);
    return FV_OK;
}
