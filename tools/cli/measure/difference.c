#include "measure/difference.h"

#include "measure/spans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_HALF 65504.0 /* where half precision ends up if it saturates */
#define LEAST_OVERLAP 0.5    /* of two boxes that are taken for the same object */

struct gauge {
    struct difference found;
    double tolerance;
    double side; /* the source image's longer one */
};

static void note(struct gauge *gauge, enum gap kind, double gap, double scale)
{
    gauge->found.gaps[kind] = MAX(gauge->found.gaps[kind], gap);
    gauge->found.matters |= gap > gauge->tolerance * scale;
}

static void note_unmatched(struct gauge *gauge, size_t count)
{
    gauge->found.gaps[GAP_UNMATCHED] += (double)count;
    gauge->found.matters |= count > 0;
}

static void note_mismatch(struct gauge *gauge, const char *first, const char *second)
{
    if (!*gauge->found.mismatch)
        g_snprintf(gauge->found.mismatch, sizeof gauge->found.mismatch, "%.110s against %.110s",
                   first, second);
    gauge->found.matters = true;
}

static char *describe_image(const fv_image *image)
{
    const fv_image_info *info = image ? fv_image_describe(image) : NULL;
    return info ? g_strdup_printf("an image of %dx%d", info->width, info->height)
                : g_strdup("no image");
}

static fv_status host_pixels(const fv_image *image, fv_format format, fv_image **held,
                             fv_pixels *pixels)
{
    g_autoptr(fv_image) on_host = NULL;
    FV_TRY(fv_image_move(image, NULL, &on_host));
    FV_TRY(fv_image_convert(on_host, format, held));
    return fv_image_pixels(*held, pixels);
}

static void compare_planes(struct gauge *gauge, enum gap kind, const fv_plane *a, const fv_plane *b)
{
    const int32_t length = a->width * a->channels;
    int most = 0;
    int64_t unlike = 0;
    for (int32_t y = 0; y < a->height; y++) {
        const uint8_t *one = a->data + y * a->stride, *other = b->data + y * b->stride;
        if (memcmp(one, other, length) == 0)
            continue;
        for (int32_t x = 0; x < length; x++) {
            most = MAX(most, abs(one[x] - other[x]));
            unlike += one[x] != other[x];
        }
    }
    if (kind == GAP_PIXELS)
        note(gauge, kind, most, 255);
    else
        note(gauge, kind, 100.0 * (double)unlike / length / a->height, 100);
}

static void compare_images(struct gauge *gauge, enum gap kind, const fv_image *a, const fv_image *b)
{
    g_autofree char *first = describe_image(a), *second = describe_image(b);
    if (strcmp(first, second) != 0) {
        note_mismatch(gauge, first, second);
        return;
    }
    /* Two decoders may lay the same picture out in different ways. */
    const fv_image_info *one = fv_image_describe(a), *other = fv_image_describe(b);
    const bool alike =
        one->format == other->format && one->matrix == other->matrix && one->range == other->range;
    const fv_format format = alike ? one->format : FV_RGB;
    g_autoptr(fv_image) held_a = NULL, held_b = NULL;
    fv_pixels pixels_a, pixels_b;
    if (host_pixels(a, format, &held_a, &pixels_a) != FV_OK ||
        host_pixels(b, format, &held_b, &pixels_b) != FV_OK) {
        note_mismatch(gauge, fv_error_message(), second);
        return;
    }
    for (int32_t i = 0; i < pixels_a.plane_count; i++)
        compare_planes(gauge, kind, &pixels_a.planes[i], &pixels_b.planes[i]);
}

static size_t element_count(const fv_tensor *tensor)
{
    return fv_tensor_bytes(tensor) / fv_dtype_size(tensor->dtype);
}

static void compare_tensors(struct gauge *gauge, const fv_tensor *a, const fv_tensor *b)
{
    if (a->rank != b->rank || memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0) {
        char *first = fv_tensor_describe(a), *second = fv_tensor_describe(b);
        note_mismatch(gauge, first, second);
        fv_free(first);
        fv_free(second);
        return;
    }
    const size_t count = element_count(a);
    if (count == 0 || (a->dtype == b->dtype && memcmp(a->data, b->data, fv_tensor_bytes(a)) == 0))
        return;
    for (size_t i = 0; i < count; i++) {
        const double one = fv_tensor_value(a, i), other = fv_tensor_value(b, i);
        if (isfinite(one) && isfinite(other)) {
            note(gauge, GAP_TENSORS, fabs(one - other), fmax(1, fmax(fabs(one), fabs(other))));
        } else if (one != other && !(isnan(one) && isnan(other))) {
            note_mismatch(gauge,
                          isfinite(one) ? "a number"
                          : isnan(one)  ? "NaN"
                                        : "infinity",
                          isfinite(other) ? "a number"
                          : isnan(other)  ? "NaN"
                                          : "infinity");
        }
    }
}

