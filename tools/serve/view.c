#include "view.h"

#include "branches.h"
#include "redact.h"

#include <fovea/coverage.h>

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    JPEG_QUALITY = 80,
    TAGS_IN_PICTURE = 36, /* one above another, were it square */
    MAX_TAG_EMS = 30,
};

static const int32_t longest_sides[VIEW_SIZE_COUNT] = {
    [VIEW_LARGE] = 1280, [VIEW_MEDIUM] = 640, [VIEW_SMALL] = 320};

struct view {
    struct branches *branches; /* NULL if there is no picture to show */
    atomic_bool is_possible, has_model_image, conceals, hides_text;

    GMutex lock; /* all that the stream takes, and never held for long */
    GCond changed;
    fv_packet *latest;
    int64_t sequence;
    bool closed;

    GMutex encoding;
    struct encoded {
        int64_t sequence;
        GBytes *json;
    } encoded[2 * VIEW_SIZE_COUNT]; /* whole, and then redacted */
    fv_caption_history *captions[2];
    atomic_int_fast64_t encoded_count;
};

static void note_hiding(struct view *view, const fv_pipeline *pipeline, size_t stream,
                        const json_t *steps)
{
    bool conceals = false, hides_text = false;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *properties = json_object_get(json_array_get(steps, i), "properties");
        if (fv_pipeline_step(pipeline, stream, i, NULL)->flags & FV_REPLACES_SOURCE) {
            conceals = true;
            hides_text |= g_strcmp0(json_get_text(properties, "redraw"), "true") != 0;
        }
    }
    view->conceals = conceals;
    view->hides_text = hides_text;
}

void view_follow(struct view *view, const fv_pipeline *pipeline, size_t stream, const json_t *steps)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->lock);
    g_clear_pointer(&view->branches, branches_free);
    view->branches = branches_new(pipeline, stream, steps);
    view->is_possible = view->branches != NULL;
    view->has_model_image = view->branches && branches_have_model_image(view->branches);
    note_hiding(view, pipeline, stream, steps);
}

struct view *view_new(const fv_pipeline *pipeline, size_t stream, const json_t *steps)
{
    struct view *view = g_new0(struct view, 1);
    view_follow(view, pipeline, stream, steps);
    for (size_t i = 0; i < G_N_ELEMENTS(view->captions); i++)
        view->captions[i] = fv_caption_history_new();
    return view;
}

bool view_is_possible(const struct view *view)
{
    return view->is_possible;
}

bool view_hides_text(const struct view *view)
{
    return view->hides_text;
}

bool view_conceals(const struct view *view)
{
    return view->conceals;
}

void view_free(struct view *view)
{
    view_close(view);
    g_clear_pointer(&view->branches, branches_free);
    g_mutex_clear(&view->lock);
    g_mutex_clear(&view->encoding);
    g_cond_clear(&view->changed);
    for (size_t i = 0; i < G_N_ELEMENTS(view->captions); i++)
        fv_caption_history_free(view->captions[i]);
    g_free(view);
}

void view_update(struct view *view, const fv_step_report *report)
{
    /* Shared by all streams, so that one which is added anew repeats no number. */
    static atomic_int_fast64_t sequence;
    g_autoptr(fv_packet) packet = view->branches ? branches_join(view->branches, report) : NULL;
    if (!packet)
        return;
    const fv_frame *frame = fv_packet_frame(packet);
    /* It may be `blur` itself that failed. */
    if (frame->error || !fv_packet_source_image(packet))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->lock);
    /* A parallel step finishes its frames in any order. */
    if (view->closed || (view->latest && fv_packet_frame(view->latest)->index > frame->index))
        return;
    fv_packet_free(view->latest);
    view->latest = g_steal_pointer(&packet);
    view->sequence = ++sequence;
    g_cond_broadcast(&view->changed);
}

void view_close(struct view *view)
{
    g_mutex_lock(&view->lock);
    if (view->branches)
        branches_forget(view->branches);
    view->closed = true;
    g_clear_pointer(&view->latest, fv_packet_free);
    g_cond_broadcast(&view->changed);
    g_mutex_unlock(&view->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->encoding);
    for (size_t i = 0; i < G_N_ELEMENTS(view->encoded); i++)
        g_clear_pointer(&view->encoded[i].json, g_bytes_unref);
}

