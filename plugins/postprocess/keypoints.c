#include "postprocess/outputs.h"
#include "postprocess/peaks.h"

struct keypoints {
    fv_points skeleton;
    bool refine, rescore;
    const char *of;
};

static const fv_property properties[] = {
    SKELETON_PROPERTY(struct keypoints),
    REFINE_PROPERTY(struct keypoints),
    FV_BOOL(struct keypoints, rescore,
            .help = "Multiply the object's score by the mean of its keypoints', as is usual for "
                    "COCO's mAP"),
    OF_PROPERTY(struct keypoints),
};

static fv_status read_inference(void *state, fv_packet *packet, const fv_inference *inference)
{
    const struct keypoints *self = state;
    if (!inference->parent)
        return fv_fail(FV_FAILED,
                       "'%s' ran on no object; give its 'infer' 'objects', or for a whole frame "
                       "give it 'output: {decoder: single-pose}' and use 'boxes'",
                       fv_model_name(inference->model));
    struct pose pose;
    FV_TRY(peaks_read(inference, self->refine, &pose));
    for (fv_keypoint *point = pose.points; point < pose.points + pose.count; point++) {
        const fv_point moved =
            fv_transform_point(&inference->to_source, (fv_point){point->x, point->y});
        *point = (fv_keypoint){(float)moved.x, (float)moved.y, point->score};
    }
    for (size_t i = 0; i < fv_packet_object_count(packet); i++) {
        if (fv_packet_object(packet, i)->id != inference->parent)
            continue;
        fv_object *object = fv_packet_edit_object(packet, i);
        fv_object_set_keypoints(object, pose.points, pose.count);
        object->score *= self->rescore ? pose.score : 1;
        return skeleton_attach(self->skeleton, object);
    }
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    return use_up_undecoded(node, packet, state, read_inference);
}

FV_PLUGIN(.name = "keypoints",
          .help = "Give each object the keypoints that a top-down pose model found in its crop",
          .needs = FV_TENSORS | FV_UNDECODED | FV_OBJECTS, .flags = FV_PARALLEL | FV_STATELESS,
          .state_size = sizeof(struct keypoints), .properties = FV_LIST(properties),
          .process = process);
