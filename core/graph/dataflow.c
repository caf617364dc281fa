#include "base/properties.h"
#include "graph/build.h"
#include "graph/node.h"
#include "graph/python_step.h"
#include "model/labels.h"

#include <string.h>

#define EVERYTHING UINT32_MAX

/* What is known to reach a step. */
struct flow {
    uint32_t products;
    GPtrArray *earlier;     /* the steps that it descends from */
    GPtrArray *pictured;    /* those of them whose image it can still ask for */
    GPtrArray *hiders;      /* those of them that hide things, as `blur` does */
    GPtrArray *cards;       /* of their models */
    GPtrArray *undecoded;   /* those of the cards whose tensors are still to be read */
    GPtrArray *unread;      /* the steps that made those tensors */
    const fv_step *decoder; /* the last step that read some */
    const fv_step *origin;  /* of the source image, if that is no longer the stream's source */
    bool any_label;         /* some of them make objects with labels of their own */
    bool lost_events;       /* a patch has removed steps, whose events others may still name */
    bool lost_card;         /* a model's card could not be read */
};

static const struct {
    uint32_t product;
    const char *noun;
} products[] = {
    {FV_IMAGE, "an image"},  {FV_TENSORS, "a model's tensors"},
    {FV_OBJECTS, "objects"}, {FV_TRACKS, "tracks"},
    {FV_EVENTS, "events"},   {FV_PAYLOAD, "a payload"},
};

static void unite(GPtrArray *ours, const GPtrArray *theirs)
{
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ours->len; i++)
        g_hash_table_add(present, ours->pdata[i]);
    for (guint i = 0; i < theirs->len; i++) {
        if (g_hash_table_add(present, theirs->pdata[i]))
            g_ptr_array_add(ours, theirs->pdata[i]);
    }
}

/* A join gets the images of the branch that has hidden the most, which must be all there is. */
static guint count_hiders(fv_report *report, const fv_step *step, const struct flow *leaving,
                          GPtrArray *hiders)
{
    guint most = 0;
    for (size_t i = 0; i < step->input_count; i++) {
        const GPtrArray *own = leaving[step->inputs[i]->index].hiders;
        unite(hiders, own);
        most = MAX(most, own->len);
    }
    if (most < hiders->len)
        fv_report_error(report, fv_step_place(step, "from"),
                        "these branches hide different things, so each shows what another hides; "
                        "put '%s' after the join",
                        ((const fv_step *)hiders->pdata[hiders->len - 1])->name);
    return most;
}

static struct flow arriving_at(fv_report *report, const fv_step *step, const struct flow *leaving)
{
    /* A step with no input is the source, or follows an error that hides what it would get. */
    const bool lost = step->input_count == 0 && step->index > 0;
    struct flow flow = {.products = lost                     ? EVERYTHING
                                    : step->input_count == 0 ? FV_IMAGE
                                                             : 0,
                        .earlier = g_ptr_array_new(),
                        .pictured = g_ptr_array_new(),
                        .hiders = g_ptr_array_new(),
                        .cards = g_ptr_array_new(),
                        .undecoded = g_ptr_array_new(),
                        .unread = g_ptr_array_new(),
                        .lost_card = lost};
    const guint most_hiders = count_hiders(report, step, leaving, flow.hiders);
    for (size_t i = 0; i < step->input_count; i++) {
        const struct flow *input = &leaving[step->inputs[i]->index];
        if (i > 0 && input->origin != flow.origin)
            fv_report_error(report, fv_step_place(step, "from"),
                            "these branches have different source images, since '%s' makes a new "
                            "one; branch after it, or give it a 'geometry'",
                            (input->origin ? input->origin : flow.origin)->name);
        flow.origin = input->origin;
        flow.decoder = input->decoder ? input->decoder : flow.decoder;
        const bool exposed = input->hiders->len < most_hiders;
        flow.products |= input->products & (exposed ? ~(uint32_t)FV_PAYLOAD : EVERYTHING);
        flow.any_label |= input->any_label;
        flow.lost_card |= input->lost_card;
        unite(flow.earlier, input->earlier);
        if (!exposed)
            unite(flow.pictured, input->pictured);
        unite(flow.cards, input->cards);
        unite(flow.undecoded, input->undecoded);
        unite(flow.unread, input->unread);
    }
    return flow;
}