static GPtrArray *tensors_of(const step_output_t *output)
{
    GPtrArray *tensors = g_ptr_array_new();
    for (guint i = 0; i < output->inferences->len; i++) {
        const fv_inference *inference = output->inferences->pdata[i];
        for (size_t j = 0; j < inference->tensor_count; j++)
            g_ptr_array_add(tensors, (fv_tensor *)&inference->tensors[j]);
    }
    return tensors;
}

static void compare_inferences(struct gauge *gauge, const step_output_t *a, const step_output_t *b)
{
    g_autoptr(GPtrArray) ours = tensors_of(a), theirs = tensors_of(b);
    if (ours->len != theirs->len) {
        g_autofree char *first = g_strdup_printf("%u tensors", ours->len);
        g_autofree char *second = g_strdup_printf("%u", theirs->len);
        note_mismatch(gauge, first, second);
        return;
    }
    for (guint i = 0; i < ours->len; i++)
        compare_tensors(gauge, ours->pdata[i], theirs->pdata[i]);
}

static void compare_attributes(struct gauge *gauge, const fv_attribute *a, const fv_attribute *b)
{
    if (!a || !b || g_strcmp0(a->label, b->label) != 0)
        note_unmatched(gauge, 1);
    else if (a->label)
        note(gauge, GAP_SCORES, fabsf(a->score - b->score), 1);
    else
        note_unmatched(gauge,
                       fabs(a->value - b->value) > gauge->tolerance * fmax(1, fabs(a->value)));
}

static void compare_points(struct gauge *gauge, float x0, float y0, float x1, float y1)
{
    note(gauge, GAP_BOXES, fmaxf(fabsf(x0 - x1), fabsf(y0 - y1)), gauge->side);
}

static void compare_outlines(struct gauge *gauge, const fv_object *a, const fv_object *b)
{
    const fv_point *ours = fv_object_corners(a), *theirs = fv_object_corners(b);
    const fv_mask *one = fv_object_mask(a), *other = fv_object_mask(b);
    note_unmatched(gauge, !ours != !theirs || !one != !other);
    for (size_t i = 0; ours && theirs && i < 4; i++)
        compare_points(gauge, (float)ours[i].x, (float)ours[i].y, (float)theirs[i].x,
                       (float)theirs[i].y);
    if (!one || !other)
        return;
    g_autoptr(GArray) first = spans_of_mask(*one, FV_MAX_IMAGE_SIDE);
    g_autoptr(GArray) second = spans_of_mask(*other, FV_MAX_IMAGE_SIDE);
    const double shared = (double)spans_shared_area(first, second);
    const double either = (double)(spans_area(first) + spans_area(second)) - shared;
    note(gauge, GAP_CLASS_MAP, either > 0 ? 100 * (1 - shared / either) : 0, 100);
}

static void compare_objects(struct gauge *gauge, const fv_object *a, const fv_object *b)
{
    note(gauge, GAP_SCORES, fabsf(a->score - b->score), 1);
    compare_points(gauge, a->box.x0, a->box.y0, b->box.x0, b->box.y0);
    compare_points(gauge, a->box.x1, a->box.y1, b->box.x1, b->box.y1);
    note_unmatched(gauge, a->track != b->track || a->keypoint_count != b->keypoint_count);
    for (size_t i = 0; i < MIN(a->keypoint_count, b->keypoint_count); i++)
        compare_points(gauge, a->keypoints[i].x, a->keypoints[i].y, b->keypoints[i].x,
                       b->keypoints[i].y);
    compare_outlines(gauge, a, b);
    for (size_t i = 0; fv_object_attribute(a, i) || fv_object_attribute(b, i); i++)
        compare_attributes(gauge, fv_object_attribute(a, i), fv_object_attribute(b, i));
}

static double overlap(fv_box a, fv_box b)
{
    if (a.x0 == b.x0 && a.y0 == b.y0 && a.x1 == b.x1 && a.y1 == b.y1)
        return 1;
    const double shared =
        fmaxf(0, MIN(a.x1, b.x1) - MAX(a.x0, b.x0)) * fmaxf(0, MIN(a.y1, b.y1) - MAX(a.y0, b.y0));
    return shared / ((a.x1 - a.x0) * (a.y1 - a.y0) + (b.x1 - b.x0) * (b.y1 - b.y0) - shared);
}

