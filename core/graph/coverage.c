/* The graph says which detectors there are and what they know, even on a frame that they skipped.
 * The packet says where they looked. */
#include <fovea/coverage.h>

#include "base/properties.h"
#include "data/packet.h"
#include "graph/history.h"
#include "graph/node.h"

#include <math.h>
#include <string.h>

/* A step that makes objects; one for each model, if it reads the tensors of several. */
struct detector {
    const fv_step *step;
    const fv_card *card; /* NULL if the step looks by itself */
    fv_texts kept;       /* the labels that the step lets through; empty for all */
    fv_texts parents;    /* in a cascade, the labels of the objects whose crops it sees */
    GPtrArray *earlier;  /* if it builds on other detectors' objects, the groups that find them */
};

/* A group is a GArray of indices of detectors that know one label. A place has been searched for
 * several labels if some detector of each group has looked at it. */
struct fv_coverage {
    const fv_graph *graph;
    GArray *detectors;
    GPtrArray *groups;
};

#define DETECTOR(coverage, index) (&g_array_index((coverage)->detectors, struct detector, index))

/* By index, the steps whose work reaches `step`. */
static bool *find_upstream(const fv_graph *graph, const fv_step *step)
{
    bool *reaches = g_new0(bool, graph->step_count);
    for (size_t i = step->index + 1; i-- > 0;) {
        const fv_step *at = graph->steps[i];
        const bool passes = reaches[i] && !at->replaces_source;
        for (size_t j = 0; (at == step || passes) && j < at->input_count; j++)
            reaches[at->inputs[j]->index] = true;
    }
    return reaches;
}

static fv_texts labels_property(const fv_step *step, uint32_t needs)
{
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        if (property->type == FV_TYPE_LABELS && property->needs == needs)
            return FV_FIELD(fv_texts, step->state, property);
    }
    return (fv_texts){0};
}

bool fv_node_label_is_kept(const fv_node *node, const char *label)
{
    bool is_read = false;
    for (size_t i = node->step->index + 1; i < node->graph->step_count; i++) {
        const fv_step *step = node->graph->steps[i];
        g_autofree bool *upstream = find_upstream(node->graph, step);
        bool reads = !step->tensor_steps && upstream[node->step->index];
        for (const fv_step **maker = step->tensor_steps; maker && *maker; maker++)
            reads |= *maker == node->step;
        reads &= (step->plugin->needs & FV_DECODABLE) != 0;
        if (reads && fv_labels_include(labels_property(step, 0), label))
            return true;
        is_read |= reads;
    }
    return !is_read;
}

static bool is_decoded(const struct detector *detector)
{
    return detector->card && (detector->step->plugin->needs & FV_DECODABLE);
}

static fv_texts listed_labels(const struct detector *detector)
{
    return is_decoded(detector) ? detector->card->labels : (fv_texts){0};
}

static bool knows(const struct detector *detector, const char *label)
{
    if (!is_decoded(detector) || !fv_labels_include(detector->kept, label))
        return false;
    /* A class with no label goes by its number. */
    const fv_texts labels = detector->card->labels;
    guint64 number;
    if (g_ascii_string_to_unsigned(label, 10, 0, INT32_MAX, &number, NULL) &&
        (labels.count == 0 || (number < labels.count && !*labels.items[number])))
        return true;
    return labels.count && fv_labels_include(labels, label);
}

/* Of those whose labels are not known: whether they are bound to be the same. */
static bool are_alike(const struct detector *a, const struct detector *b)
{
    return a == b ||
           (a->step->plugin == b->step->plugin && !a->kept.count && !b->kept.count &&
            !listed_labels(b).count &&
            g_strcmp0(a->card ? a->card->name : NULL, b->card ? b->card->name : NULL) == 0);
}

/* Adds the group of those that know `label`, or else that are like `like`. False if it is empty. */
static bool add_group(GPtrArray *groups, const fv_coverage *coverage, const bool *upstream,
                      const char *label, const struct detector *like)
{
    g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < coverage->detectors->len; i++) {
        const struct detector *detector = DETECTOR(coverage, i);
        if (upstream[detector->step->index] &&
            (label ? knows(detector, label) : are_alike(like, detector)))
            g_array_append_val(group, i);
    }
    for (guint i = 0; group->len && i < groups->len; i++) {
        const GArray *other = groups->pdata[i];
        if (other->len == group->len &&
            memcmp(other->data, group->data, group->len * sizeof(guint)) == 0)
            return true;
    }
    if (group->len)
        g_ptr_array_add(groups, g_array_ref(group));
    return group->len > 0;
}

