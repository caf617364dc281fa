#include <fovea/coverage.h>

#include "common/boxes.h"
#include "common/labels.h"
#include "common/weak.h"
#include "common/windows.h"
#include "postprocess/label_census.h"
#include "postprocess/nms.h"
#include "postprocess/outputs.h"
#include "postprocess/quads.h"

#include <math.h>
#include <string.h>

/* A box that ends within this share of a tile from its edge is taken to be cut by it. */
#define SEAM 0.01f
#define NEARLY_ALL 0.999f
#define WEAK_SHARE 0.125f

/* Suppression goes on for this many past `max_objects`, so that an object that is dropped is
 * counted once and not for each of its candidates. */
#define COUNTED_EXACTLY 1000

struct boxes {
    fv_texts labels;
    double min_score, iou;
    fv_numbers class_scores;
    int32_t max_objects, overlap;
    const char *of;
    bool agnostic, weak;
    bool told_of_objects, told_of_candidates;
    struct label_census census;
};

static const fv_property properties[] = {
    FV_LABELS(struct boxes, labels, .help = "Keep only objects with these labels"),
    FV_NUMBER(struct boxes, min_score, .initial = 0.3, .min = 0, .max = 1,
              .help = "Keep only objects that score above this"),
    FV_BOOL(struct boxes, weak, .needs = FV_TRACKS | FV_LATER,
            .help = "On video, also keep those above an eighth of `min_score`, with which `track` "
                    "continues its tracks"),
    FV_NUMBERS(struct boxes, class_scores, .min = 0, .max = 1,
               .help = "A further least score for each class, by its number"),
    FV_NUMBER(
        struct boxes, iou, .initial = 0.45, .min = 0, .max = 1,
        .help =
            "Non-maximum suppression: drop the weaker of two boxes of one class that "
            "overlap more than this; a "
            "model that needs no such suppression gets none unless this or 'agnostic' is given"),
    FV_CHOICE(struct boxes, overlap, .choices = FV_CHOICES("union", "larger"),
              .help = "What `iou` divides two boxes' intersection by: their union, or the larger "
                      "box, as some of mxVision's libraries do"),
    FV_BOOL(struct boxes, agnostic,
            .help = "Class-agnostic NMS: boxes of different classes suppress each other too"),
    FV_INT(struct boxes, max_objects, .initial = 1000, .min = 1, .max = MAX_CANDIDATES,
           .help = "Keep at most this many from one run of a model, the best first"),
    FV_STEP(struct boxes, of, .needs = FV_TENSORS,
            .help = "The step whose tensors to read, if not those of every detector"),
};

struct search {
    struct boxes *settings;
    const fv_inference *inference;
    GArray *candidates, *keypoints;
    GPtrArray *corners; /* owns those of the candidates */
    float min_score;
};

static void collect(void *user, const fv_candidate *given)
{
    const struct search *search = user;
    fv_candidate candidate = {0};
    memcpy(&candidate, given, MIN(given->struct_size, sizeof candidate));
    const fv_box box = candidate.corners ? quad_bounds(candidate.corners) : candidate.box;
    const bool finite = isfinite(box.x0 + box.y0 + box.x1 + box.y1 + candidate.score);
    const fv_numbers by_class = search->settings->class_scores;
    if ((size_t)candidate.class_id < by_class.count &&
        candidate.score < (float)by_class.items[candidate.class_id])
        return;
    char number[NUMBER_SIZE];
    if (!finite || box.x1 <= box.x0 || box.y1 <= box.y0 || candidate.score <= search->min_score)
        return;
    const char *label =
        label_of(fv_model_labels(search->inference->model), candidate.class_id, number);
    const bool wanted = fv_labels_include(search->settings->labels, label);
    label_census_note(&search->settings->census, label, candidate.score, wanted);
    if (!wanted)
        return;
    fv_point *corners = g_memdup2(candidate.corners, 4 * sizeof *corners);
    if (corners)
        g_ptr_array_add(search->corners, corners);
    const struct candidate kept = {.box = box,
                                   .corners = corners,
                                   .in_input = box,
                                   .row = candidate.row,
                                   .score = candidate.score,
                                   .class_id = candidate.class_id,
                                   .first_keypoint = search->keypoints->len,
                                   .keypoint_count = (guint)candidate.keypoint_count,
                                   .inference = search->inference};
    g_array_append_val(search->candidates, kept);
    g_array_append_vals(search->keypoints, candidate.keypoints, candidate.keypoint_count);
}

/* Decoders pass over what is not a number, which must not look like an empty scene. */
static fv_status check_numbers(const struct search *search)
{
    const fv_inference *inference = search->inference;
    bool bad = false;
    for (size_t i = 0; i < inference->tensor_count && !bad; i++)
        bad = has_bad_numbers(&inference->tensors[i]);
    if (bad && search->candidates->len == 0)
        return fail_for_bad_numbers(inference);
    if (bad)
        fv_log_once(FV_LOG_WARNING,
                    "'%s' gives some numbers that are infinite or NaN, so objects may be missed",
                    fv_model_name(inference->model));
    return FV_OK;
}

