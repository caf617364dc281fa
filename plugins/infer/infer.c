#include <fovea/plugin.h>

#include "common/boxes.h"
#include "common/windows.h"
#include "infer/attention.h"
#include "infer/straight_crop.h"
#include "infer/targets.h"

#include <math.h>

enum {
    REGIONS_A_ROUND = 64, /* enough for a full batch on each of a GPU's workers */
    MAX_OUTPUT_BYTES = 1 << 30,
};

enum once {
    EACH_FRAME,
    EACH_TRACK,
};

enum feed {
    AUTO,
    TENSORS,
    BOTH,
};

static const double usual_budget = 17;

struct infer {
    fv_model *model;
    fv_texts objects;
    fv_numbers margin;
    int32_t feed, min_size, once, looks;
    fv_numbers tiles;
    double overlap;
    bool whole, fallback;
    const char *of;
    bool attention;
    double budget;

    struct attention *attending;
};

static const fv_property properties[] = {
    FV_MODEL(struct infer, model, .required = true,
             .help = "The model; a card's keys, such as `input` and `output`, may stand beside it"),
    FV_LABELS(struct infer, objects, .needs = FV_OBJECTS,
              .help = "Run on a crop of the source image for each object with one of these labels; "
                      "\"*\" for any. One with corners is straightened"),
    FV_NUMBERS(struct infer, margin, .initial_text = "0", .min = -1, .max = 2, .min_count = 1,
               .max_count = 4,
               .help = "Widen a crop on each side by this share of the object's size, or by [left, "
                       "top, right, bottom]"),
    FV_INT(struct infer, min_size, .initial = 1, .min = 1, .max = FV_MAX_IMAGE_SIDE,
           .help = "Leave out objects whose shorter side has fewer pixels"),
    FV_BOOL(struct infer, fallback,
            .help = "With `objects`, run on the whole of a still picture that has none, since that "
                    "may be a close-up"),
    FV_CHOICE(struct infer, once, .choices = FV_CHOICES("frame", "track"), .needs = FV_TRACKS,
              .help = "Look at an object once in each frame, or only when its track is new"),
    FV_INT(struct infer, looks, .initial = 1, .min = 1, .max = 1000,
           .help = "With `once: track`, look in this many frames, for `classify` to vote over"),
    FV_NUMBERS(struct infer, tiles, .min = 1, .max = 32, .min_count = 1, .max_count = 2,
               .help = "Run on each tile of a grid of [columns, rows], to find small objects"),
    FV_NUMBER(struct infer, overlap, .initial = 0.2, .min = 0.05, .max = 0.75,
              .help = "The share of a tile that its neighbour also covers"),
    FV_BOOL(struct infer, whole, .initial = true,
            .help = "With `tiles`, also run on the whole image, to find large objects"),
    FV_BOOL(struct infer, attention, .needs = FV_TRACKS | FV_LATER,
            .help = "On video, choose where, when and at what scale to look, and leave the rest to "
                    "`track`"),
    FV_NUMBER(struct infer, budget, .min = 0.1, .max = 10000, .needs = FV_TRACKS | FV_LATER,
              .help = "With `attention`, the most work for a second of video, in inputs of the "
                      "card's size. Unless it is given, a file gets 17, and a camera its share of "
                      "the machine"),
    FV_CHOICE(struct infer, feed, .choices = FV_CHOICES("auto", "tensors", "both"),
              .help = "What the model gets: the image if there is one; the nearest model's "
                      "tensors, which it uses up; or the image and then those"),
    FV_STEP(struct infer, of, .needs = FV_TENSORS,
            .help = "With `feed`, the step whose tensors it gets, if not the nearest"),
};

