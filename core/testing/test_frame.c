#include "testing/test_frame.h"

#include "data/image.h"

#include <math.h>

enum {
    WIDTH = 96,
    HEIGHT = 64,
    CROWD = 300,
};

static atomic_int images_alive;

int fv_test_frame_images_alive(void)
{
    return images_alive;
}

static void release_pixels(void *memory)
{
    g_bytes_unref(memory);
    images_alive--;
}

/* A bright patch that moves over a dim texture. */
static void paint(const fv_plane *plane, int32_t moment)
{
    for (int32_t y = 0; y < plane->height; y++) {
        for (int32_t x = 0; x < plane->width * plane->channels; x++) {
            const int32_t across =
                (x / plane->channels * WIDTH / plane->width + 2 * WIDTH - moment * 4 % WIDTH) %
                WIDTH;
            const bool bright = across < WIDTH / 4 && y > plane->height / 4;
            plane->data[y * plane->stride + x] = (bright ? 170 : 30) + (x * 7 + y * 13) % 61;
        }
    }
}

/* In memory of its own, and no more than it needs, so that a sanitizer sees a read past it. */
static fv_status make_image(const struct fv_test_frame *spec, fv_image **image, GBytes **memory)
{
    const fv_image_info info = {.format = spec->format ? spec->format : FV_I420,
                                .width = spec->width ? spec->width : WIDTH,
                                .height = spec->height ? spec->height : HEIGHT};
    g_autoptr(fv_image) model = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, &model, &pixels));
    ptrdiff_t strides[3] = {0};
    size_t offsets[4] = {0};
    for (int32_t i = 0; i < pixels.plane_count; i++) {
        fv_plane *plane = &pixels.planes[i];
        strides[i] = plane->stride = plane->width * plane->channels + spec->padding;
        offsets[i + 1] = offsets[i] + plane->stride * plane->height;
    }
    uint8_t *bytes = g_malloc0(offsets[pixels.plane_count]), *data[3] = {0};
    for (int32_t i = 0; i < pixels.plane_count; i++) {
        data[i] = pixels.planes[i].data = bytes + offsets[i];
        paint(&pixels.planes[i], spec->moment);
    }
    *memory = g_bytes_new_take(bytes, offsets[pixels.plane_count]);
    images_alive++;
    return fv_image_wrap(&info, data, strides, release_pixels, g_bytes_ref(*memory), image);
}

/* `box` is in fractions of the image. */
static fv_object *add_object(fv_packet *packet, const char *label, fv_box box, int64_t track)
{
    const fv_image_info *info = fv_image_describe(packet->source);
    const fv_transform scale =
        fv_transform_between((fv_rect){0, 0, 1, 1}, (fv_rect){0, 0, info->width, info->height});
    fv_object *object = fv_packet_add_object(packet, label);
    object->class_id = g_str_equal(label, "car") ? 2 : 0;
    object->score = 0.9f;
    object->box = fv_transform_box(&scale, box);
    object->track = track;
    return object;
}

static void add_odd_objects(fv_packet *packet)
{
    const uint32_t whole = add_object(packet, "person", (fv_box){0, 0, 1, 1}, INT64_MAX)->id;
    add_object(packet, "person", (fv_box){0.5f, 0.5f, 0.5f, 0.5f}, 11);
    add_object(packet, "person", (fv_box){0.999f, 0.999f, 1, 1}, 12)->score = 0;
    add_object(packet, "person", (fv_box){0, 0.5f, 1, 0.501f}, 0)->class_id = -1;
    add_object(packet, "", (fv_box){0.1f, 0.1f, 0.4f, 0.4f}, 13)->predicted = true;
    add_object(packet, "<b>\"é,\n%s", (fv_box){0.1f, 0.1f, 0.4f, 0.4f}, 14)->class_id = 100000;
    fv_object *child = add_object(packet, "face", (fv_box){0.2f, 0.2f, 0.3f, 0.3f}, 0);
    child->parent = whole;
    fv_object_set_keypoints(child, (fv_keypoint[]){{1, 1, 0.5f}, {-5, 1e4f, NAN}}, 2);
}

static fv_status add_results(const struct fv_test_frame *spec, fv_packet *packet)
{
    packet->frame.searched = true;
    if (spec->objects == FV_NO_OBJECTS)
        return FV_OK;
    const float x = (float)(spec->moment * 4 % (WIDTH * 3 / 4)) / WIDTH;
    add_object(packet, "person", (fv_box){x, 0.25f, x + 0.25f, 1}, 1);
    add_object(packet, "car", (fv_box){0.6f, 0.05f, 0.9f, 0.3f}, 2);
    if (spec->objects == FV_ODD_OBJECTS)
        add_odd_objects(packet);
    for (int32_t i = 0; spec->objects == FV_MANY_OBJECTS && i < CROWD; i++) {
        const float at = 0.9f * (float)i / CROWD;
        add_object(packet, "person", (fv_box){at, at, at + 0.1f, at + 0.1f}, 100 + i);
    }
    if (spec->moment % 4 != 1)
        return FV_OK;
    packet->step = "harness";
    const fv_status status =
        fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "enter", .name = "door",
                                               .track = 1, .label = "person"));
    packet->step = NULL;
    return status;
}

fv_status fv_test_frame_packet(fv_harness *harness, const struct fv_test_frame *spec,
                               fv_packet **packet, GBytes **memory)
{
    g_autoptr(fv_image) image = NULL;
    if (!spec->imageless && !spec->frameless)
        FV_TRY(make_image(spec, &image, memory));
    FV_TRY(fv_harness_packet(harness,
                             FV_OPTIONS(fv_harness_frame, .image = image, .skipped = spec->skipped,
                                        .error = spec->failed ? "the picture is corrupt" : NULL,
                                        .frameless = spec->frameless),
                             packet));
    if (spec->still)
        fv_packet_set_time(*packet, NAN, 0);
    else if (spec->time != 0)
        fv_packet_set_time(*packet, spec->time, 0);
    if (spec->discontinuity)
        fv_packet_mark_discontinuity(*packet);
    return image && !spec->skipped && !spec->failed ? add_results(spec, *packet) : FV_OK;
}
