/* NVDEC's frames as images, with surfaces in the emulator's memory laid out as FFmpeg gives them.
 */
#include "source/nvdec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <libavutil/hwcontext.h>

enum {
    WIDTH = 70,
    HEIGHT = 38,
    PITCH = 256,
    SURFACE_ROWS = 48, /* the decoder pads the luma plane, and chroma follows that */
};

static uint8_t level_at(int32_t x, int32_t y)
{
    return (uint8_t)(3 * x + 5 * y);
}

/* A grey image whose bytes are the surface's. */
static fv_image *new_surface(fv_queue *queue, int32_t sample_size)
{
    const fv_image_info info = {.format = FV_GRAY8, .width = PITCH, .height = SURFACE_ROWS * 3 / 2};
    g_autoptr(fv_image) on_host = NULL;
    fv_pixels pixels;
    assert_int_equal(fv_image_new(&info, &on_host, &pixels), FV_OK);
    for (int32_t y = 0; y < info.height; y++) {
        for (int32_t i = 0; i < PITCH; i++) {
            const bool high_byte = i % sample_size == sample_size - 1;
            pixels.planes[0].data[y * PITCH + i] = high_byte ? level_at(i / sample_size, y) : 0x40;
        }
    }
    fv_image *surface;
    assert_int_equal(fv_image_copy_on(queue, on_host, &surface, &pixels), FV_OK);
    return surface;
}

static void check_layout(enum AVPixelFormat layout, int32_t sample_size)
{
    fv_queue *queue;
    assert_int_equal(fv_queue_new(1, &queue), FV_OK);
    fv_image *surface = new_surface(queue, sample_size);
    uint8_t *memory = fv_image_planes(surface).planes[0].data;
    AVHWFramesContext frames = {.sw_format = layout};
    AVBufferRef context = {.data = (uint8_t *)&frames};
    const AVFrame frame = {.format = AV_PIX_FMT_CUDA,
                           .width = WIDTH,
                           .height = HEIGHT,
                           .data = {memory, memory + PITCH * SURFACE_ROWS},
                           .linesize = {PITCH, PITCH},
                           .colorspace = AVCOL_SPC_BT709,
                           .color_range = AVCOL_RANGE_JPEG,
                           .hw_frames_ctx = &context};
    g_autoptr(fv_image) image = NULL;
    assert_int_equal(nvdec_frame_to_image(&frame, queue, NULL, &image), FV_OK);
    fv_image_unref(surface);

    const fv_image_info expected = {FV_NV12, WIDTH, HEIGHT, FV_BT709, FV_RANGE_FULL};
    assert_memory_equal(fv_image_describe(image), &expected, sizeof expected);
    assert_ptr_equal(fv_image_queue(image), queue);
    fv_pixels pixels;
    assert_int_equal(fv_image_pixels(image, &pixels), FV_OK);
    for (int32_t i = 0; i < 2; i++) {
        const fv_plane *plane = &pixels.planes[i];
        for (int32_t y = 0; y < plane->height; y++) {
            for (int32_t x = 0; x < WIDTH; x++)
                assert_int_equal(plane->data[y * plane->stride + x],
                                 level_at(x, y + i * SURFACE_ROWS));
        }
    }
    fv_queue_unref(queue);
}

static void an_nv12_surface_is_copied_on_the_device(void **unused G_GNUC_UNUSED)
{
    check_layout(AV_PIX_FMT_NV12, 1);
}

static void a_p010_surface_is_narrowed_on_the_device(void **unused G_GNUC_UNUSED)
{
    check_layout(AV_PIX_FMT_P010, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_nv12_surface_is_copied_on_the_device),
        cmocka_unit_test(a_p010_surface_is_narrowed_on_the_device),
    };
    return cmocka_run_group_tests_name("emulated", tests, NULL, NULL);
}
