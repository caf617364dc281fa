#include "model/test_picture.h"

#include "data/image.h"

enum {
    SIDE = 256,
};

static uint8_t value_at(fv_test_picture picture, uint32_t x, uint32_t y, uint32_t channel)
{
    if (picture == FV_TEST_WHITE)
        return UINT8_MAX;
    if (picture == FV_TEST_NOISE) {
        const uint32_t mixed = ((y * SIDE + x) * 3 + channel) * 2654435761u;
        return (uint8_t)((mixed ^ mixed >> 15) * 2246822519u >> 24);
    }
    const bool in_patch = x - (24 + 76 * channel) < 56 && y - (150 - 60 * channel) < 80;
    return in_patch ? UINT8_MAX : (uint8_t)((x + y) / 8);
}

fv_status fv_run_on_test_picture(fv_model *model, fv_test_picture picture,
                                 const fv_inference **inference)
{
    g_autoptr(fv_image) image = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&(fv_image_info){.format = FV_RGB, .width = SIDE, .height = SIDE}, &image,
                        &pixels));
    for (uint32_t y = 0; y < SIDE; y++) {
        for (uint32_t i = 0; i < 3 * SIDE; i++)
            pixels.planes[0].data[y * pixels.planes[0].stride + i] =
                value_at(picture, i / 3, y, i % 3);
    }
    return fv_model_run(model,
                        FV_OPTIONS(fv_region, .image = image, .to_source = fv_transform_identity()),
                        1, inference);
}