static const char *maker_of(fv_report *report, const fv_registry *registry, uint32_t product)
{
    for (guint i = 0; i < registry->plugins->len; i++) {
        const fv_plugin *plugin = registry->plugins->pdata[i];
        if ((plugin->makes & product) && !(plugin->flags & FV_SOURCE))
            return fv_arena_take(report->arena, g_strdup_printf("'%s'", plugin->name));
    }
    return "a step that makes them";
}

static const char *python_hint(fv_report *report, const struct flow *flow, uint32_t product)
{
    for (guint i = flow->earlier->len; product == FV_OBJECTS && i-- > 0;) {
        const fv_plugin *plugin = ((const fv_step *)flow->earlier->pdata[i])->plugin;
        if (plugin && fv_python_definition_of(plugin))
            return fv_arena_take(
                report->arena,
                g_strdup_printf(", or give '%s' @fovea.step(makes=\"objects\")", plugin->name));
    }
    return "";
}

static bool lists_events(const fv_property *property)
{
    return property->type == FV_TYPE_TEXTS && property->needs == FV_EVENTS;
}

static void check_needs(fv_report *report, const fv_registry *registry, const fv_step *step,
                        const struct flow *flow)
{
    uint32_t needs = step->plugin->needs;
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (!lists_events(property) && !(property->needs & FV_LATER) &&
            !fv_value_is_blank(fv_value_get(step->settings, property->name)))
            needs |= property->needs;
    }
    const uint32_t missing = needs & ~flow->products;
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        const uint32_t product = products[i].product;
        if (missing & product)
            fv_report_error(report, step->place,
                            "'%s' needs %s, and no step before it makes any; put %s before it%s",
                            step->plugin->name, products[i].noun,
                            maker_of(report, registry, product),
                            python_hint(report, flow, product));
    }
    if ((missing & FV_UNDECODED) && !(missing & FV_TENSORS))
        fv_report_error(report, step->place,
                        "'%s' has no tensors left to read; put it after an 'infer' whose card "
                        "names no 'decoder'",
                        step->plugin->name);
    if (!(needs & FV_TENSORS) || (missing & (FV_TENSORS | FV_UNDECODED)))
        return;
    if (flow->decoder && flow->undecoded->len == 0 &&
        !(flow->products & (FV_DECODABLE | FV_UNDECODED)))
        fv_report_error(report, step->place,
                        "'%s' has used up the model's tensors; to read them again, branch with "
                        "'from' the step that runs the model",
                        flow->decoder->name);
    else if (missing & FV_DECODABLE)
        fv_report_error(report, step->place,
                        "'%s' cannot tell how to read the tensors; give the step that runs the "
                        "model 'output: {decoder: ..., labels: ...}'",
                        step->plugin->name);
}

static void add_labels(GPtrArray *labels, fv_texts texts)
{
    for (size_t i = 0; i < texts.count; i++) {
        if (*texts.items[i])
            g_ptr_array_add(labels, (char *)texts.items[i]);
    }
}

