#include "postprocess/trailer.h"

#include "postprocess/prototypes.h"

#include <glib.h>
#include <math.h>

static int64_t keypoint_width(const struct trailer *self)
{
    return self->keypoints * (2 + self->keypoint_scores);
}

int64_t trailer_width(const struct trailer *self)
{
    return keypoint_width(self) + self->masks + self->oriented + self->ignore;
}

size_t trailer_head(const struct trailer *self, const fv_inference *inference)
{
    return self->masks && inference->tensor_count == 2 && inference->tensors[0].rank == 4;
}

/* A model does not tell which way up a thing is, so its top is the side that is most nearly so. */
static void rotate(fv_box box, double angle, fv_point corners[4])
{
    const double quarters = round(angle / G_PI_2), rest = angle - quarters * G_PI_2;
    const double width = box.x1 - box.x0, height = box.y1 - box.y0;
    const bool on_its_side = fmod(quarters, 2) != 0;
    for (int i = 0; i < 4; i++) {
        const double x = (i == 1 || i == 2 ? 0.5 : -0.5) * (on_its_side ? height : width);
        const double y = (i >= 2 ? 0.5 : -0.5) * (on_its_side ? width : height);
        corners[i] = (fv_point){box.x0 + width / 2 + x * cos(rest) - y * sin(rest),
                                box.y0 + height / 2 + x * sin(rest) + y * cos(rest)};
    }
}

void trailer_add(const struct trailer *self, const float *numbers, int64_t step,
                 const fv_candidate *candidate, const fv_candidate_sink *sink)
{
    fv_keypoint keypoints[MAX_KEYPOINTS];
    fv_point corners[4];
    fv_candidate whole = *candidate;
    for (int32_t i = 0; i < self->keypoints; i++) {
        const float *point = numbers + i * (2 + self->keypoint_scores) * step;
        keypoints[i] =
            (fv_keypoint){point[0], point[step], self->keypoint_scores ? point[2 * step] : NAN};
    }
    whole.keypoints = keypoints;
    whole.keypoint_count = self->keypoints;
    if (self->oriented) {
        rotate(whole.box, numbers[(keypoint_width(self) + self->masks) * step], corners);
        whole.corners = corners;
    }
    sink->add(sink->user, &whole);
}

fv_status trailer_finish(const struct trailer *self, const float *numbers, int64_t step,
                         const fv_inference *inference, const fv_candidate *candidate,
                         fv_object *object)
{
    if (self->keypoints)
        FV_TRY(skeleton_attach(self->skeleton, object));
    if (!self->masks)
        return FV_OK;
    const struct coefficients weights = {numbers + keypoint_width(self) * step, step, self->masks};
    return prototypes_make_mask(inference, weights, candidate->box, object);
}
