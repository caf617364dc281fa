#include "graph/bare_models.h"

#include "base/document.h"
#include "graph/graph.h"
#include "model/inspection.h"
#include "model/own_card.h"
#include "model/store.h"

#include <string.h>

/* In the report's arena, and shared by the copies of a stream. */
struct guessed {
    const char *failure;
    const char *family, *yaml; /* NULL if it is of no known kind */
    bool by_names, labelled, detects;
};

static const fv_card *card_of(const fv_step *step)
{
    for (size_t i = 0; step->cards && i < step->plugin->properties.count; i++) {
        if (step->cards[i])
            return step->cards[i];
    }
    return NULL;
}

static uint32_t needs_of(const fv_step *step)
{
    if (!step->enabled || !step->plugin)
        return 0;
    const bool fed = card_of(step) && !fv_value_is_blank(fv_value_get(step->settings, "feed"));
    return fed ? FV_UNDECODED : step->plugin->needs & (FV_DECODABLE | FV_UNDECODED);
}

enum demand {
    UNWANTED,
    OPTIONAL, /* a step decodes after it, but has another model to read */
    REQUIRED,
};

/* A model whose tensors some step may take as they are is left as it is. */
static enum demand demand_for(const GPtrArray *steps, guint maker)
{
    uint32_t first = 0, all = 0;
    bool alone = true;
    for (guint i = maker; i-- > 0 && !(needs_of(steps->pdata[i]) & FV_DECODABLE);)
        alone &= !card_of(steps->pdata[i]) || !card_of(steps->pdata[i])->decoder;
    for (guint i = maker + 1; i < steps->len; i++) {
        all |= needs_of(steps->pdata[i]);
        first = first ? first : all;
        alone &= first || !card_of(steps->pdata[i]);
    }
    return first == FV_DECODABLE && alone ? REQUIRED : all == FV_DECODABLE ? OPTIONAL : UNWANTED;
}

/* Neither the step nor the file's metadata says how to feed it. */
static bool is_undescribed(const fv_registry *registry, const fv_step *step, const fv_card *card)
{
    if (fv_value_get(step->settings, "input") || fv_value_get(step->settings, "feed"))
        return false;
    g_autofree char *path = fv_store_find(card);
    g_autofree char *own = path ? fv_own_card(registry->engines, path) : NULL;
    return !own;
}

/* The step that reads it next, if that wants the guess of its own callback and nothing else says
 * how to feed the model. */
static const fv_plugin *guessing_reader(const fv_registry *registry, const GPtrArray *steps,
                                        guint maker, const fv_card *card)
{
    const fv_step *reader = NULL;
    for (guint i = maker + 1; i < steps->len && !reader; i++)
        reader = needs_of(steps->pdata[i]) || card_of(steps->pdata[i]) ? steps->pdata[i] : NULL;
    const bool guesses = reader && reader->plugin->flags & FV_GUESSES_INPUT;
    return guesses && is_undescribed(registry, steps->pdata[maker], card) ? reader->plugin : NULL;
}

static const char *keep(fv_report *report, const char *text)
{
    return fv_arena_take(report->arena, g_strdup(text));
}

/* With no `reader`, the decoders guess. */
static struct guessed guess(fv_report *report, const fv_registry *registry, const fv_card *card,
                            const fv_plugin *reader)
{
    g_autoptr(GPtrArray) plugins = g_ptr_array_new(), none = g_ptr_array_new();
    if (reader)
        g_ptr_array_add(plugins, (fv_plugin *)reader);
    g_autoptr(fv_inspection) inspection = NULL;
    if (fv_inspection_new(
            (struct fv_guessers){plugins, reader ? none : registry->decoders, registry->engines},
            card, &inspection) != FV_OK)
        return (struct guessed){.failure = keep(report, fv_error_message())};
    const fv_draft *best = fv_inspection_draft(inspection, 0);
    if (!best || (best->evidence == FV_POSSIBLE && !reader))
        return (struct guessed){0};
    return (struct guessed){.family = keep(report, best->family),
                            .yaml = fv_arena_take(report->arena, fv_draft_to_yaml(best)),
                            .by_names = best->evidence == FV_BY_NAMES,
                            .labelled = best->labels || reader,
                            .detects = !reader};
}

/* The guess, under what the step says. A mean and a deviation only make sense as a pair. */
static const fv_value *merge(fv_report *report, const char *yaml, const fv_value *model,
                             const fv_value *settings)
{
    static const char plain[] = "{mean: 0, std: 1}";
    const fv_value origin = {.place.file = model->text};
    const fv_value *guessed = fv_document_parse(report, yaml, strlen(yaml), &origin);
    fv_value *sections = fv_value_new(report->arena, FV_VALUE_MAP, model, guessed->count);
    for (size_t i = 0; i < guessed->count; i++) {
        const fv_value *given = fv_value_get(settings, guessed->keys[i]->text);
        if (fv_value_get(given, "mean") || fv_value_get(given, "std"))
            given = fv_value_overlay(
                report->arena, fv_document_parse(report, plain, strlen(plain), &origin), given);
        sections->keys[i] = guessed->keys[i];
        sections->items[i] = fv_value_overlay(report->arena, guessed->items[i], given);
    }
    return fv_value_overlay(report->arena, settings, sections);
}

