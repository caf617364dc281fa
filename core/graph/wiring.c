#include "graph/build.h"

#include <string.h>

struct wiring {
    fv_report *report;
    const GPtrArray *steps; /* as written, disabled ones too */
    GPtrArray *path;        /* the steps being visited, each read by the one before it */
    GPtrArray *visited;
    GPtrArray *ordered;
};

static fv_step *find_step(const struct wiring *wiring, const fv_value *name)
{
    if (!fv_value_expect(wiring->report, name, FV_VALUE_TEXT, "'from'", "a step's name or a list"))
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *numbered = g_strconcat(name->text, "#", NULL);
    bool ambiguous = false;
    for (guint i = 0; i < wiring->steps->len; i++) {
        fv_step *step = wiring->steps->pdata[i];
        if (strcmp(step->name, name->text) == 0)
            return step;
        ambiguous |= g_str_has_prefix(step->name, numbered);
        g_ptr_array_add(names, (char *)step->name);
    }
    if (ambiguous)
        fv_report_error(wiring->report, name->place,
                        "more than one step is a '%s'; give the one that you mean a 'name'",
                        name->text);
    else
        fv_report_error(wiring->report, name->place, "this stream has no step '%s'; %s", name->text,
                        fv_report_suggest(wiring->report, name->text, names));
    return NULL;
}

/* The steps that `step` names, or else the one written before it. */
static GPtrArray *written_inputs(const struct wiring *wiring, const fv_step *step)
{
    GPtrArray *inputs = g_ptr_array_new();
    const fv_value *from = step->from;
    const bool several = from && from->kind == FV_VALUE_LIST;
    for (size_t i = 0; !fv_value_is_blank(from) && i < (several ? from->count : 1); i++) {
        fv_step *input = find_step(wiring, several ? from->items[i] : from);
        if (input && !g_ptr_array_find(inputs, input, NULL))
            g_ptr_array_add(inputs, input);
    }
    guint position = 0;
    g_ptr_array_find((GPtrArray *)wiring->steps, step, &position);
    if (inputs->len == 0 && position > 0)
        g_ptr_array_add(inputs, wiring->steps->pdata[position - 1]);
    return inputs;
}

/* The cycle is the end of the path, from `start` on. */
static void report_cycle(const struct wiring *wiring, guint start)
{
    const fv_step *first = wiring->path->pdata[start], *blamed = first;
    g_autoptr(GString) cycle = g_string_new(first->name);
    for (guint i = wiring->path->len; i-- > start;) {
        const fv_step *step = wiring->path->pdata[i];
        g_string_append_printf(cycle, " -> %s", step->name);
        if (!fv_value_is_blank(step->from))
            blamed = step;
    }
    fv_report_error(wiring->report, blamed->from ? blamed->from->place : blamed->place,
                    "these steps form a cycle: %s; make '%s' read from a step before it",
                    cycle->str, blamed->name);
}

static void add_input(GPtrArray *inputs, fv_step *input)
{
    if (!g_ptr_array_find(inputs, input, NULL))
        g_ptr_array_add(inputs, input);
}

static void visit(struct wiring *wiring, fv_step *step)
{
    if (g_ptr_array_find(wiring->visited, step, NULL))
        return;
    g_ptr_array_add(wiring->path, step);
    g_autoptr(GPtrArray) written = written_inputs(wiring, step);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0; i < written->len; i++) {
        fv_step *input = written->pdata[i];
        guint start;
        if (g_ptr_array_find(wiring->path, input, &start)) {
            report_cycle(wiring, start);
            continue;
        }
        visit(wiring, input);
        if (input->enabled)
            add_input(inputs, input);
        for (size_t j = 0; !input->enabled && j < input->input_count; j++)
            add_input(inputs, input->inputs[j]);
    }
    step->input_count = inputs->len;
    step->inputs = FV_ARENA_NEW(wiring->report->arena, fv_step *, inputs->len);
    for (guint i = 0; i < inputs->len; i++) {
        step->inputs[i] = inputs->pdata[i];
        step->inputs[i]->reader_count += step->enabled;
    }
    g_ptr_array_remove_index(wiring->path, wiring->path->len - 1);
    g_ptr_array_add(wiring->visited, step);
    if (step->enabled)
        g_ptr_array_add(wiring->ordered, step);
}

/* The stream's one source is its first enabled step, and everything else descends from it. */
static void check_source(fv_report *report, const GPtrArray *steps, bool wired_well)
{
    bool first = true;
    for (guint i = 0; i < steps->len; i++) {
        const fv_step *step = steps->pdata[i];
        if (!step->enabled)
            continue;
        const uint32_t flags = step->plugin ? step->plugin->flags : FV_ANY_PLACE;
        if (first && !(flags & (FV_SOURCE | FV_ANY_PLACE)))
            fv_report_error(report, step->place,
                            "a stream starts with a source; put 'decode' or 'input' before '%s'",
                            step->name);
        else if (!first && (flags & FV_SOURCE))
            fv_report_error(report, step->place,
                            "'%s' is a source, and a stream has one; give it a stream of its own",
                            step->name);
        else if (!first && wired_well && step->input_count == 0)
            fv_report_error(report, step->place,
                            "'%s' has no enabled step to read from; correct its 'from'",
                            step->name);
        if (first && step->when)
            fv_report_error(report, fv_step_place(step, "when"),
                            "a source has no events to wait for; remove 'when'");
        first = false;
    }
}

void fv_graph_wire(fv_report *report, fv_graph *graph, const GPtrArray *steps)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    struct wiring wiring = {report, steps, path, visited, ordered};
    const size_t errors_before = report->error_count;
    for (guint i = 0; i < steps->len; i++)
        visit(&wiring, steps->pdata[i]);
    check_source(report, steps, report->error_count == errors_before);

    graph->step_count = ordered->len;
    graph->steps = FV_ARENA_NEW(report->arena, fv_step *, ordered->len);
    for (guint i = 0; i < ordered->len; i++) {
        graph->steps[i] = ordered->pdata[i];
        graph->steps[i]->index = i;
    }
}
