#include <fovea/plugin.h>

#include <glib.h>
#include <math.h>
#include <string.h>

/* Bounds the work of suppression, which grows with the square, for a model gone wrong. */
#define MAX_CANDIDATES 30000

struct boxes {
    fv_texts labels;
    double min_score, iou;
    int32_t max_objects;
};

static const fv_property properties[] = {
    FV_LABELS(struct boxes, labels, .help = "Keep only objects with these labels"),
    FV_NUMBER(struct boxes, min_score, .initial = 0.3, .min = 0, .max = 1,
              .help = "Keep only objects that score above this"),
    FV_NUMBER(struct boxes, iou, .initial = 0.45, .min = 0, .max = 1,
              .help = "Drop the weaker of two boxes of one class that overlap more than this; a "
                      "model that needs no such suppression gets none unless this is given"),
    FV_INT(struct boxes, max_objects, .initial = 1000, .min = 1, .max = MAX_CANDIDATES,
           .help = "Keep at most this many from one run of a model, the best first"),
};

struct search {
    const struct boxes *settings;
    fv_texts labels; /* the model's */
    GArray *candidates;
};

#define NUMBER_SIZE 16

/* A class with no label goes by its number. */
static const char *label_of(const struct search *search, int32_t class_id, char number[NUMBER_SIZE])
{
    if ((size_t)class_id < search->labels.count && *search->labels.items[class_id])
        return search->labels.items[class_id];
    g_snprintf(number, NUMBER_SIZE, "%d", class_id);
    return number;
}

static bool is_wanted(const struct search *search, int32_t class_id)
{
    const fv_texts *wanted = &search->settings->labels;
    char number[NUMBER_SIZE];
    const char *text = wanted->count ? label_of(search, class_id, number) : NULL;
    for (size_t i = 0; i < wanted->count; i++) {
        if (strcmp(wanted->items[i], text) == 0)
            return true;
    }
    return wanted->count == 0;
}

static void collect(void *user, const fv_candidate *given)
{
    const struct search *search = user;
    fv_candidate *candidate = &(fv_candidate){0};
    memcpy(candidate, given, MIN(given->struct_size, sizeof *candidate));
    const fv_box *box = &candidate->box;
    const bool finite = isfinite(box->x0 + box->y0 + box->x1 + box->y1 + candidate->score);
    if (finite && box->x1 > box->x0 && box->y1 > box->y0 &&
        candidate->score > (float)search->settings->min_score &&
        is_wanted(search, candidate->class_id))
        g_array_append_vals(search->candidates, candidate, 1);
}

static int best_first(const void *left, const void *right)
{
    const float a = ((const fv_candidate *)left)->score, b = ((const fv_candidate *)right)->score;
    return (a < b) - (a > b);
}

static float area(fv_box box)
{
    return MAX(0, box.x1 - box.x0) * MAX(0, box.y1 - box.y0);
}

static fv_box intersect(fv_box a, fv_box b)
{
    return (fv_box){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static bool is_suppressed(const fv_candidate *candidate, const fv_candidate *kept, guint count,
                          float iou)
{
    for (guint i = 0; i < count; i++) {
        if (kept[i].class_id != candidate->class_id)
            continue;
        const float shared = area(intersect(kept[i].box, candidate->box));
        if (shared > iou * (area(kept[i].box) + area(candidate->box) - shared))
            return true;
    }
    return false;
}

/* Leaves the candidates that survive, the best first. */
static void suppress(GArray *candidates, float iou, guint most)
{
    g_array_sort(candidates, best_first);
    fv_candidate *all = (fv_candidate *)candidates->data;
    guint kept = 0;
    for (guint i = 0; i < MIN(candidates->len, MAX_CANDIDATES) && kept < most; i++) {
        if (iou >= 1 || !is_suppressed(&all[i], all, kept, iou))
            all[kept++] = all[i];
    }
    g_array_set_size(candidates, kept);
}

static void add_objects(const struct search *search, const fv_inference *inference,
                        fv_packet *packet)
{
    const fv_image *source = fv_packet_source_image(packet);
    const fv_image_info *info = source ? fv_image_describe(source) : NULL;
    const fv_box frame = {0, 0, (float)(info ? info->width : inference->input_width),
                          (float)(info ? info->height : inference->input_height)};
    for (guint i = 0; i < search->candidates->len; i++) {
        const fv_candidate *candidate = &g_array_index(search->candidates, fv_candidate, i);
        /* A box that reaches into the padding is clipped, since dropping it would cost accuracy. */
        const fv_box box =
            intersect(fv_transform_box(&inference->to_source, candidate->box), frame);
        if (!(area(box) > 0))
            continue;
        char number[NUMBER_SIZE];
        fv_object *object =
            fv_packet_add_object(packet, label_of(search, candidate->class_id, number));
        object->parent = inference->parent;
        object->class_id = candidate->class_id;
        object->score = candidate->score;
        object->box = box;
    }
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct boxes *self = state;
    const fv_inference *inference;
    bool searched = false;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        const fv_decoder *decoder = fv_model_decoder(inference->model);
        if (!decoder)
            continue;
        g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(fv_candidate));
        struct search search = {self, fv_model_labels(inference->model), candidates};
        const fv_candidate_sink sink = {sizeof sink, (float)self->min_score, collect, &search};
        FV_TRY(fv_inference_decode(inference, &sink));
        const bool overlaps_stay = decoder->distinct && !fv_node_has(node, "iou");
        suppress(candidates, overlaps_stay ? 1 : (float)self->iou, self->max_objects);
        add_objects(&search, inference, packet);
        searched = true;
    }
    /* No model saw this frame, as when `infer` has a `when`. */
    return searched || fv_packet_frame(packet)->searched ? FV_OK : FV_SKIP;
}

FV_PLUGIN(.name = "boxes", .help = "Turn a detector's tensors into objects on the source image",
          .needs = FV_TENSORS | FV_DECODABLE, .makes = FV_OBJECTS,
          .state_size = sizeof(struct boxes), .properties = FV_LIST(properties),
          .process = process);
