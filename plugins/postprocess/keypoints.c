#include "postprocess/outputs.h"
#include "postprocess/peaks.h"

#include <glib.h>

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

/* Heat maps look like any class map, but for being a quarter the size of an upright input. */
static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    struct pose pose;
    if (peaks_read(inference, false, &pose) != FV_OK)
        return;
    const bool binned = inference->tensors[0].rank == 3;
    const int64_t pixels = (int64_t)inference->input_width * inference->input_height;
    if (pose.count < 4 ||
        (binned
             ? inference->tensors[0].shape[2] < MIN(inference->input_width, inference->input_height)
             : element_count(inference->tensors) * 16 != pixels * (int64_t)pose.count))
        return;
    const bool of_bodies = pose.count == 17 || inference->input_height > inference->input_width;
    fv_guesses_add(guesses, FV_OPTIONS(fv_guess, .family = binned ? "SimCC pose" : "heat map pose",
                                       .evidence = output_named(inference, "simcc_x") ? FV_BY_NAMES
                                                   : binned || of_bodies              ? FV_BY_LAYOUT
                                                                                      : FV_POSSIBLE,
                                       .normalization = FV_IMAGENET_RGB, .fit = "fit: surround"));
}

FV_PLUGIN(.name = "keypoints",
          .help = "Give each object the keypoints that a top-down pose model found in its crop",
          .needs = FV_TENSORS | FV_UNDECODED | FV_OBJECTS,
          .flags = FV_PARALLEL | FV_STATELESS | FV_GUESSES_INPUT,
          .state_size = sizeof(struct keypoints), .properties = FV_LIST(properties),
          .process = process, .guess = guess);
