/* Running a model, and reading what it gives. A plugin gets its model from an FV_MODEL property. */
#ifndef FOVEA_MODEL_H
#define FOVEA_MODEL_H

#include <fovea/guess.h>

FV_BEGIN_DECLS

FV_API const char *fv_model_name(const fv_model *model);

/* The labels on its card, by class; empty if the card has none. */
FV_API fv_texts fv_model_labels(const fv_model *model);

/* FV_FAILED, with the fix, if its card has labels and they are not that many. */
FV_API FV_MUST_CHECK fv_status fv_model_check_classes(const fv_model *model, int64_t classes);

/* Lists a model file's inputs and outputs, and drafts a card for it. Release both with fv_free().
 */
FV_API FV_MUST_CHECK fv_status fv_model_inspect(const char *path, char **tensors, char **card);

/* What one run of a model gets: a part of an image, tensors, or the image and then the tensors. */
typedef struct fv_region {
    size_t struct_size;
    const fv_image *image;  /* fed as the card says */
    fv_rect rect;           /* the part of `image` to look at; all of it if left zero */
    fv_transform to_source; /* from `image` to the packet's source image */
    uint32_t parent;        /* the object that the region shows, or 0 */

    /* Unless NULL, in place of `rect`: the four points of `image` that become the top left, top
     * right, bottom right and bottom left, so that a crop may be rotated or straightened. */
    const fv_point *corners;

    /* Ready-made inputs, matched by name, or by position if they have none. */
    const fv_tensor *tensors;
    size_t tensor_count;
    /* What they came from, or NULL. With no image, the result has its parent and its place. */
    const fv_inference *origin;

    bool unscaled; /* the model gets the region at its own size, whatever its card's `fit` */
} fv_region;

/* Runs the model on each region, and waits for one result each. Requests from all streams share
 * the model's workers. FV_END if the stream was stopped meanwhile. */
FV_API FV_MUST_CHECK fv_status fv_model_run(fv_model *model, const fv_region *regions, size_t count,
                                            const fv_inference **results);

/* Whether that output of the inference's model holds probabilities, and not logits. It is decided
 * once for a model: yes if it stays from 0 to 1 on this inference and on some test pictures. */
FV_API bool fv_inference_has_probabilities(const fv_inference *inference, const fv_tensor *output);

/* A possible object, in the pixels of the model's input. */
typedef struct fv_candidate {
    size_t struct_size;
    fv_box box;
    float score;
    int32_t class_id;
    const fv_keypoint *keypoints; /* need last only for the call */
    size_t keypoint_count;
    size_t row; /* whatever lets the decoder's `finish` find it again */
    /* NULL, or the four of an oriented box, as fv_object_corners() has them; `box` is then not
     * read. They need last only for the call. */
    const fv_point *corners;
} fv_candidate;

/* Where a decoder sends its candidates. */
typedef struct fv_candidate_sink {
    size_t struct_size;
    float min_score; /* only scores above this are wanted */
    void (*add)(void *user, const fv_candidate *candidate);
    void *user;
} fv_candidate_sink;

/* Where the scores are in an output of [1, candidates, numbers]. */
typedef struct fv_score_layout {
    size_t output;        /* its position */
    bool in_columns;      /* it is [1, numbers, candidates] instead */
    int32_t first, count; /* among a candidate's numbers */
} fv_score_layout;

/* Reads one family of detectors' outputs. Export one with FV_DECODER, and cards can name it. */
typedef struct fv_decoder {
    size_t struct_size;
    const char *name;
    const char *help;
    bool distinct; /* the model gives each object once, so overlaps need no suppressing */
    size_t state_size;
    fv_property_list properties; /* set in the card, beside `decoder` */
    /* Called from several threads at once. */
    fv_status (*decode)(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink);
    /* If given, how many classes the tensors tell apart, so that core can hold the card's labels to
     * it. Called only on tensors that `decode` has read. */
    int64_t (*count_classes)(const void *state, const fv_inference *inference);
    /* For its callbacks, which find it through fv_model_decoder(). */
    void *user;
    /* If given, it is called for each candidate that became an object after non-maximum
     * suppression: the time for what is costly, such as a mask. The candidate has no keypoints
     * or corners: those are on the object. */
    fv_status (*finish)(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object);
    /* If given, it adds each way in which it could read a model that has no card; see guess.h. */
    void (*guess)(const fv_model_sample *sample, fv_guesses *guesses);
    /* If given, it decides in the place of `distinct`. Called only on tensors that `decode` has
     * read. */
    bool (*is_distinct)(const void *state, const fv_inference *inference);
    /* If given and true, a candidate can be wanted only if one of those numbers is above the sink's
     * `min_score`. A GPU may then send only such candidates, with zeros for the rest. The tensors
     * have their shapes and no data, and the inference has no model. */
    bool (*find_scores)(const void *state, const fv_inference *inference, fv_score_layout *layout);
} fv_decoder;

/* The decoder that the model's card names, or NULL. */
FV_API const fv_decoder *fv_model_decoder(const fv_model *model);

FV_API FV_MUST_CHECK fv_status fv_inference_decode(const fv_inference *inference,
                                                   const fv_candidate_sink *sink);
/* After fv_inference_decode(): whether it gave each object once, and so needs no NMS. */
FV_API bool fv_inference_is_distinct(const fv_inference *inference);
FV_API FV_MUST_CHECK fv_status fv_inference_finish(const fv_inference *inference,
                                                   const fv_candidate *candidate,
                                                   fv_object *object);

FV_END_DECLS

#endif