/* For a label that no card has, any detector whose labels are not known may be the one. */
static bool add_unlisted(GPtrArray *groups, const fv_coverage *coverage, const bool *upstream)
{
    bool found = false;
    for (guint i = 0; i < coverage->detectors->len; i++) {
        const struct detector *detector = DETECTOR(coverage, i);
        if (upstream[detector->step->index] && !listed_labels(detector).count)
            found |= add_group(groups, coverage, upstream, NULL, detector);
    }
    return found;
}

/* None if some label is known to no detector before `step`. */
static GPtrArray *find_groups(const fv_coverage *coverage, const fv_step *step, fv_texts labels)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree bool *upstream = find_upstream(coverage->graph, step);
    if (!fv_labels_include(labels, "*")) {
        bool known = true;
        for (size_t i = 0; i < labels.count; i++)
            known &= add_group(groups, coverage, upstream, labels.items[i], NULL) ||
                     add_unlisted(groups, coverage, upstream);
        if (!known)
            g_ptr_array_set_size(groups, 0);
        return groups;
    }
    add_unlisted(groups, coverage, upstream);
    for (guint i = 0; i < coverage->detectors->len; i++) {
        const fv_texts listed = listed_labels(DETECTOR(coverage, i));
        for (size_t j = 0; j < listed.count; j++)
            add_group(groups, coverage, upstream, listed.items[j], NULL);
    }
    return groups;
}

/* In a chain of models, the first chooses what they look at. */
static const fv_step *head_of_chain(const fv_step *runner)
{
    while (runner->consumes_tensors && runner->tensor_steps && !runner->tensor_steps[1])
        runner = runner->tensor_steps[0];
    return runner;
}

static void add_models(fv_coverage *coverage, const fv_step *step, const fv_step *runner)
{
    const fv_step *head = head_of_chain(runner);
    for (size_t i = 0; runner->cards && i < runner->plugin->properties.count; i++) {
        const fv_card *card = runner->cards[i];
        if (!card || !fv_step_reads_card(step, card))
            continue;
        struct detector detector = {step, card, .parents = labels_property(head, FV_OBJECTS)};
        if (is_decoded(&detector))
            detector.kept = labels_property(step, 0);
        if (detector.parents.count)
            detector.earlier = find_groups(coverage, head, detector.parents);
        g_array_append_val(coverage->detectors, detector);
    }
}

static void add_detectors(fv_coverage *coverage, const fv_step *step)
{
    const uint32_t needs = step->plugin->needs;
    if (!(needs & (FV_TENSORS | FV_DECODABLE | FV_UNDECODED))) {
        const struct detector detector = {
            step,
            .earlier = needs & FV_OBJECTS ? find_groups(coverage, step, (fv_texts){0}) : NULL};
        g_array_append_val(coverage->detectors, detector);
        return;
    }
    for (const fv_step **maker = step->tensor_steps; maker && *maker; maker++)
        add_models(coverage, step, *maker);
    if (step->tensor_steps || (needs & (FV_DECODABLE | FV_UNDECODED)))
        return;
    g_autofree bool *upstream = find_upstream(coverage->graph, step);
    for (size_t i = 0; i < step->index; i++) {
        if (upstream[i] && (coverage->graph->steps[i]->plugin->makes & FV_TENSORS))
            add_models(coverage, step, coverage->graph->steps[i]);
    }
}

static void clear_detector(void *detector)
{
    g_clear_pointer(&((struct detector *)detector)->earlier, g_ptr_array_unref);
}

fv_coverage *fv_coverage_new(const fv_node *node, fv_texts labels)
{
    fv_coverage *coverage = g_new0(fv_coverage, 1);
    coverage->graph = node->graph;
    coverage->detectors = g_array_new(FALSE, FALSE, sizeof(struct detector));
    g_array_set_clear_func(coverage->detectors, clear_detector);
    g_autofree bool *upstream = find_upstream(node->graph, node->step);
    for (size_t i = 0; i < node->step->index; i++) {
        if (upstream[i] && (node->graph->steps[i]->plugin->makes & FV_OBJECTS))
            add_detectors(coverage, node->graph->steps[i]);
    }
    coverage->groups = find_groups(coverage, node->step, labels);
    return coverage;
}

void fv_coverage_free(fv_coverage *coverage)
{
    if (!coverage)
        return;
    g_array_unref(coverage->detectors);
    g_ptr_array_unref(coverage->groups);
    g_free(coverage);
}

/* One frame's masks, each with a byte for 2x2 pixels that is 1 in a gap. */
struct masks {
    const fv_packet *packet;
    int32_t width, height; /* of the source image */
    int32_t columns, rows;
    size_t size;
    GPtrArray *by_detector;
};