static void check_labels(fv_report *report, const fv_value *given, const GPtrArray *cards,
                         bool lost_card)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    bool unlabelled = false;
    for (guint i = 0; i < cards->len; i++) {
        const fv_card *card = cards->pdata[i];
        add_labels(known, card->labels);
        unlabelled |= card->labels.count == 0;
    }
    /* With the model missing, a near miss of a common label is still worth a word. */
    const bool guessing = lost_card || cards->len == 0;
    if (guessing)
        add_labels(known, fv_coco_labels());

    const bool several = given->kind == FV_VALUE_LIST;
    for (size_t i = 0; i < (several ? given->count : 1); i++) {
        const fv_value *label = several ? given->items[i] : given;
        if (label->kind != FV_VALUE_TEXT || strcmp(label->text, "*") == 0 ||
            g_ptr_array_find_with_equal_func(known, label->text, g_str_equal, NULL) ||
            (unlabelled && strspn(label->text, "0123456789") == strlen(label->text)))
            continue;
        if (!guessing)
            fv_report_error(report, label->place,
                            "no model that this step reads has a label '%s'; %s", label->text,
                            known->len ? fv_report_suggest(report, label->text, known)
                                       : "give its card 'labels', or use class numbers");
        else if (fv_closest_word(label->text, known))
            fv_report_warning(report, label->place, "the label '%s' looks misspelt; %s",
                              label->text, fv_report_suggest(report, label->text, known));
    }
}

static void find_earlier(fv_report *report, const fv_value *name, const struct flow *flow,
                         bool for_image)
{
    const GPtrArray *steps = for_image ? flow->pictured : flow->earlier;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < steps->len; i++) {
        fv_step *step = steps->pdata[i];
        if (strcmp(step->name, name->text) == 0) {
            step->keeps_image |= for_image;
            return;
        }
        g_ptr_array_add(names, (char *)step->name);
    }
    fv_report_error(report, name->place, "%s '%s' reaches this one; %s",
                    for_image ? "no image of a step" : "no step", name->text,
                    fv_report_suggest(report, name->text, names));
}

static void check_event(fv_report *report, const char *word, fv_place place,
                        const struct flow *flow)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    bool unlisted = flow->products == EVERYTHING || flow->lost_events;
    for (guint i = 0; i < flow->earlier->len; i++) {
        const fv_step *step = flow->earlier->pdata[i];
        const fv_plugin *plugin = step->plugin;
        const bool raises = plugin && ((plugin->makes | plugin->needs) & FV_EVENTS);
        if (!raises && !(plugin && step->input_count == 0))
            continue;
        g_ptr_array_add(known, (char *)step->name);
        for (const char *const *type = plugin->events; type && *type; type++)
            g_ptr_array_add(known, (char *)*type);
        unlisted |= raises && !plugin->events;
    }
    /* Any source may raise these two. */
    g_ptr_array_add(known, "online");
    g_ptr_array_add(known, "offline");
    /* And core these, on any live stream. */
    g_ptr_array_add(known, "output_down");
    g_ptr_array_add(known, "output_up");
    g_ptr_array_add(known, "restart");
    if (!unlisted && !g_ptr_array_find_with_equal_func(known, word, g_str_equal, NULL))
        fv_report_error(report, place, "no step before this one raises an event '%s'; %s", word,
                        fv_report_suggest(report, word, known));
}

static void check_events(fv_report *report, const fv_value *given, const struct flow *flow)
{
    const bool several = given->kind == FV_VALUE_LIST;
    for (size_t i = 0; i < (several ? given->count : 1); i++) {
        const fv_value *word = several ? given->items[i] : given;
        if (word->kind == FV_VALUE_TEXT && strcmp(word->text, "*") != 0)
            check_event(report, word->text, word->place, flow);
    }
}

static const fv_value *named_maker(const fv_step *step)
{
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        const fv_value *value = fv_value_get(step->settings, property->name);
        if (property->type == FV_TYPE_STEP && property->needs == FV_TENSORS &&
            !fv_value_is_blank(value) && value->kind == FV_VALUE_TEXT)
            return value;
    }
    return NULL;
}

/* Of the detectors whose tensors a step decodes. */
static GPtrArray *cards_decoded_by(const fv_step *step, const struct flow *flow)
{
    const fv_value *named = named_maker(step);
    for (guint i = 0; named && i < flow->unread->len; i++) {
        const fv_step *maker = flow->unread->pdata[i];
        if (!maker->cards || strcmp(maker->name, named->text) != 0)
            continue;
        GPtrArray *cards = g_ptr_array_new();
        for (size_t j = 0; j < maker->plugin->properties.count; j++) {
            if (maker->cards[j])
                g_ptr_array_add(cards, (fv_card *)maker->cards[j]);
        }
        return cards;
    }
    return g_ptr_array_ref(flow->undecoded);
}