static bool reaches_seam(fv_box box, fv_box view, fv_box frame)
{
    const float across = SEAM * (view.x1 - view.x0), down = SEAM * (view.y1 - view.y0);
    return (box.x0 < view.x0 + across && view.x0 > frame.x0 + across) ||
           (box.x1 > view.x1 - across && view.x1 < frame.x1 - across) ||
           (box.y0 < view.y0 + down && view.y0 > frame.y0 + down) ||
           (box.y1 > view.y1 - down && view.y1 < frame.y1 - down);
}

/* Moves one run's candidates to the source image, and keeps those that the model could see. */
static void place(const fv_inference *inference, const fv_image *source, GArray *candidates)
{
    const fv_box frame = source ? box_of_image(source) : inference->content;
    const fv_box view = fv_inference_map_box(inference, inference->content);
    guint kept = 0;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate candidate = g_array_index(candidates, struct candidate, i);
        candidate.unclipped =
            box_intersection(fv_transform_box(&inference->to_source, candidate.box), frame);
        /* A box that reaches into the padding is clipped, since dropping it would cost accuracy. */
        candidate.box = box_intersection(fv_inference_map_box(inference, candidate.box), frame);
        if (candidate.corners) {
            for (size_t j = 0; j < 4; j++)
                candidate.corners[j] =
                    fv_transform_point(&inference->to_source, candidate.corners[j]);
            candidate.unclipped = box_intersection(quad_bounds(candidate.corners), frame);
            candidate.box = box_intersection(candidate.box, candidate.unclipped);
        }
        candidate.view = view;
        candidate.cut = !inference->parent && reaches_seam(candidate.box, view, frame);
        if (box_area(candidate.box) > 0)
            g_array_index(candidates, struct candidate, kept++) = candidate;
    }
    g_array_set_size(candidates, kept);
}

/* So that `blur` hides all of it. */
static void remember(fv_packet *packet, const struct candidate *candidate)
{
    char number[NUMBER_SIZE];
    fv_packet_add_detection(
        packet, label_of(fv_model_labels(candidate->inference->model), candidate->class_id, number),
        candidate->unclipped);
}

/* An object that a window cuts is in another window, or else its track is predicted. */
static void drop_cut(fv_packet *packet, const struct window *window, GArray *candidates)
{
    for (guint i = candidates->len; window && i-- > 0;) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        candidate->cut = false;
        if (window_shows_all_of(window, candidate->box))
            continue;
        remember(packet, candidate);
        g_array_remove_index(candidates, i);
    }
}

static void drop_from(fv_node *node, fv_packet *packet, GArray *candidates, guint first)
{
    if (candidates->len <= first)
        return;
    for (guint i = first; i < candidates->len; i++)
        remember(packet, &g_array_index(candidates, struct candidate, i));
    fv_node_count_dropped(node, candidates->len - first);
    g_array_set_size(candidates, first);
}

static void keep_best(fv_node *node, struct boxes *self, fv_packet *packet, GArray *candidates,
                      GArray *excess)
{
    if (candidates->len <= (guint)self->max_objects)
        return;
    if (!self->told_of_objects) {
        fv_node_log(node, FV_LOG_WARNING,
                    "there are more objects than 'max_objects' (%d), so the weakest are dropped",
                    self->max_objects);
        self->told_of_objects = true;
    }
    drop_from(node, packet, candidates, self->max_objects);
    drop_from(node, packet, excess, 0);
}

static void drop_excess(fv_node *node, struct boxes *self, fv_packet *packet, GArray *excess)
{
    if (excess->len && !self->told_of_candidates) {
        fv_node_log(node, FV_LOG_WARNING,
                    "there are too many candidates to compare, so the weakest are dropped; raise "
                    "'min_score'");
        self->told_of_candidates = true;
    }
    drop_from(node, packet, excess, 0);
}

static void add_keypoints(fv_object *object, const struct candidate *candidate, GArray *keypoints)
{
    fv_keypoint *points = &g_array_index(keypoints, fv_keypoint, candidate->first_keypoint);
    for (fv_keypoint *point = points; point < points + candidate->keypoint_count; point++) {
        const fv_point moved =
            fv_transform_point(&candidate->inference->to_source, (fv_point){point->x, point->y});
        *point = (fv_keypoint){(float)moved.x, (float)moved.y, point->score};
    }
    fv_object_set_keypoints(object, points, candidate->keypoint_count);
}

static fv_status finish(const struct candidate *candidate, fv_object *object)
{
    return fv_inference_finish(candidate->inference,
                               FV_OPTIONS(fv_candidate, .box = candidate->in_input,
                                          .score = candidate->score,
                                          .class_id = candidate->class_id, .row = candidate->row),
                               object);
}

static int column_by_column(const void *left, const void *right)
{
    const fv_mask_run *a = left, *b = right;
    return a->x != b->x ? a->x - b->x : a->y0 - b->y0;
}

