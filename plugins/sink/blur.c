#include <fovea/canvas.h>
#include <fovea/coverage.h>

#include "common/boxes.h"
#include "common/cleanup.h"
#include "common/device.h"

#include <stdatomic.h>
#include <string.h>

enum method {
    SMOOTH,
    MOSAIC,
};

enum {
    CELLS_IN_FRAME = 24,
};

struct blur {
    fv_texts objects, heads;
    double margin;
    int32_t method, cells;
    bool strict, redraw;
    const char **labels; /* both lists */
    fv_coverage *coverage;
    atomic_bool told_of_gaps;
};

static const fv_property properties[] = {
    FV_LABELS(struct blur, objects, .help = "Hide only objects with these labels"),
    FV_LABELS(struct blur, heads,
              .help = "Hide where the head may be in objects with these labels, such as person"),
    FV_NUMBER(struct blur, margin, .initial = 0.1, .min = 0, .max = 2,
              .help = "Also hide this share of an object's size on each side"),
    FV_CHOICE(struct blur, method, .choices = FV_CHOICES("smooth", "mosaic"),
              .help = "How what is left looks"),
    FV_INT(struct blur, cells, .initial = 5, .min = 1, .max = 32,
           .help = "All that is left of an object is this many averages along its longer side"),
    FV_BOOL(struct blur, strict, .initial = true,
            .help = "Also hide what later steps dropped from the results, and wherever no detector "
                    "looked"),
    FV_BOOL(struct blur, redraw,
            .help = "Let `draw` show the keypoints, masks and attributes of what is hidden"),
};

static int32_t cells_along(int32_t length, fv_rect rect, int32_t cells)
{
    return MAX(1, length * cells / MAX(rect.width, rect.height));
}

/* Averaging throws the detail away, where a convolution could be undone. */
static fv_status hide(const struct blur *self, const fv_image *source, fv_rect rect, int32_t cells,
                      const fv_image *mask, fv_canvas *canvas)
{
    /* On whole samples of colour. */
    rect =
        (fv_rect){rect.x & ~1, rect.y & ~1, rect.width + (rect.x & 1), rect.height + (rect.y & 1)};
    cells = MAX(1, MIN(cells, MAX(rect.width, rect.height) / 4));
    g_autoptr(fv_image) part = NULL;
    g_autoptr(fv_image) averages = NULL;
    g_autoptr(fv_image) hidden = NULL;
    FV_TRY(fv_image_crop(source, rect, &part, NULL));
    FV_TRY(fv_image_resize(
        part,
        FV_OPTIONS(fv_resize_options, .width = cells_along(rect.width, rect, cells),
                   .height = cells_along(rect.height, rect, cells), .method = FV_RESIZE_AREA),
        &averages, NULL));
    FV_TRY(fv_image_resize(
        averages,
        FV_OPTIONS(fv_resize_options, .width = rect.width, .height = rect.height,
                   .method = self->method == SMOOTH ? FV_RESIZE_BILINEAR : FV_RESIZE_NEAREST),
        &hidden, NULL));
    fv_canvas_paste(canvas, hidden, rect.x, rect.y, mask);
    return FV_OK;
}

static fv_rect all_of(const fv_image *image)
{
    return box_pixels(box_of_image(image), 0, image);
}

/* `gaps` is as fv_coverage_gaps() gives it; with `blind`, the whole frame is one. */
static fv_status hide_all(const struct blur *self, const fv_image *source, bool blind,
                          const fv_image *gaps, const GArray *rects, fv_canvas *canvas)
{
    if (blind || gaps)
        FV_TRY(hide(self, source, all_of(source), CELLS_IN_FRAME, gaps, canvas));
    for (guint i = 0; i < rects->len; i++) {
        const fv_rect *rect = &g_array_index(rects, fv_rect, i);
        if (i == 0 || memcmp(rect - 1, rect, sizeof *rect) != 0)
            FV_TRY(hide(self, source, *rect, self->cells, NULL, canvas));
    }
    return FV_OK;
}

static void add_rect(const struct blur *self, GArray *rects, fv_box box, const fv_image *source)
{
    const fv_rect rect = box_pixels(box, self->margin, source);
    if (rect.width)
        g_array_append_val(rects, rect);
}

/* The whole width, since people lean. The wider a box is, the less of the body it shows: from a
 * quarter of someone who stands to all of someone who lies, or is seen from above or close up. */