static fv_status check(fv_node *node, const void *state)
{
    static const char *const companions[][2] = {
        {"margin", "objects"}, {"min_size", "objects"}, {"fallback", "objects"},
        {"once", "objects"},   {"looks", "once"},       {"overlap", "tiles"},
        {"whole", "tiles"},    {"of", "feed"},          {"budget", "attention"}};
    const struct infer *self = state;
    for (size_t i = 0; i < G_N_ELEMENTS(companions); i++) {
        if (fv_node_has(node, companions[i][0]) && !fv_node_has(node, companions[i][1]))
            return fv_node_reject(node, companions[i][0],
                                  "'%s' means nothing without '%s'; add that", companions[i][0],
                                  companions[i][1]);
    }
    if (self->margin.count == 2 || self->margin.count == 3)
        return fv_node_reject(node, "margin",
                              "'margin' needs one number, or one for each of four sides");
    if (self->feed != AUTO && (self->objects.count || self->tiles.count))
        return fv_node_reject(node, "feed",
                              "'objects' and 'tiles' feed only images; remove 'feed'");
    if (self->objects.count && self->tiles.count)
        return fv_node_reject(node, "tiles",
                              "'tiles' and 'objects' both choose what to look at; keep one");
    for (size_t i = 0; i < self->tiles.count; i++) {
        if (self->tiles.items[i] != floor(self->tiles.items[i]))
            return fv_node_reject(node, "tiles",
                                  "'tiles' counts columns and rows; use whole numbers");
    }
    if (self->attention && (self->objects.count || self->tiles.count || self->feed != AUTO))
        return fv_node_reject(node, "attention",
                              "'attention' chooses by itself what to look at; remove '%s'",
                              self->objects.count ? "objects"
                              : self->tiles.count ? "tiles"
                                                  : "feed");
    if (self->attention)
        fv_node_set_follows_video(node);
    fv_node_set_min_score(node, self->attention ? LEAST_TARGET_SCORE : INFINITY);
    if (self->feed != AUTO)
        fv_node_consume_tensors(node);
    return FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    struct infer *self = state;
    if (self->once == EACH_TRACK)
        fv_node_set_serial(node);
    if (!self->attention)
        return FV_OK;
    if (!fv_model_decoder(self->model))
        return fv_fail(FV_INVALID,
                       "'attention' needs a detector, and the card of '%s' names no "
                       "'decoder'",
                       fv_model_name(self->model));
    return attention_new(node, self->model, self->budget ? self->budget : usual_budget,
                         fv_node_has(node, "budget"), &self->attending);
}

static bool is_due(fv_node *node, const struct infer *self, const fv_object *object)
{
    if (self->once == EACH_FRAME)
        return true;
    int32_t *taken = object->track ? fv_node_track_state(node, object->track, sizeof *taken) : NULL;
    return taken && *taken < self->looks && ++*taken;
}

static fv_box widen(fv_box box, fv_numbers margin)
{
    float sides[4];
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        sides[i] =
            (float)margin.items[i % margin.count] * (i % 2 ? box.y1 - box.y0 : box.x1 - box.x0);
    return (fv_box){box.x0 - sides[0], box.y0 - sides[1], box.x1 + sides[2], box.y1 + sides[3]};
}

static void add_crops(fv_node *node, const struct infer *self, const fv_packet *packet,
                      GArray *regions)
{
    const fv_image *source = fv_packet_source_image(packet);
    const fv_object *object;
    for (size_t i = 0; source && (object = fv_packet_object(packet, i)); i++) {
        const fv_box box = object->box;
        const fv_rect rect = box_pixels(widen(box, self->margin), 0, source);
        if (fv_labels_include(self->objects, object->label) && !object->predicted && rect.width &&
            MIN(box.x1 - box.x0, box.y1 - box.y0) >= (float)self->min_size &&
            is_due(node, self, object))
            g_array_append_vals(regions,
                                FV_OPTIONS(fv_region, .image = source, .rect = rect,
                                           .corners = straight_crop_corners(object, self->margin),
                                           .parent = object->id,
                                           .to_source = fv_transform_identity()),
                                1);
    }
}

/* Tiles of one length, so that they batch, spread evenly from end to end. */
static int32_t tile_length(int32_t length, int32_t count, double overlap)
{
    return (int32_t)ceil(length / (count - (count - 1) * overlap));
}

static int32_t tile_start(int32_t room, int32_t count, int32_t index)
{
    return count == 1 ? 0 : room * index / (count - 1);
}

static void add_tiles(const struct infer *self, fv_region tile, GArray *regions)
{
    const fv_image_info *info = fv_image_describe(tile.image);
    const int32_t columns = (int32_t)self->tiles.items[0];
    const int32_t rows = (int32_t)self->tiles.items[self->tiles.count - 1];
    if (self->whole && columns * rows > 1)
        g_array_append_val(regions, tile);
    tile.rect.width = tile_length(info->width, columns, self->overlap);
    tile.rect.height = tile_length(info->height, rows, self->overlap);
    for (int32_t i = 0; i < columns * rows; i++) {
        tile.rect.x = tile_start(info->width - tile.rect.width, columns, i % columns);
        tile.rect.y = tile_start(info->height - tile.rect.height, rows, i / columns);
        g_array_append_val(regions, tile);
    }
}

static size_t bytes_of(const fv_inference *inference)
{
    size_t bytes = 0;
    for (size_t i = 0; i < inference->tensor_count; i++)
        bytes += fv_tensor_bytes(&inference->tensors[i]);
    return bytes;
}