static void check_references(fv_report *report, const fv_step *step, const struct flow *flow)
{
    const fv_property_list *table = &step->plugin->properties;
    const bool decodes = step->plugin->needs & FV_DECODABLE;
    g_autoptr(GPtrArray) decoded = cards_decoded_by(step, flow);
    for (size_t i = 0; step->when && step->input_count > 0 && i < step->when->count; i++)
        check_event(report, step->when->items[i]->text, step->when->items[i]->place, flow);
    for (size_t i = 0; i < table->count; i++) {
        const fv_value *value = fv_value_get(step->settings, table->items[i].name);
        if (fv_value_is_blank(value))
            continue;
        if (table->items[i].type == FV_TYPE_LABELS && (decodes || !flow->any_label))
            check_labels(report, value, decodes ? decoded : flow->cards, flow->lost_card);
        if (table->items[i].type == FV_TYPE_STEP && value->kind == FV_VALUE_TEXT)
            find_earlier(report, value, flow, !table->items[i].needs);
        if (lists_events(&table->items[i]))
            check_events(report, value, flow);
    }
}

/* A classifier's labels are not those of any object. */
static void forget_undecoded(GPtrArray *cards)
{
    for (guint i = cards->len; i-- > 0;) {
        if (!((const fv_card *)cards->pdata[i])->decoder)
            g_ptr_array_remove_index(cards, i);
    }
}

/* FV_DECODABLE or FV_UNDECODED, by its model; 0 if it has none. */
static uint32_t kind_of_tensors(const fv_step *maker)
{
    for (size_t i = 0; maker->cards && i < maker->plugin->properties.count; i++) {
        if (maker->cards[i])
            return maker->cards[i]->decoder ? FV_DECODABLE : FV_UNDECODED;
    }
    return 0;
}

static bool comes_before_another(const fv_step *maker, const GPtrArray *makers,
                                 const struct flow *flows)
{
    for (guint i = 0; i < makers->len; i++) {
        const fv_step *other = makers->pdata[i];
        if (other != maker && g_ptr_array_find(flows[other->index].earlier, maker, NULL))
            return true;
    }
    return false;
}

/* Each detector has a decoder of its own, so one step can read them all. Nothing tells whether
 * other tensors are scores, text or a map, but their place. */
static void choose_tensors(fv_report *report, fv_step *step, struct flow *flow,
                           const struct flow *flows)
{
    const uint32_t kinds = step->plugin->needs & (FV_DECODABLE | FV_UNDECODED);
    const fv_value *named = named_maker(step);
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    for (guint i = 0; (kinds || named || step->consumes_tensors) && i < flow->unread->len; i++) {
        const fv_step *maker = flow->unread->pdata[i];
        if ((!kinds || (kinds & kind_of_tensors(maker)) || !kind_of_tensors(maker)) &&
            (!named || strcmp(named->text, maker->name) == 0))
            g_ptr_array_add(fitting, (fv_step *)maker);
    }
    if (named && fitting->len == 0 && report->error_count == 0)
        fv_report_error(
            report, named->place,
            "'%s' has no tensors left that '%s' can read; name a step that runs a model",
            named->text, step->plugin->name);
    const fv_step *source = fv_item_at(flow->earlier, 0);
    const bool may_be_sent = source && source->plugin && (source->plugin->flags & FV_APPLICATION);
    if (step->consumes_tensors && fitting->len == 0 && !may_be_sent && report->error_count == 0)
        fv_report_error(
            report, step->place,
            "no tensors are left for '%s'; put it right after the step that makes them, "
            "or on a branch from that",
            step->name);
    if (fitting->len == 0)
        return;
    step->tensor_steps = FV_ARENA_NEW(report->arena, const fv_step *, fitting->len + 1);
    for (guint i = 0, count = 0; i < fitting->len; i++) {
        fv_step *maker = fitting->pdata[i];
        if (!(kinds & FV_DECODABLE) && comes_before_another(maker, fitting, flows)) {
            maker->passed_by = kinds ? step : maker->passed_by;
            continue;
        }
        maker->tensors_read = true;
        step->tensor_steps[count++] = maker;
        if (kinds || step->consumes_tensors)
            g_ptr_array_remove(flow->unread, maker);
    }
}