/* By place and not by order, which the least change in a score can upset. */
static void match_objects(struct gauge *gauge, const fv_packet *a, const fv_packet *b)
{
    const size_t count = fv_packet_object_count(b);
    g_autofree bool *taken = g_new0(bool, count + 1);
    size_t matched = 0;
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(a, i)); i++) {
        size_t best = count;
        double most = LEAST_OVERLAP;
        for (size_t j = 0; j < count && most < 1; j++) {
            const fv_object *other = fv_packet_object(b, j);
            const double shared = taken[j] ? 0 : overlap(object->box, other->box);
            if (shared > most && g_strcmp0(object->label, other->label) == 0) {
                most = shared;
                best = j;
            }
        }
        if (best < count) {
            taken[best] = true;
            matched++;
            compare_objects(gauge, object, fv_packet_object(b, best));
        }
    }
    note_unmatched(gauge, fv_packet_object_count(a) + count - 2 * matched);
}

static void compare_results(struct gauge *gauge, const fv_packet *a, const fv_packet *b)
{
    match_objects(gauge, a, b);
    for (size_t i = 0; fv_packet_class(a, i) || fv_packet_class(b, i); i++)
        compare_attributes(gauge, fv_packet_class(a, i), fv_packet_class(b, i));
    for (size_t i = 0; i < MAX(fv_packet_event_count(a), fv_packet_event_count(b)); i++) {
        const fv_event *one = fv_packet_event(a, i), *other = fv_packet_event(b, i);
        note_unmatched(gauge, !one || !other || strcmp(one->type, other->type) != 0 ||
                                  g_strcmp0(one->name, other->name) != 0);
    }
}

static const char *fate_of(const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    return frame->error ? "a failed frame" : frame->skipped ? "a skipped frame" : "a whole frame";
}

static const fv_image *class_map_of(const fv_packet *packet)
{
    return fv_packet_class_map(packet) ? fv_packet_class_map(packet)->image : NULL;
}

struct difference difference_between(const step_output_t *first, const step_output_t *second,
                                     double tolerance)
{
    const fv_packet *a = first->packet, *b = second->packet;
    const fv_image *source = fv_packet_source_image(a);
    const fv_image_info *info = source ? fv_image_describe(source) : NULL;
    struct gauge gauge = {.tolerance = tolerance,
                          .side = info ? MAX(info->width, info->height) : 1};
    if (strcmp(fate_of(a), fate_of(b)) != 0)
        note_mismatch(&gauge, fate_of(a), fate_of(b));
    if (first->new_image || second->new_image)
        compare_images(&gauge, GAP_PIXELS, fv_packet_image(a, NULL), fv_packet_image(b, NULL));
    if (first->new_class_map || second->new_class_map)
        compare_images(&gauge, GAP_CLASS_MAP, class_map_of(a), class_map_of(b));
    compare_inferences(&gauge, first, second);
    compare_results(&gauge, a, b);
    return gauge.found;
}

void difference_merge(struct difference *all, const struct difference *one)
{
    for (int i = 0; i < GAP_COUNT; i++)
        all->gaps[i] =
            i == GAP_UNMATCHED ? all->gaps[i] + one->gaps[i] : MAX(all->gaps[i], one->gaps[i]);
    all->matters |= one->matters;
    if (!*all->mismatch)
        g_strlcpy(all->mismatch, one->mismatch, sizeof all->mismatch);
}

char *difference_describe(const struct difference *difference)
{
    static const char *const words[GAP_COUNT][2] = {
        [GAP_PIXELS] = {"pixels by up to ", " of 255"},
        [GAP_CLASS_MAP] = {"the class map in up to ", "% of its pixels"},
        [GAP_TENSORS] = {"tensors by up to ", ""},
        [GAP_UNMATCHED] = {"", " found by one side alone"},
        [GAP_BOXES] = {"boxes by up to ", " px"},
        [GAP_SCORES] = {"scores by up to ", ""},
    };
    GString *text = g_string_new(difference->mismatch);
    for (int i = 0; i < GAP_COUNT; i++) {
        if (difference->gaps[i] > 0)
            g_string_append_printf(text, "%s%s%.*g%s", text->len ? "; " : "", words[i][0],
                                   i == GAP_UNMATCHED ? 15 : 3, difference->gaps[i], words[i][1]);
    }
    return g_string_free(text, FALSE);
}

struct faults faults_in(const step_output_t *output)
{
    struct faults faults = {0};
    g_autoptr(GPtrArray) tensors = tensors_of(output);
    for (guint i = 0; i < tensors->len; i++) {
        const fv_tensor *tensor = tensors->pdata[i];
        const float *values = tensor->data;
        const size_t count = tensor->dtype == FV_FLOAT32 ? element_count(tensor) : 0;
        for (size_t j = 0; j < count; j++) {
            faults.not_numbers += isnan(values[j]) != 0;
            faults.overflows += isinf(values[j]) || fabsf(values[j]) == LARGEST_HALF;
        }
    }
    return faults;
}
