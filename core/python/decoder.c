/* The C half of a decoder in Python. */
#include "python/interpreter.h"

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    return fv_python_run(&(fv_python_call){.task = FV_PYTHON_DECODE,
                                           .definition = fv_model_decoder(inference->model)->user,
                                           .state = state,
                                           .inference = inference,
                                           .sink = sink});
}

void fv_python_complete_decoder(fv_decoder *decoder)
{
    decoder->decode = decode;
}

const fv_python_definition *fv_python_definition_of_decoder(const fv_decoder *decoder)
{
    return decoder->decode == decode ? decoder->user : NULL;
}

void fv_python_add_candidates(const fv_candidate_sink *sink, size_t count, const fv_box *boxes,
                              const float *scores, const int32_t *class_ids,
                              const fv_keypoint *keypoints, size_t keypoints_each,
                              const fv_point *corners)
{
    for (size_t i = 0; i < count; i++) {
        if (scores[i] > sink->min_score)
            sink->add(sink->user,
                      FV_OPTIONS(fv_candidate, .box = boxes[i], .score = scores[i],
                                 .class_id = class_ids[i], .row = i,
                                 .keypoints = keypoints ? keypoints + i * keypoints_each : NULL,
                                 .keypoint_count = keypoints_each,
                                 .corners = corners ? corners + 4 * i : NULL));
    }
}