static void check_shown_tensors(fv_report *report, const fv_step *step, const struct flow *flows)
{
    const GPtrArray *hiders = flows[step->index].hiders;
    const bool shows = step->shows_tensors || (step->plugin->makes & FV_IMAGE);
    for (const fv_step **maker = step->tensor_steps; shows && maker && *maker; maker++) {
        if (flows[(*maker)->index].hiders->len >= hiders->len)
            continue;
        const char *hider = ((const fv_step *)hiders->pdata[hiders->len - 1])->name;
        fv_report_error(report, step->place,
                        "'%s' would show what '%s' hides, since '%s' saw the frame before it; put "
                        "'%s' after '%s'",
                        step->name, hider, (*maker)->name, (*maker)->name, hider);
    }
}

static void add_unread(const fv_step *step, struct flow *flow)
{
    if (step->replaces_source)
        g_ptr_array_set_size(flow->unread, 0);
    if (step->plugin->makes & FV_TENSORS)
        g_ptr_array_add(flow->unread, (fv_step *)step);
    for (guint i = 0; i < flow->unread->len; i++) {
        const fv_step *maker = flow->unread->pdata[i];
        flow->products |= kind_of_tensors(maker);
        for (size_t j = 0; maker->cards && j < maker->plugin->properties.count; j++) {
            if (maker->cards[j] && !g_ptr_array_find(flow->undecoded, maker->cards[j], NULL))
                g_ptr_array_add(flow->undecoded, (fv_card *)maker->cards[j]);
        }
    }
}

static void add_products(const fv_step *step, struct flow *flow)
{
    const fv_plugin *plugin = step->plugin;
    if (step->replaces_source || (plugin->flags & FV_REPLACES_SOURCE))
        g_ptr_array_set_size(flow->pictured, 0);
    if (plugin->flags & FV_REPLACES_SOURCE) {
        g_ptr_array_add(flow->hiders, (fv_step *)step);
        flow->products &= ~FV_PAYLOAD;
    }
    if (step->replaces_source) {
        flow->products &= FV_IMAGE | FV_EVENTS;
        g_ptr_array_set_size(flow->cards, 0);
        flow->origin = step;
    }
    if (step->replaces_source || (plugin->needs & FV_DECODABLE)) {
        flow->products &= ~FV_DECODABLE;
        flow->decoder = step;
        g_ptr_array_set_size(flow->undecoded, 0);
    }
    if (step->consumes_tensors)
        flow->products &= ~(FV_DECODABLE | FV_UNDECODED);
    if (plugin->needs & FV_UNDECODED) {
        flow->products &= ~FV_UNDECODED;
        flow->decoder = step;
        forget_undecoded(flow->cards);
        forget_undecoded(flow->undecoded);
    }
    if (plugin->makes & FV_TENSORS)
        flow->decoder = NULL;
    flow->products |= plugin->makes;
    flow->any_label |= (plugin->makes & FV_OBJECTS) && !(plugin->needs & FV_DECODABLE);
    for (size_t i = 0; i < plugin->properties.count; i++) {
        if (plugin->properties.items[i].type != FV_TYPE_MODEL)
            continue;
        const fv_card *card = step->cards ? step->cards[i] : NULL;
        if (card) {
            g_ptr_array_add(flow->cards, (fv_card *)card);
            g_ptr_array_add(flow->undecoded, (fv_card *)card);
        }
        flow->lost_card |= !step->sound && !(card && card->labels.count);
        if (!step->sound || (card && card->decoder))
            flow->products |= FV_DECODABLE;
        if (!step->sound || (card && !card->decoder))
            flow->products |= FV_UNDECODED;
    }
}