static fv_status encode_base64(const fv_image *image, const fv_picture_options *options,
                               char **base64)
{
    void *bytes;
    size_t size;
    FV_TRY(fv_picture_encode(image, options, &bytes, &size));
    *base64 = g_base64_encode(bytes, size);
    fv_free(bytes);
    return FV_OK;
}

static json_t *describe_color(uint32_t argb)
{
    return argb ? json_sprintf("#%06x%02x", argb & 0xffffff, argb >> 24) : NULL;
}

/* With a colour for each value, or fewer that repeat. */
static json_t *describe_mask(const fv_shape *shape)
{
    g_autofree char *png = NULL;
    if (!shape->mask ||
        encode_base64(shape->mask, FV_OPTIONS(fv_picture_options, .type = FV_PNG), &png) != FV_OK)
        return NULL;
    json_t *map = json_array(), *colors = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(shape->mask_to_source.m); i++)
        json_array_append_new(map, json_real(shape->mask_to_source.m[i]));
    for (uint64_t value = 0; value < (shape->color ? 1 : 256); value++)
        json_array_append_new(
            colors,
            json_integer((shape->color ? shape->color : fv_palette_color(value)) & 0xffffff));
    return json_pack("{ss so so}", "png", png, "to_source", map, "colors", colors);
}

static json_t *describe_shape(const fv_shape *shape)
{
    static const char *const kinds[] = {
        [FV_SHAPE_LINE] = "line", [FV_SHAPE_POLYGON] = "polygon", [FV_SHAPE_NOTE] = "note",
        [FV_SHAPE_BOX] = "box",   [FV_SHAPE_DOTS] = "dots",       [FV_SHAPE_TEXT] = "text",
        [FV_SHAPE_MASK] = "mask", [FV_SHAPE_ARROW] = "arrow"};
    json_t *points = json_array();
    for (const fv_point *at = shape->points; at < shape->points + shape->point_count; at++)
        json_array_append_new(points,
                              json_pack("[ff]", round(at->x * 10) / 10, round(at->y * 10) / 10));
    return json_pack("{ss so so* sb so* so* so* sb so*}", "kind", kinds[shape->kind], "points",
                     points, "caption", json_text(shape->caption), "active", shape->active, "color",
                     describe_color(shape->color ? shape->color | 0xff000000 : 0), "fill",
                     describe_color(shape->fill), "width",
                     shape->width > 0 ? json_real(shape->width) : NULL, "edged", shape->edged,
                     "mask", describe_mask(shape));
}

static json_t *describe_shapes(const fv_packet *packet)
{
    json_t *shapes = json_array();
    const fv_shape *shape;
    for (size_t i = 0; (shape = fv_packet_shape(packet, i)); i++)
        json_array_append_new(shapes, describe_shape(shape));
    return shapes;
}

/* In the source's pixels. It grows with the picture, so one layout serves a page of any size. */
static double tag_height_of(const fv_packet *packet)
{
    const fv_image_info *info = fv_image_describe(fv_packet_source_image(packet));
    return sqrt((double)info->width * info->height) / TAGS_IN_PICTURE;
}

/* The browser's font is not known here, so the page narrows what does not fit. */
static fv_point estimate_tag(const char *caption, void *height)
{
    g_autofree char *valid = g_utf8_make_valid(caption, -1);
    double ems = 0.7;
    for (const char *at = valid; *at && ems < MAX_TAG_EMS; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        ems += g_unichar_iswide(letter) ? 1 : g_unichar_isupper(letter) ? 0.7 : 0.58;
    }
    return (fv_point){ems * *(double *)height * 2 / 3, *(double *)height};
}

