#include "series.h"

#include <fovea/notify.h>

#include <math.h>
#include <string.h>

#define OTHER_LABELS "(other)"

/* Besides those that are declared. A label may be a number plate, and so new each time. */
enum {
    MAX_LABELS = 100,
    MAX_SERIES = 1000,
    MAX_OTHER_SERIES = 200,
};

const struct series_kind series_kinds[] = {
    {"fovea_crossings_total", "Objects that crossed a line", "cross", "direction", NULL},
    {"fovea_entries_total", "Objects that entered a zone", "enter", NULL, NULL},
    {"fovea_alerts_total", "Alerts that were raised", "alert", NULL, NULL},
    {"fovea_occupancy", "Objects in a zone, or bays that are taken", "occupancy", NULL, "count"},
    {"fovea_bays_free", "Bays that are free", "occupancy", NULL, "free"},
    {"fovea_bay_occupied", "1 if a bay is taken", "bay", "bay", "occupied"},
    {0},
};

struct series_set {
    GMutex lock;
    GTree *series;
    GPtrArray *any_label; /* counters that were declared without knowing the labels */
    GHashTable *labels;   /* that have come up */
    int declared_count;
};

static int compare_but_label(const struct series *a, const struct series *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    const int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->part, b->part);
}

static int compare(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const int order = compare_but_label(a, b);
    return order ? order
                 : strcmp(((const struct series *)a)->label, ((const struct series *)b)->label);
}

static int compare_to_wanted(const void *series, const void *wanted)
{
    return compare_but_label(wanted, series);
}

static char *valid_text(const char *text)
{
    return g_utf8_make_valid(text ? text : "", -1);
}

static struct series *series_new(const struct series_kind *kind, const char *name, const char *part,
                                 const char *label)
{
    const struct series series = {kind, valid_text(name), valid_text(part),
                                  valid_text(kind->value ? NULL : label), kind->value ? NAN : 0};
    return g_memdup2(&series, sizeof series);
}

static void series_free(void *data)
{
    struct series *series = data;
    g_free(series->name);
    g_free(series->part);
    g_free(series->label);
    g_free(series);
}

static GTree *new_tree(void)
{
    return g_tree_new_full(compare, NULL, NULL, series_free);
}

/* Consumes `wanted`. NULL if it is not there, and the tree has `room` already. */
static struct series *find_or_add(GTree *tree, struct series *wanted, int room)
{
    struct series *found = g_tree_lookup(tree, wanted);
    if (found || g_tree_nnodes(tree) >= room) {
        series_free(wanted);
        return found;
    }
    g_tree_insert(tree, wanted, wanted);
    return wanted;
}

struct series_set *series_set_new(void)
{
    struct series_set *self = g_atomic_rc_box_new(struct series_set);
    *self =
        (struct series_set){.series = new_tree(),
                            .any_label = g_ptr_array_new_with_free_func(series_free),
                            .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return self;
}

struct series_set *series_set_ref(struct series_set *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_set(void *data)
{
    struct series_set *self = data;
    g_tree_unref(self->series);
    g_ptr_array_unref(self->any_label);
    g_hash_table_unref(self->labels);
    g_mutex_clear(&self->lock);
}

void series_set_unref(struct series_set *self)
{
    g_atomic_rc_box_release_full(self, clear_set);
}

static struct series *series_of(const struct series_kind *kind, const fv_event *event,
                                const json_t *data, const char *label)
{
    return series_new(kind, event->name ? event->name : event->step,
                      json_get_text(data, kind->part), label);
}

static void start_at_zero(struct series_set *self, const char *label)
{
    for (guint i = 0; i < self->any_label->len; i++) {
        const struct series *model = self->any_label->pdata[i];
        find_or_add(self->series, series_new(model->kind, model->name, model->part, label),
                    self->declared_count + MAX_SERIES);
    }
}

static void declare(struct series_set *self, const fv_event *event)
{
    json_auto_t *data = json_loads(event->data, 0, NULL);
    for (const struct series_kind *kind = series_kinds; kind->metric; kind++) {
        if (strcmp(kind->type, event->type) != 0)
            continue;
        struct series *series = series_of(kind, event, data, event->label);
        if (strcmp(series->label, "*") == 0)
            g_ptr_array_add(self->any_label, series);
        else
            find_or_add(self->series, series, G_MAXINT);
    }
}

static bool is_declared(const struct series_set *self, const struct series *series)
{
    for (guint i = 0; i < self->any_label->len; i++) {
        if (compare_but_label(self->any_label->pdata[i], series) == 0)
            return true;
    }
    return g_tree_search(self->series, compare_to_wanted, series);
}

void series_set_declare(struct series_set *self, const fv_pipeline *pipeline, size_t stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autoptr(GTree) earlier = self->series;
    self->series = new_tree();
    g_ptr_array_set_size(self->any_label, 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const fv_event *const *events;
    for (size_t step = 0; (events = fv_pipeline_declared_events(pipeline, stream, step)); step++) {
        for (; *events; events++) {
            if (g_hash_table_add(seen, (void *)*events))
                declare(self, *events);
        }
    }
    self->declared_count = g_tree_nnodes(self->series);
    for (GTreeNode *node = g_tree_node_first(earlier); node; node = g_tree_node_next(node)) {
        const struct series *old = g_tree_node_value(node);
        if (is_declared(self, old))
            find_or_add(self->series, series_new(old->kind, old->name, old->part, old->label),
                        G_MAXINT)
                ->value = old->value;
    }
    GHashTableIter labels;
    g_hash_table_iter_init(&labels, self->labels);
    for (void *label; g_hash_table_iter_next(&labels, &label, NULL);)
        start_at_zero(self, label);
}

/* A track mostly starts a while before it is counted, which gives a scrape time to see the 0. */
static bool admit_label(struct series_set *self, const char *label)
{
    if (!label || g_hash_table_contains(self->labels, label))
        return true;
    if (g_hash_table_size(self->labels) >= MAX_LABELS)
        return false;
    g_hash_table_add(self->labels, g_strdup(label));
    start_at_zero(self, label);
    return true;
}

static void apply(struct series *series, const json_t *data)
{
    const json_t *value = json_object_get(data, series->kind->value);
    series->value = !series->kind->value     ? series->value + 1
                    : json_is_boolean(value) ? json_is_true(value)
                    : json_is_number(value)  ? json_number_value(value)
                                             : NAN;
}

void series_set_note(struct series_set *self, const fv_event *event)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const int room = self->declared_count + MAX_SERIES;
    const bool admitted = admit_label(self, event->label);
    for (const struct series_kind *kind = series_kinds; kind->metric; kind++) {
        if (strcmp(kind->type, event->type) != 0)
            continue;
        json_auto_t *data = json_loads(event->data, 0, NULL);
        struct series *series = find_or_add(
            self->series, series_of(kind, event, data, event->label), admitted ? room : 0);
        if (!series)
            series = find_or_add(self->series, series_of(kind, event, data, OTHER_LABELS),
                                 room + MAX_OTHER_SERIES);
        if (series)
            apply(series, data);
    }
}

void series_set_visit(struct series_set *self, const struct series_kind *kind,
                      void (*visit)(const struct series *series, void *user), void *user)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (GTreeNode *node = g_tree_node_first(self->series); node; node = g_tree_node_next(node)) {
        const struct series *series = g_tree_node_value(node);
        if (series->kind == kind && !isnan(series->value))
            visit(series, user);
    }
}