/* An application may take the tensors from its results, which is likely if no step sends any out.
 */
static bool is_wasted(const fv_graph *graph, const fv_step *maker, const struct flow *flows)
{
    bool sends = false;
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        const bool later = i != maker->index && g_ptr_array_find(flows[i].earlier, maker, NULL);
        if (!step->sound || (later && (step->plugin->flags & FV_APPLICATION)) ||
            (later && (step->plugin->needs & FV_TENSORS) && !step->tensor_steps))
            return false;
        sends |= (step->plugin->flags & FV_SINK) || step->is_sink;
    }
    return sends;
}

static void check_tensors_are_read(fv_report *report, const fv_graph *graph, const fv_step *step,
                                   const struct flow *flows)
{
    if (step->tensors_read || !step->plugin || !(step->plugin->makes & FV_TENSORS))
        return;
    const uint32_t kind = kind_of_tensors(step);
    if (step->passed_by)
        fv_report_warning(report, step->place,
                          "no step reads the tensors of '%s', since '%s' takes a nearer "
                          "model's; give it a '%s' of its own",
                          step->name, step->passed_by->name, step->passed_by->plugin->name);
    else if (kind && report->error_count == 0 && is_wasted(graph, step, flows))
        fv_report_warning(report, step->place,
                          "no step reads the tensors of '%s', so its model runs for nothing; put "
                          "%s after it",
                          step->name,
                          kind == FV_DECODABLE ? "'boxes'"
                                               : "a step such as 'boxes', 'classify' or "
                                                 "'write_tensors'");
}

static void check_later_needs(fv_report *report, const fv_registry *registry, const fv_graph *graph,
                              const fv_step *step, const struct flow *flows)
{
    uint32_t made = 0;
    for (size_t i = step->index + 1; i < graph->step_count; i++) {
        if (g_ptr_array_find(flows[i].earlier, step, NULL))
            made |= graph->steps[i]->plugin ? graph->steps[i]->plugin->makes : EVERYTHING;
    }
    for (size_t i = 0; step->sound && i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (!(property->needs & FV_LATER) || property->type != FV_TYPE_BOOL ||
            !FV_FIELD(bool, step->state, property))
            continue;
        for (size_t j = 0; j < G_N_ELEMENTS(products); j++) {
            if (property->needs & ~made & products[j].product)
                fv_report_error(report, fv_step_place(step, property->name),
                                "'%s' needs a later step that makes %s; add %s", property->name,
                                products[j].noun, maker_of(report, registry, products[j].product));
        }
    }
}

void fv_graph_check_dataflow(fv_report *report, const fv_registry *registry, const fv_graph *graph)
{
    g_autofree struct flow *flows = g_new0(struct flow, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        fv_step *step = graph->steps[i];
        struct flow *flow = &flows[i];
        *flow = arriving_at(report, step, flows);
        flow->lost_events = graph->lost_steps;
        if (step->plugin) {
            fv_node_check(report, graph, step);
            check_needs(report, registry, step, flow);
            check_references(report, step, flow);
            choose_tensors(report, step, flow, flows);
            check_shown_tensors(report, step, flows);
            add_products(step, flow);
            add_unread(step, flow);
        } else {
            flow->products = EVERYTHING;
            flow->lost_card = true;
        }
        g_ptr_array_add(flow->earlier, step);
        g_ptr_array_add(flow->pictured, step);
    }
    for (size_t i = 0; i < graph->step_count; i++) {
        check_tensors_are_read(report, graph, graph->steps[i], flows);
        if (graph->steps[i]->plugin)
            check_later_needs(report, registry, graph, graph->steps[i], flows);
    }
    for (size_t i = 0; i < graph->step_count; i++) {
        g_ptr_array_unref(flows[i].earlier);
        g_ptr_array_unref(flows[i].pictured);
        g_ptr_array_unref(flows[i].hiders);
        g_ptr_array_unref(flows[i].cards);
        g_ptr_array_unref(flows[i].undecoded);
        g_ptr_array_unref(flows[i].unread);
    }
}