/* Sets each block whose pixels all have their centres in the polygon. */
static void fill(const struct masks *masks, uint8_t *mask, const fv_polygon *polygon, int value)
{
    const fv_box bounds = fv_polygon_bounds(polygon);
    const int32_t end = (int32_t)fmin(masks->rows, fmax(0, ceilf(bounds.y1 / 2)));
    for (int32_t row = (int32_t)fmin(end, fmax(0, bounds.y0 / 2)); row < end; row++) {
        double left[2], right[2];
        if (!fv_polygon_span(polygon, 2 * row + 0.5, &left[0], &right[0]) ||
            !fv_polygon_span(polygon, MIN(2 * row + 1.5, masks->height - 0.5), &left[1], &right[1]))
            continue;
        const double reach = fmin(right[0], right[1]);
        const double first = fmax(0, ceil((fmax(left[0], left[1]) - 0.5) / 2));
        const double past = reach >= masks->width - 0.5 ? masks->columns : floor((reach + 0.5) / 2);
        if (first < past)
            memset(mask + (size_t)row * masks->columns + (size_t)first, value,
                   (size_t)(past - first));
    }
}

static uint8_t *new_mask(const struct masks *masks, int value)
{
    return memset(g_malloc(masks->size), value, masks->size);
}

static uint8_t *gaps_of_groups(const struct masks *masks, const GPtrArray *groups)
{
    const size_t size = masks->size;
    uint8_t *gaps = new_mask(masks, groups->len == 0);
    for (guint i = 0; i < groups->len; i++) {
        const GArray *group = groups->pdata[i];
        g_autofree uint8_t *common = new_mask(masks, 1);
        for (guint j = 0; j < group->len; j++) {
            const uint8_t *own = masks->by_detector->pdata[g_array_index(group, guint, j)];
            for (size_t at = 0; at < size; at++)
                common[at] &= own[at];
        }
        for (size_t at = 0; at < size; at++)
            gaps[at] |= common[at];
    }
    return gaps;
}

static void open_parents(const struct masks *masks, uint8_t *gaps, fv_texts parents)
{
    const fv_detection *detection;
    for (size_t i = 0; (detection = fv_packet_detection(masks->packet, i)); i++) {
        const fv_polygon box = fv_polygon_of_box(detection->box);
        if (fv_labels_include(parents, detection->label))
            fill(masks, gaps, &box, 1);
    }
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(masks->packet, i)); i++) {
        const fv_polygon box = fv_polygon_of_box(object->box);
        if (fv_labels_include(parents, object->label))
            fill(masks, gaps, &box, 1);
    }
}

static uint8_t *gaps_of_detector(const struct masks *masks, const struct detector *detector)
{
    /* A cascade vouches for wherever its parents were sought, but for the parents themselves. */
    const bool cascade = detector->parents.count > 0;
    uint8_t *gaps = cascade ? gaps_of_groups(masks, detector->earlier) : new_mask(masks, 1);
    if (cascade)
        open_parents(masks, gaps, detector->parents);
    for (guint i = 0; i < masks->packet->searches->len; i++) {
        const fv_search *search = masks->packet->searches->pdata[i];
        const bool applies = search->step == detector->step && search->width == masks->width &&
                             search->height == masks->height;
        for (guint j = 0; applies && j < search->regions->len; j++) {
            const struct fv_searched_region *region =
                &g_array_index(search->regions, struct fv_searched_region, j);
            if (region->card == detector->card)
                fill(masks, gaps, &region->polygon, 0);
        }
    }
    /* A step that makes objects of objects is blind where their detectors were. */
    if (!cascade && detector->earlier) {
        g_autofree uint8_t *inherited = gaps_of_groups(masks, detector->earlier);
        for (size_t at = 0, size = masks->size; at < size; at++)
            gaps[at] |= inherited[at];
    }
    return gaps;
}

fv_status fv_coverage_gaps(const fv_coverage *coverage, const fv_packet *packet, fv_image **mask)
{
    *mask = NULL;
    /* A harness has no detectors, and just says that one has looked. */
    if (!packet->source || (packet->frame.searched && packet->searches->len == 0))
        return FV_OK;
    const fv_image_info *info = fv_image_describe(packet->source);
    g_autoptr(GPtrArray) by_detector = g_ptr_array_new_with_free_func(g_free);
    const int32_t columns = (info->width + 1) / 2, rows = (info->height + 1) / 2;
    const struct masks masks = {
        packet, info->width, info->height, columns, rows, (size_t)columns * rows, by_detector};
    /* Each comes after those that it builds on. */
    for (guint i = 0; i < coverage->detectors->len; i++)
        g_ptr_array_add(by_detector, gaps_of_detector(&masks, DETECTOR(coverage, i)));
    g_autofree uint8_t *gaps = gaps_of_groups(&masks, coverage->groups);
    if (!memchr(gaps, 1, masks.size))
        return FV_OK;
    uint8_t *data = g_steal_pointer(&gaps);
    return fv_image_wrap(&(fv_image_info){.format = FV_GRAY8, .width = columns, .height = rows},
                         &data, (ptrdiff_t[]){columns}, g_free, data, mask);
}