/* Each tile has the mask of only the part that it saw. */
static fv_status join_masks(const GArray *pieces, guint next, fv_object *object)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(fv_mask_run));
    for (const fv_mask *mask; (mask = fv_object_mask(object));) {
        g_array_append_vals(runs, mask->runs, mask->count);
        if (!next)
            break;
        const struct candidate *piece = &g_array_index(pieces, struct candidate, next - 1);
        FV_TRY(finish(piece, object));
        next = piece->piece;
    }
    g_array_sort(runs, column_by_column);
    fv_mask_run *all = (fv_mask_run *)runs->data;
    size_t count = 0;
    for (guint i = 0; i < runs->len; i++) {
        if (count && all[count - 1].x == all[i].x && all[count - 1].y1 >= all[i].y0)
            all[count - 1].y1 = MAX(all[count - 1].y1, all[i].y1);
        else
            all[count++] = all[i];
    }
    return fv_object_set_mask(object, (fv_mask){all, count});
}

static fv_status add_object(fv_packet *packet, const struct candidate *candidate, GArray *keypoints,
                            const GArray *pieces)
{
    const fv_inference *inference = candidate->inference;
    char number[NUMBER_SIZE];
    fv_object *object = fv_packet_add_object(
        packet, label_of(fv_model_labels(inference->model), candidate->class_id, number));
    object->parent = inference->parent;
    object->class_id = candidate->class_id;
    object->score = candidate->score;
    object->box = candidate->box;
    if (box_overlap(candidate->box, candidate->unclipped) < NEARLY_ALL)
        remember(packet, candidate);
    if (candidate->keypoint_count)
        add_keypoints(object, candidate, keypoints);
    fv_object_set_corners(object, candidate->corners);
    FV_TRY(finish(candidate, object));
    return candidate->piece && fv_object_mask(object) ? join_masks(pieces, candidate->piece, object)
                                                      : FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct boxes *self = state;
    const fv_image *source = fv_packet_source_image(packet);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) excess = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) keypoints = g_array_new(FALSE, FALSE, sizeof(fv_keypoint));
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GPtrArray) corners = g_ptr_array_new_with_free_func(g_free);
    const struct nms rule = {(float)self->iou, self->agnostic, self->overlap != 0};
    const bool keeps_weak = self->weak && !isnan(fv_packet_frame(packet)->time);
    const float min_score = (float)self->min_score * (keeps_weak ? WEAK_SHARE : 1);
    if (keeps_weak)
        FV_TRY(set_strong_score(packet, self->min_score));
    const fv_inference *inference;
    size_t runs = 0;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        const fv_decoder *decoder = fv_model_decoder(inference->model);
        if (!decoder || !fv_node_reads(node, inference))
            continue;
        struct search search = {self,      inference, g_array_set_size(candidates, 0),
                                keypoints, corners,   min_score};
        const fv_candidate_sink sink = {sizeof sink, min_score, collect, &search};
        FV_TRY(fv_inference_decode(inference, &sink));
        FV_TRY(check_numbers(&search));
        const bool overlaps_stay =
            fv_inference_is_distinct(inference) && !fv_node_has(node, "iou") && !self->agnostic;
        nms_suppress(candidates, overlaps_stay ? (struct nms){.iou = 1} : rule,
                     self->max_objects + COUNTED_EXACTLY, excess);
        place(inference, source, candidates);
        place(inference, source, excess);
        drop_cut(packet, window_of(packet, inference), candidates);
        keep_best(node, self, packet, candidates, excess);
        drop_excess(node, self, packet, excess);
        g_array_append_vals(all, candidates->data, candidates->len);
        runs++;
    }
    self->census.frames += runs > 0;
    if (runs > 1)
        nms_merge_views(all, rule, pieces, excess);
    drop_excess(node, self, packet, excess);
    for (guint i = 0; i < all->len; i++)
        FV_TRY(add_object(packet, &g_array_index(all, struct candidate, i), keypoints, pieces));
    /* No model saw this frame, as when `infer` has a `when`. */
    return runs || fv_packet_frame(packet)->searched || is_attended(packet) ? FV_OK : FV_SKIP;
}

static fv_status drain(fv_node *node, void *state)
{
    label_census_report(&((struct boxes *)state)->census, node);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    label_census_clear(&((struct boxes *)state)->census);
}

static fv_status check(fv_node *node, const void *state)
{
    const struct boxes *self = state;
    fv_node_set_min_score(node, (float)self->min_score * (self->weak ? WEAK_SHARE : 1));
    return FV_OK;
}

FV_PLUGIN(.name = "boxes", .help = "Decode a detector's tensors into bounding boxes, with NMS",
          .needs = FV_TENSORS | FV_DECODABLE, .makes = FV_OBJECTS, .flags = FV_STATELESS,
          .state_size = sizeof(struct boxes), .properties = FV_LIST(properties), .check = check,
          .process = process, .drain = drain, .stop = stop);
