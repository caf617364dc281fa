#include "infer/targets.h"

#include "common/boxes.h"

#include <math.h>
#include <string.h>

enum {
    MAX_TARGETS = 256, /* with more, the windows cover the whole frame anyway */
    MAX_CANDIDATES = 4096,
};

static const float strong_score = 0.35F;
static const float same_iou = 0.45F; /* of two boxes of one look */
static const float match_iou = 0.25F;
static const float part_inside = 0.7F;
static const double longest_prediction = 0.5; /* seconds */
static const double memory = 1;               /* seconds for which a missing object is looked for */

struct detection {
    fv_box box;
    float score;
    bool cut, matched;
};

struct search {
    const GArray *classes;
    const struct window *window;
    GArray *detections;
};

fv_box target_box_at(const struct target *target, double now)
{
    const double seconds = fmin(now - target->seen_at, longest_prediction);
    const float x = (float)(target->velocity.x * seconds),
                y = (float)(target->velocity.y * seconds);
    const fv_box box = target->box;
    return (fv_box){box.x0 + x, box.y0 + y, box.x1 + x, box.y1 + y};
}

static void collect(void *user, const fv_candidate *candidate)
{
    const struct search *search = user;
    const GArray *classes = search->classes;
    if ((guint)candidate->class_id < classes->len &&
        !g_array_index(classes, bool, candidate->class_id))
        return;
    const fv_box content = search->window->content, view = search->window->box;
    const fv_box seen = box_intersection(candidate->box, content);
    if (!(box_area(seen) > box_area(candidate->box) / 2) || !isfinite(candidate->score))
        return;
    const float across = (view.x1 - view.x0) / (content.x1 - content.x0);
    const float down = (view.y1 - view.y0) / (content.y1 - content.y0);
    const fv_box box = {
        view.x0 + (seen.x0 - content.x0) * across, view.y0 + (seen.y0 - content.y0) * down,
        view.x0 + (seen.x1 - content.x0) * across, view.y0 + (seen.y1 - content.y0) * down};
    const struct detection detection = {box, candidate->score,
                                        .cut = !window_shows_all_of(search->window, box)};
    g_array_append_val(search->detections, detection);
}

static int whole_and_best_first(const void *left, const void *right)
{
    const struct detection *a = left, *b = right;
    return a->cut != b->cut ? a->cut - b->cut : (a->score < b->score) - (a->score > b->score);
}

static bool is_part_of(fv_box part, fv_box whole)
{
    return box_area(box_intersection(part, whole)) > part_inside * box_area(part);
}

/* Non-maximum suppression, which also drops the weak or cut part of another box. */
static void suppress(GArray *detections)
{
    g_array_sort(detections, whole_and_best_first);
    struct detection *all = (struct detection *)detections->data;
    guint kept = 0;
    for (guint i = 0; i < MIN(detections->len, MAX_CANDIDATES) && kept < MAX_TARGETS; i++) {
        const bool doubtful = all[i].cut || all[i].score < strong_score;
        guint j = 0;
        while (j < kept && box_overlap(all[i].box, all[j].box) <= same_iou &&
               !(doubtful && is_part_of(all[i].box, all[j].box)))
            j++;
        if (j == kept)
            all[kept++] = all[i];
    }
    g_array_set_size(detections, kept);
}

static struct detection *best_match(GArray *detections, fv_box expected)
{
    struct detection *best = NULL;
    float most = match_iou;
    for (guint i = 0; i < detections->len; i++) {
        struct detection *detection = &g_array_index(detections, struct detection, i);
        const float iou = box_overlap(detection->box, expected);
        if (!detection->matched && !detection->cut && iou > most) {
            best = detection;
            most = iou;
        }
    }
    return best;
}

static void note_hit(struct target *target, struct detection *detection, double now)
{
    const fv_box from = target->box, to = detection->box;
    const double seconds = fmax(now - target->seen_at, 1e-3);
    /* Boxes jitter, so a short interval says little of the velocity. */
    const double weight = seconds / (seconds + 0.2);
    target->velocity.x +=
        weight * ((to.x0 + to.x1 - from.x0 - from.x1) / 2 / seconds - target->velocity.x);
    target->velocity.y +=
        weight * ((to.y0 + to.y1 - from.y0 - from.y1) / 2 / seconds - target->velocity.y);
    target->box = to;
    target->score += (detection->score - target->score) / 3;
    target->best_score = fmaxf(target->best_score, detection->score);
    target->hits++;
    target->misses = 0;
    target->seen_at = now;
    detection->matched = true;
}

/* Returns whether it is still worth looking for. */
static bool note_miss(struct target *target, double now)
{
    target->misses++;
    target->score -= target->score / 3;
    const bool was_real = target->best_score >= strong_score && target->hits >= 3;
    return target->misses < 2 || (was_real && now - target->seen_at < memory);
}

static bool is_in_any(const struct window *windows, size_t count, fv_box box)
{
    for (size_t i = 0; i < count; i++) {
        if (window_shows_all_of(&windows[i], box))
            return true;
    }
    return false;
}

static bool is_part_of_any(const GArray *targets, fv_box box, double now)
{
    for (guint i = 0; i < targets->len; i++) {
        if (is_part_of(box, target_box_at(&g_array_index(targets, struct target, i), now)))
            return true;
    }
    return false;
}

fv_status targets_update(struct targets *self, const struct window *windows,
                         const fv_inference *const *results, size_t count, double now)
{
    g_autoptr(GArray) detections = g_array_new(FALSE, FALSE, sizeof(struct detection));
    for (size_t i = 0; i < count; i++) {
        struct search search = {self->classes, &windows[i], detections};
        FV_TRY(fv_inference_decode(
            results[i], &(fv_candidate_sink){sizeof(fv_candidate_sink), LEAST_TARGET_SCORE,
                                             .add = collect, .user = &search}));
    }
    suppress(detections);
    guint kept = 0;
    for (guint i = 0; i < self->all->len; i++) {
        struct target target = g_array_index(self->all, struct target, i);
        const fv_box expected = target_box_at(&target, now);
        struct detection *detection = best_match(detections, expected);
        if (detection)
            note_hit(&target, detection, now);
        else if (is_in_any(windows, count, expected) && !note_miss(&target, now))
            continue;
        g_array_index(self->all, struct target, kept++) = target;
    }
    g_array_set_size(self->all, kept);
    for (guint i = 0; i < detections->len && self->all->len < MAX_TARGETS; i++) {
        const struct detection *found = &g_array_index(detections, struct detection, i);
        const bool weak = found->score < strong_score;
        if (found->matched || (found->cut && weak) ||
            ((found->cut || weak) && is_part_of_any(self->all, found->box, now)))
            continue;
        /* The next look at one that was cut must show more around it. */
        const struct target target = {found->cut ? box_grown(found->box, 0.25F) : found->box,
                                      .score = found->score, .best_score = found->score, .hits = 1,
                                      .seen_at = now};
        g_array_append_val(self->all, target);
    }
    return FV_OK;
}