static void tell(fv_report *report, const fv_value *model, const struct guessed *guessed)
{
    g_autofree char *text = g_strdup_printf(
        "'%s' has no card; by its tensors' %s it is guessed to be %s%s; 'fovea models inspect %s%s",
        model->text, guessed->by_names ? "names" : "shapes", guessed->family,
        guessed->labelled ? "" : ", whose classes go by number until 'output' gives 'labels'",
        model->text,
        guessed->detects ? " --fit PICTURES' tests that and prints a card" : "' prints a card");
    if (guessed->by_names)
        fv_log_once(FV_LOG_INFO, "%s", text);
    else
        fv_report_warning(report, model->place, "%s", text);
}

static void complete(fv_report *report, const fv_registry *registry, fv_step *step, size_t property,
                     enum demand demand, const fv_plugin *reader)
{
    const fv_card *card = step->cards[property];
    const fv_value *model =
        fv_value_get(step->settings, step->plugin->properties.items[property].name);
    g_autofree char *path = fv_store_find(card);
    if (!path || !model)
        return;
    if (report->no_models) {
        step->sound = demand != REQUIRED;
        return;
    }
    char *key = g_strdup_printf("%d:%d %dx%d %zu %s", step->place.line, step->place.column,
                                card->input.width, card->input.height, card->labels.count, path);
    struct guessed *guessed = g_hash_table_lookup(report->guesses, key);
    if (!guessed) {
        guessed = FV_ARENA_NEW(report->arena, struct guessed, 1);
        *guessed = guess(report, registry, card, reader);
    }
    g_hash_table_insert(report->guesses, key, guessed);
    const size_t errors_before = report->error_count;
    if (guessed->failure && demand == REQUIRED)
        fv_report_error(report, model->place, "%s", guessed->failure);
    if (guessed->yaml) {
        step->cards[property] =
            fv_card_resolve(report, model, merge(report, guessed->yaml, model, step->settings),
                            registry->decoders, registry->engines);
        tell(report, model, guessed);
    }
    step->sound = report->error_count == errors_before;
}

/* A step that runs a file again for its own ends, as `match` does on its gallery, must feed it as
 * `infer` did, or the two results cannot be compared. */
static void feed_as_before(fv_report *report, const fv_registry *registry, const GPtrArray *steps,
                           guint index, size_t property)
{
    fv_step *step = steps->pdata[index];
    const char *name = step->plugin->properties.items[property].name;
    const fv_value *model = fv_value_get(step->settings, name);
    if (!model || fv_value_get(step->settings, "input"))
        return;
    while (index-- > 0) {
        const fv_step *earlier = steps->pdata[index];
        const fv_value *its = fv_value_get(earlier->settings, "model");
        const fv_value *input = fv_value_get(earlier->settings, "input");
        if (!earlier->enabled || !earlier->sound || !its || g_strcmp0(its->text, model->text) != 0)
            continue;
        if (!input)
            return;
        fv_value *inherited = fv_value_new(report->arena, FV_VALUE_MAP, model, 1);
        inherited->keys[0] = fv_value_new_text(report->arena, model, "input");
        inherited->items[0] = input;
        step->cards[property] = fv_card_resolve(
            report, model, fv_value_overlay(report->arena, inherited, step->settings),
            registry->decoders, registry->engines);
        return;
    }
}

/* Preprocessing gives the warning, since only it knows the input's type and that pictures come. */
static void mark_assumed(fv_report *report, const fv_registry *registry, const GPtrArray *steps,
                         guint maker, size_t property)
{
    fv_step *step = steps->pdata[maker];
    uint32_t needs = 0;
    for (guint i = maker + 1; i < steps->len; i++)
        needs |= needs_of(steps->pdata[i]);
    if (!(needs & FV_UNDECODED) || !is_undescribed(registry, step, step->cards[property]))
        return;
    fv_card *marked = FV_ARENA_NEW(report->arena, fv_card, 1);
    *marked = *step->cards[property];
    marked->input_assumed = true;
    step->cards[property] = marked;
}

void fv_guess_bare_models(fv_report *report, const fv_registry *registry, const GPtrArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        fv_step *step = steps->pdata[i];
        for (size_t j = 0; step->sound && j < step->plugin->properties.count; j++) {
            const fv_card *card = step->cards[j];
            if (!card || card->path || card->decoder)
                continue;
            const enum demand demand = demand_for(steps, i);
            const fv_plugin *reader = guessing_reader(registry, steps, i, card);
            if (demand != UNWANTED || reader)
                complete(report, registry, step, j, demand, reader);
            else if (step->plugin->makes & FV_TENSORS)
                mark_assumed(report, registry, steps, i, j);
            else
                feed_as_before(report, registry, steps, i, j);
        }
    }
}
