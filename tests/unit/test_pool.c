/* A steady stream of frames asks the system for no large buffers. */
#include <fovea/filter.h>

#include "data/image.h"
#include "data/pool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static fv_image *new_frame(fv_format format, int32_t width, int32_t height)
{
    const fv_image_info info = {.format = format, .width = width, .height = height};
    fv_image *image;
    fv_pixels pixels;
    assert_int_equal(fv_image_new(&info, &image, &pixels), FV_OK);
    for (int32_t i = 0; i < pixels.plane_count; i++) {
        const fv_plane *plane = &pixels.planes[i];
        for (int32_t y = 0; y < plane->height; y++)
            memset(plane->data + y * plane->stride, y, plane->stride);
    }
    return image;
}

static void filter_one_frame(fv_format format, int32_t width, int32_t height)
{
    g_autoptr(fv_image) frame = new_frame(format, width, height);
    fv_image *results[9];
    const fv_status statuses[G_N_ELEMENTS(results)] = {
        fv_image_equalize(frame, &results[0]),
        fv_image_clahe(frame, NULL, &results[1]),
        fv_image_contrast(frame, &(fv_point){100, 200}, 1, &results[2]),
        fv_image_tone(frame, FV_OPTIONS(fv_tone_options, .gain = 2), &results[3]),
        fv_image_threshold(frame, FV_OPTIONS(fv_threshold_options, .method = FV_THRESHOLD_OTSU),
                           &results[4]),
        fv_image_mean_filter(frame, FV_MAX_FILTER_SIZE, &results[5]),
        fv_image_gaussian(frame, NULL, &results[6]),
        fv_image_median(frame, 5, &results[7]),
        fv_image_median(frame, 9, &results[8]),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        assert_int_equal(statuses[i], FV_OK);
        fv_image_unref(results[i]);
    }
}

static void filters_reuse_their_buffers(void **state G_GNUC_UNUSED)
{
    for (fv_format format = FV_GRAY8; format <= FV_NV12; format++) {
        /* A size of its own, so that the first frame does allocate. */
        const int32_t height = 100 << (format - FV_GRAY8);
        const uint64_t at_first = fv_pool_allocations();
        filter_one_frame(format, 200, height);
        const uint64_t when_warm = fv_pool_allocations();
        assert_true(when_warm > at_first);
        for (int32_t frame = 0; frame < 3; frame++)
            filter_one_frame(format, 200, height);
        assert_int_equal(fv_pool_allocations(), when_warm);
    }
}

static void a_buffer_in_use_is_not_handed_out_again(void **state G_GNUC_UNUSED)
{
    void *first = fv_pool_take(100000), *second = fv_pool_take(100000);
    assert_ptr_not_equal(first, second);
    assert_int_equal((uintptr_t)first % FV_POOL_ALIGNMENT, 0);
    fv_pool_give_back(first);
    void *third = fv_pool_take(99999);
    assert_ptr_equal(third, first);
    fv_pool_give_back(second);
    fv_pool_give_back(third);
}

static void equalize_shares_chroma_and_keeps_it_alive(void **state G_GNUC_UNUSED)
{
    fv_image *frame = new_frame(FV_NV12, 64, 48);
    g_autoptr(fv_image) result = NULL;
    fv_pixels before, after;
    assert_int_equal(fv_image_equalize(frame, &result), FV_OK);
    assert_int_equal(fv_image_pixels(frame, &before), FV_OK);
    assert_int_equal(fv_image_pixels(result, &after), FV_OK);
    assert_ptr_equal(after.planes[1].data, before.planes[1].data);

    fv_image_unref(frame);
    g_autoptr(fv_image) next = new_frame(FV_NV12, 64, 48);
    assert_int_equal(fv_image_pixels(next, &before), FV_OK);
    assert_ptr_not_equal(before.planes[1].data, after.planes[1].data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_reuse_their_buffers),
        cmocka_unit_test(a_buffer_in_use_is_not_handed_out_again),
        cmocka_unit_test(equalize_shares_chroma_and_keeps_it_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