static json_t *describe_display_list(const fv_packet *packet, fv_caption_history *history)
{
    const fv_image_info *info = fv_image_describe(fv_packet_source_image(packet));
    double tag_height = tag_height_of(packet);
    fv_display_list *list = fv_display_list_new(packet, NULL);
    const fv_status status = fv_display_list_lay_out(
        list, FV_OPTIONS(fv_display_target, .width = info->width, .height = info->height,
                         .to_source = fv_transform_identity(), .measure = estimate_tag,
                         .user = &tag_height, .history = history));
    json_t *shapes = json_array();
    const fv_shape *shape;
    for (size_t i = 0; status == FV_OK && (shape = fv_display_list_item(list, i)); i++)
        json_array_append_new(shapes, describe_shape(shape));
    fv_display_list_free(list);
    return shapes;
}

static bool current_covers_source(const fv_packet *packet)
{
    fv_transform map;
    const fv_image_info *own = fv_image_describe(fv_packet_image(packet, &map));
    const fv_image_info *source = fv_image_describe(fv_packet_source_image(packet));
    const fv_point near = fv_transform_point(&map, (fv_point){0, 0});
    const fv_point far = fv_transform_point(&map, (fv_point){own->width, own->height});
    return hypot(near.x, near.y) + hypot(far.x - source->width, far.y - source->height) <
           hypot(source->width, source->height) / 100;
}

/* Most often the source image, since results refer to it, `draw` leaves it alone and `blur`
 * replaces it. */
static fv_status encode_picture(const struct view *view, const fv_packet *packet,
                                int32_t longest_side, char **base64)
{
    const fv_image *shown = view->has_model_image && current_covers_source(packet)
                                ? fv_packet_image(packet, NULL)
                                : fv_packet_source_image(packet);
    const fv_image_info *info = fv_image_describe(shown);
    const double scale = MIN(1.0, (double)longest_side / MAX(info->width, info->height));
    g_autoptr(fv_image) scaled = NULL;
    FV_TRY(
        fv_image_resize(shown,
                        FV_OPTIONS(fv_resize_options, .width = MAX(1, lround(info->width * scale)),
                                   .height = MAX(1, lround(info->height * scale)),
                                   .method = scale < 0.5 ? FV_RESIZE_AREA : FV_RESIZE_BILINEAR),
                        &scaled, NULL));
    return encode_base64(scaled, FV_OPTIONS(fv_picture_options, .quality = JPEG_QUALITY), base64);
}

static fv_status encode(struct view *view, enum view_size size, bool redacted, fv_packet *packet,
                        int64_t sequence, GBytes **json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&view->encoding);
    struct encoded *encoded = &view->encoded[redacted * VIEW_SIZE_COUNT + size];
    if (!encoded->json || encoded->sequence < sequence) {
        g_autofree char *picture = NULL;
        FV_TRY(encode_picture(view, packet, longest_sides[size], &picture));
        json_t *result = json_take(fv_packet_to_json(packet));
        if (redacted) {
            const fv_image_info *info = fv_image_describe(fv_packet_source_image(packet));
            fv_packet_mark_hidden(packet, &(fv_rect){0, 0, info->width, info->height}, 1, NULL);
            redact_result(result);
        }
        json_auto_t *whole =
            json_pack("{sI so so so sf ss}", "sequence", (json_int_t)sequence, "result", result,
                      "shapes", redacted ? json_array() : describe_shapes(packet), "display",
                      describe_display_list(packet, view->captions[redacted]), "tag_height",
                      tag_height_of(packet), "jpeg", picture);
        char *line = json_line(whole);
        g_bytes_unref(encoded->json);
        *encoded = (struct encoded){sequence, g_bytes_new_take(line, strlen(line))};
        view->encoded_count++;
    }
    *json = g_bytes_ref(encoded->json);
    return FV_OK;
}

fv_status view_take(struct view *view, enum view_size size, bool redacted, int64_t seen,
                    double seconds, GBytes **json)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    g_mutex_lock(&view->lock);
    while (!view->closed && (!view->latest || view->sequence == seen) &&
           g_cond_wait_until(&view->changed, &view->lock, deadline))
        continue;
    const int64_t sequence = view->sequence;
    g_autoptr(fv_packet) packet =
        view->latest && sequence != seen ? fv_packet_copy(view->latest) : NULL;
    g_mutex_unlock(&view->lock);
    return packet ? encode(view, size, redacted, packet, sequence, json) : FV_TIMEOUT;
}

int64_t view_encoded_count(const struct view *view)
{
    return view->encoded_count;
}
