/* Running a model on a synthetic picture, to see what kind of numbers it gives. */
#ifndef FOVEA_MODEL_TEST_PICTURE_H
#define FOVEA_MODEL_TEST_PICTURE_H

#include <fovea/model.h>

typedef enum fv_test_picture {
    FV_TEST_PATCHES, /* a red, a green and a blue one on a dark ramp */
    FV_TEST_NOISE,
    FV_TEST_WHITE,
    FV_TEST_PICTURE_COUNT,
} fv_test_picture;

FV_MUST_CHECK fv_status fv_run_on_test_picture(fv_model *model, fv_test_picture picture,
                                               const fv_inference **inference);

#endif