/* In rounds, so that the first shows whether the outputs of all can be held. */
static fv_status run_on_regions(const struct infer *self, const GArray *regions, fv_packet *packet)
{
    const guint most = MAX(REGIONS_A_ROUND, fv_thread_count());
    g_autofree const fv_inference **results = g_new(const fv_inference *, most);
    size_t bytes = 0;
    for (guint done = 0, count; done < regions->len; done += count) {
        if (done && bytes / done * regions->len > MAX_OUTPUT_BYTES)
            return fv_fail(FV_BAD_DATA,
                           "the outputs of '%s' for %u %s are past the limit of 1 GiB a frame; "
                           "ask for fewer",
                           fv_model_name(self->model), regions->len,
                           self->tiles.count ? "tiles" : "objects");
        count = MIN(most, regions->len - done);
        FV_TRY(fv_model_run(self->model, &g_array_index(regions, fv_region, done), count, results));
        for (guint i = 0; i < count; i++) {
            bytes += bytes_of(results[i]);
            fv_packet_add_inference(packet, results[i]);
        }
    }
    return FV_OK;
}

/* With `both`, a crop's or a tile's tensors go with that part of the image. */
static fv_region region_after(const struct infer *self, const fv_packet *packet, fv_region whole,
                              const fv_inference *given, bool alone)
{
    fv_region region = self->feed == BOTH ? whole : (fv_region){.struct_size = sizeof region};
    if (self->feed == BOTH && (given->parent || !alone)) {
        region.image = fv_packet_source_image(packet);
        region.rect = box_pixels(fv_inference_map_box(given, given->content), 0, region.image);
        region.to_source = fv_transform_identity();
    }
    /* One model's names for its outputs mean nothing to the next. */
    fv_tensor *tensors = g_memdup2(given->tensors, given->tensor_count * sizeof *tensors);
    for (size_t i = 0; self->feed != AUTO && given->model && i < given->tensor_count; i++)
        tensors[i].name = NULL;
    region.tensors = tensors;
    region.tensor_count = given->tensor_count;
    region.origin = given;
    region.parent = given->parent;
    return region;
}

static void clear_region(void *region)
{
    g_free((void *)((fv_region *)region)->tensors);
    g_free((void *)((fv_region *)region)->corners);
}

/* Once for each run of the model before, on every branch; with no such model, for what was sent. */
static fv_status run_on_tensors(const fv_node *node, const struct infer *self, fv_region whole,
                                fv_packet *packet)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool has_model = false;
    for (size_t i = fv_packet_inference_count(packet); i-- > 0;) {
        const fv_inference *given = fv_packet_inference(packet, i);
        if (!fv_node_reads(node, given) || (has_model && !given->step))
            continue;
        has_model = given->step;
        g_array_prepend_val(places, i);
    }
    /* A frame with no objects has no crops. */
    if (places->len == 0 && fv_packet_frame(packet)->searched)
        return FV_OK;
    if (places->len == 0)
        return fv_fail(FV_BAD_DATA, whole.image ? "the packet has no tensors"
                                                : "the packet has neither an image nor tensors");
    if (self->feed == BOTH && !whole.image)
        return fv_fail(FV_BAD_DATA, "the packet has no image");
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(fv_region));
    g_array_set_clear_func(regions, clear_region);
    for (guint i = 0; i < places->len; i++) {
        const fv_inference *given = fv_packet_inference(packet, g_array_index(places, size_t, i));
        const fv_region region = region_after(self, packet, whole, given, places->len == 1);
        g_array_append_val(regions, region);
    }
    FV_TRY(run_on_regions(self, regions, packet));
    for (guint i = places->len; self->feed != AUTO && i-- > 0;)
        fv_packet_remove_inference(packet, g_array_index(places, size_t, i));
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct infer *self = state;
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(fv_region));
    fv_region whole = {.struct_size = sizeof whole};
    whole.image = fv_packet_image(packet, &whole.to_source);
    g_array_set_clear_func(regions, clear_region);
    if (self->objects.count)
        add_crops(node, self, packet, regions);
    else if (!whole.image || self->feed != AUTO)
        return run_on_tensors(node, self, whole, packet);
    else if (self->attending && !isnan(fv_packet_frame(packet)->time))
        return attention_process(self->attending, packet);
    else if (self->tiles.count)
        add_tiles(self, whole, regions);
    else
        g_array_append_val(regions, whole);
    if (self->fallback && regions->len == 0 && whole.image && isnan(fv_packet_frame(packet)->time))
        g_array_append_val(regions, whole);
    if (!self->objects.count && fv_model_decoder(self->model))
        FV_TRY(mark_plain_detector(packet, fv_model_labels(self->model)));
    return run_on_regions(self, regions, packet);
}

static fv_status drain(fv_node *node, void *state)
{
    g_autofree char *note = attention_describe(((struct infer *)state)->attending);
    fv_node_set_profile_note(node, note);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    attention_free(((struct infer *)state)->attending);
}

FV_PLUGIN(.name = "infer",
          .help = "Run a model on the current image, on its tiles, or on objects' crops",
          .makes = FV_TENSORS, .flags = FV_PARALLEL | FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct infer), .properties = FV_LIST(properties),
          .main_property = "model", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop);