static fv_box head_of(fv_box person)
{
    const float width = person.x1 - person.x0, height = person.y1 - person.y0;
    person.y1 = person.y0 + CLAMP(0.6F * width, 0.25F * height, height);
    return person;
}

static void add_hidden_part(const struct blur *self, GArray *rects, const char *label, fv_box box,
                            const fv_image *source)
{
    if ((self->objects.count || !self->heads.count) && fv_labels_include(self->objects, label))
        add_rect(self, rects, box, source);
    else if (self->heads.count && fv_labels_include(self->heads, label))
        add_rect(self, rects, head_of(box), source);
}

static int smallest_first(const void *left, const void *right)
{
    const fv_rect *a = left, *b = right;
    const int order = MAX(a->width, a->height) - MAX(b->width, b->height);
    return order ? order : memcmp(a, b, sizeof *a);
}

/* The largest come last, or else a small box would show finer detail of a large object. */
static GArray *find_rects(const struct blur *self, const fv_packet *packet, const fv_image *source)
{
    GArray *rects = g_array_new(FALSE, FALSE, sizeof(fv_rect));
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL); /* by id */
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        add_hidden_part(self, rects, object->label, object->box, source);
        g_hash_table_insert(labels, GUINT_TO_POINTER(object->id), (void *)object->label);
    }
    const fv_detection *detection;
    for (size_t i = 0; self->strict && (detection = fv_packet_detection(packet, i)); i++) {
        add_hidden_part(self, rects, detection->label, detection->box, source);
        const char *now = g_hash_table_lookup(labels, GUINT_TO_POINTER(detection->object));
        if (now && strcmp(now, detection->label) != 0)
            add_hidden_part(self, rects, now, detection->box, source);
    }
    g_array_sort(rects, smallest_first);
    return rects;
}

static fv_status start(fv_node *node, void *state)
{
    struct blur *self = state;
    const size_t first = self->objects.count, count = first + self->heads.count;
    self->labels = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        self->labels[i] = i < first ? self->objects.items[i] : self->heads.items[i - first];
    self->coverage = fv_coverage_new(node, (fv_texts){self->labels, count});
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct blur *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    g_autoptr(fv_image) source = NULL;
    FV_TRY(image_for_step(node, fv_packet_source_image(packet), &source));
    g_autoptr(GArray) rects = find_rects(self, packet, source);
    const bool blind =
        frame->error || (!self->strict && rects->len == 0 && (frame->skipped || !frame->searched));
    g_autoptr(fv_image) gaps = NULL;
    if (self->strict && !blind)
        FV_TRY(fv_coverage_gaps(self->coverage, packet, &gaps));
    if (gaps && !atomic_exchange(&self->told_of_gaps, true))
        fv_node_log(node, FV_LOG_INFO, "also hiding where no detector has looked for its objects");

    if (!rects->len && !gaps && !blind) {
        fv_packet_set_source_image(packet, g_steal_pointer(&source));
        /* A track may still bear the text of a plate that other frames hide. */
        if (!self->redraw)
            fv_packet_mark_hidden(packet, NULL, 0, NULL);
        return FV_OK;
    }

    g_autoptr(fv_image) result = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_copy_on(fv_image_queue(source), source, &result, &pixels));
    fv_canvas *canvas = fv_canvas_new(fv_image_queue(result), fv_image_describe(result), &pixels);
    const fv_status status = hide_all(self, source, blind, gaps, rects, canvas);
    FV_TRY(fv_canvas_finish(canvas));
    FV_TRY(status);
    fv_packet_set_source_image(packet, g_steal_pointer(&result));
    if (blind)
        g_array_append_vals(rects, (fv_rect[]){all_of(source)}, 1);
    if (!self->redraw)
        fv_packet_mark_hidden(packet, (const fv_rect *)rects->data, rects->len, gaps);
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    const struct blur *self = state;
    fv_coverage_free(self->coverage);
    g_free(self->labels);
}

FV_PLUGIN(.name = "blur",
          .help = "Hide objects for good, and wherever no detector has looked for them",
          .needs = FV_IMAGE | FV_OBJECTS,
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_PARALLEL | FV_REPLACES_SOURCE |
                   FV_STATELESS | FV_ON_DEVICE | FV_OWN_TRANSFERS,
          .state_size = sizeof(struct blur), .properties = FV_LIST(properties),
          .main_property = "objects", .start = start, .process = process, .stop = stop);
