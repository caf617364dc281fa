#include "common/boxes.h"
#include "postprocess/peaks.h"

#include <math.h>

struct single_pose {
    fv_points skeleton;
    bool refine;
};

static const fv_property properties[] = {
    SKELETON_PROPERTY(struct single_pose),
    REFINE_PROPERTY(struct single_pose),
};

/* The box is around the keypoints that are at least half as sure as their mean. */
static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    struct pose pose;
    FV_TRY(peaks_read(inference, ((const struct single_pose *)state)->refine, &pose));
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (const fv_keypoint *point = pose.points; point < pose.points + pose.count; point++) {
        if (point->score >= pose.score / 2)
            box = box_union(box, (fv_box){point->x - 1, point->y - 1, point->x + 1, point->y + 1});
    }
    sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = pose.score,
                                     .keypoints = pose.points, .keypoint_count = pose.count));
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference G_GNUC_UNUSED,
                        const fv_candidate *candidate G_GNUC_UNUSED, fv_object *object)
{
    return skeleton_attach(((const struct single_pose *)state)->skeleton, object);
}

FV_DECODER(
        .name = "single-pose",
        .help =
            "Heat maps or SimCC, on a frame that shows one subject: an object around its keypoints",
        .distinct = true, .state_size = sizeof(struct single_pose),
        .properties = FV_LIST(properties), .decode = decode, .finish = finish);
