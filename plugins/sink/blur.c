#include <fovea/plugin.h>

#include "common/boxes.h"
#include "common/cleanup.h"

#include <string.h>

enum method {
    SMOOTH,
    MOSAIC,
};

enum {
    CELLS_IN_FRAME = 24,
};

struct blur {
    fv_texts objects;
    double margin;
    int32_t method, cells;
};

static const fv_property properties[] = {
    FV_LABELS(struct blur, objects, .help = "Hide only objects with these labels"),
    FV_NUMBER(struct blur, margin, .initial = 0.1, .min = 0, .max = 2,
              .help = "Also hide this share of an object's size on each side"),
    FV_CHOICE(struct blur, method, .choices = FV_CHOICES("smooth", "mosaic"),
              .help = "How what is left looks"),
    FV_INT(struct blur, cells, .initial = 5, .min = 1, .max = 32,
           .help = "All that is left of an object is this many averages along its longer side"),
};

static int32_t cells_along(int32_t length, fv_rect rect, int32_t cells)
{
    return MAX(1, length * cells / MAX(rect.width, rect.height));
}

/* Averaging throws the detail away, where a convolution could be undone. */
static fv_status hide(const struct blur *self, const fv_image *source, fv_rect rect, int32_t cells,
                      const fv_pixels *target)
{
    /* On whole samples of colour. */
    rect =
        (fv_rect){rect.x & ~1, rect.y & ~1, rect.width + (rect.x & 1), rect.height + (rect.y & 1)};
    cells = MAX(1, MIN(cells, MAX(rect.width, rect.height) / 4));
    g_autoptr(fv_image) part = NULL;
    g_autoptr(fv_image) averages = NULL;
    g_autoptr(fv_image) hidden = NULL;
    fv_pixels pixels;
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
    FV_TRY(fv_image_pixels(hidden, &pixels));
    for (int32_t i = 0; i < pixels.plane_count; i++) {
        const fv_plane *from = &pixels.planes[i], *to = &target->planes[i];
        const int32_t scale = i == 0 ? 1 : 2;
        for (int32_t y = 0; y < from->height; y++)
            memcpy(to->data + (rect.y / scale + y) * to->stride + rect.x / scale * to->channels,
                   from->data + y * from->stride, (size_t)from->width * from->channels);
    }
    return FV_OK;
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct blur *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    g_autoptr(fv_image) source = NULL;
    FV_TRY(fv_image_move(fv_packet_source_image(packet), NULL, &source));
    g_autoptr(GArray) rects = g_array_new(FALSE, FALSE, sizeof(fv_rect));
    const fv_object *object;
    for (size_t i = 0; !frame->error && (object = fv_packet_object(packet, i)); i++) {
        const fv_rect rect = box_pixels(object->box, self->margin, source);
        if (rect.width && fv_labels_include(self->objects, object->label))
            g_array_append_val(rects, rect);
    }
    /* Where no detector looked, having no boxes does not mean that no one is there. */
    const bool blind = rects->len == 0 && (frame->error || frame->skipped || !frame->searched);
    if (blind)
        g_array_append_vals(rects, (fv_rect[]){box_pixels(box_of_image(source), 0, source)}, 1);

    g_autoptr(fv_image) result = NULL;
    fv_pixels pixels;
    if (rects->len)
        FV_TRY(fv_image_copy(source, &result, &pixels));
    for (guint i = 0; i < rects->len; i++)
        FV_TRY(hide(self, source, g_array_index(rects, fv_rect, i),
                    blind ? CELLS_IN_FRAME : self->cells, &pixels));
    fv_packet_set_source_image(packet, fv_image_ref(result ? result : source));
    return FV_OK;
}

FV_PLUGIN(.name = "blur",
          .help = "Hide objects for good, or the whole frame if no detector has seen it",
          .needs = FV_IMAGE | FV_OBJECTS,
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_PARALLEL | FV_REPLACES_SOURCE |
                   FV_STATELESS,
          .state_size = sizeof(struct blur), .properties = FV_LIST(properties),
          .main_property = "objects", .process = process);
