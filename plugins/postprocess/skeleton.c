#include "postprocess/skeleton.h"

#include <fovea/outline.h>

#include <glib.h>

enum {
    NOSE,
    LEFT_EYE,
    RIGHT_EYE,
    LEFT_EAR,
    RIGHT_EAR,
    LEFT_SHOULDER,
    RIGHT_SHOULDER,
    LEFT_ELBOW,
    RIGHT_ELBOW,
    LEFT_WRIST,
    RIGHT_WRIST,
    LEFT_HIP,
    RIGHT_HIP,
    LEFT_KNEE,
    RIGHT_KNEE,
    LEFT_ANKLE,
    RIGHT_ANKLE,
    COCO_COUNT,
    /* These sets begin with COCO's. */
    HALPE_COUNT = 26,
    WHOLE_BODY_COUNT = 133,
};

static const fv_limb body[] = {
    {NOSE, LEFT_EYE},
    {NOSE, RIGHT_EYE},
    {LEFT_EYE, RIGHT_EYE},
    {LEFT_EYE, LEFT_EAR},
    {RIGHT_EYE, RIGHT_EAR},
    {LEFT_EAR, LEFT_SHOULDER},
    {RIGHT_EAR, RIGHT_SHOULDER},
    {LEFT_SHOULDER, RIGHT_SHOULDER},
    {LEFT_SHOULDER, LEFT_ELBOW},
    {LEFT_ELBOW, LEFT_WRIST},
    {RIGHT_SHOULDER, RIGHT_ELBOW},
    {RIGHT_ELBOW, RIGHT_WRIST},
    {LEFT_SHOULDER, LEFT_HIP},
    {RIGHT_SHOULDER, RIGHT_HIP},
    {LEFT_HIP, RIGHT_HIP},
    {LEFT_HIP, LEFT_KNEE},
    {LEFT_KNEE, LEFT_ANKLE},
    {RIGHT_HIP, RIGHT_KNEE},
    {RIGHT_KNEE, RIGHT_ANKLE},
};

fv_status skeleton_attach(fv_points pairs, fv_object *object)
{
    const size_t count = object->keypoint_count;
    if (!pairs.count) {
        if (count == COCO_COUNT || count == HALPE_COUNT || count == WHOLE_BODY_COUNT)
            fv_object_set_skeleton(object, body, G_N_ELEMENTS(body));
        return FV_OK;
    }
    g_autofree fv_limb *limbs = g_new(fv_limb, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        const fv_point pair = pairs.items[i];
        if (!(MIN(pair.x, pair.y) >= 0 && MAX(pair.x, pair.y) < (double)count))
            return fv_fail(FV_FAILED,
                           "'skeleton' joins [%g, %g], but there are %zu keypoints, counted from 0",
                           pair.x, pair.y, count);
        limbs[i] = (fv_limb){(int32_t)pair.x, (int32_t)pair.y};
    }
    fv_object_set_skeleton(object, limbs, pairs.count);
    return FV_OK;
}
