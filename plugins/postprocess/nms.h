/* Choosing among boxes that show the same object. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_NMS_H
#define FOVEA_PLUGINS_POSTPROCESS_NMS_H

#include <fovea/model.h>

#include <glib.h>

/* For a model gone wrong: where all boxes overlap, the work grows with the square. */
#define MAX_CANDIDATES 30000

struct candidate {
    fv_box box;
    fv_box unclipped; /* in the source image: where the model says that the object ends */
    fv_box in_input;  /* as the decoder gave it, */
    size_t row;       /* with this */
    float score;
    int32_t class_id;
    guint first_keypoint, keypoint_count; /* in the caller's own list */
    fv_point *corners;                    /* of an oriented box, where `box` is; else NULL */
    const fv_inference *inference;
    fv_box view; /* the part of the source image that the model saw */
    bool cut;    /* it reaches an edge of a tile, beyond which the object may go on */
    guint piece; /* 1 + the index of one that was joined to it, which leads on likewise; or 0 */
};

struct nms {
    float iou;
    bool agnostic;    /* boxes of different classes suppress each other too */
    bool over_larger; /* within a run, the intersection is over the larger box and not the union */
};

/* Both leave the best first, and move to `excess` the candidates that were too many to compare. */

/* Non-maximum suppression for one run of a model, until `enough` are left. */
void nms_suppress(GArray *candidates, struct nms rule, guint enough, GArray *excess);

/* For the runs on all the tiles or crops of a frame, in the source's pixels. The parts of an object
 * that were joined to its first go to `pieces`. */
void nms_merge_views(GArray *candidates, struct nms rule, GArray *pieces, GArray *excess);

#endif
