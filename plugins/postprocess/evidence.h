/* For decoders: what a tensor's shape and values tell of its layout, both to guess a card and to
 * refuse one that does not fit. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_EVIDENCE_H
#define FOVEA_PLUGINS_POSTPROCESS_EVIDENCE_H

#include "postprocess/outputs.h"

#define YOLO_LETTERBOX "fit: letterbox, pad: 114"
#define YOLOX_LETTERBOX "fit: letterbox, align: top-left, pad: 114"

/* Quantised models overshoot a little. */
#define MAX_SCORE 1.05f

/* The same numbers of each candidate, whether candidates are a tensor's rows or its columns. */
struct fields {
    const float *values;
    int64_t count, step;
    int64_t candidates, candidate_step;
};

struct fields fields_in_rows(struct table table, int64_t first, int64_t count);
struct fields fields_in_columns(struct table table, int64_t first, int64_t count);

/* How many fields, from the first on, lie from 0 to 1 in every candidate. */
int64_t count_scores(struct fields fields);

/* Fails if they are plainly no scores. It looks at a few candidates, so it suits every frame. */
FV_MUST_CHECK fv_status require_scores(struct fields fields);

/* These look at the first field, or the first four. */
bool are_classes(struct fields fields);
bool are_descending(struct fields fields);
bool are_all(struct fields fields, float value);
bool are_corners(struct fields box);
bool are_fractions(struct fields box);

/* For a box's centre and size in each cell of grids: fails if they are plainly not in pixels. */
FV_MUST_CHECK fv_status require_pixels(const fv_inference *inference, struct fields box);

/* The usual strides whose grids have so many cells; empty if there are none. */
fv_numbers strides_for_cells(const fv_inference *inference, int64_t cells);

/* 1 or 3 if there are so many candidates for each cell of such grids; else 0. */
int32_t anchors_for(const fv_inference *inference, int64_t candidates);

/* The channels of an output of mask prototypes, or 0. */
int64_t count_prototypes(const fv_inference *inference);

/* The position of the first output that is no such thing. */
size_t first_table(const fv_inference *inference);

/* The card's keys for what follows the scores, as in trailer.h; NULL if it makes no sense. */
char *guess_trailer(const fv_inference *inference, struct fields rest);

/* The same for scores and what follows them. */
char *guess_scores_and_trailer(const fv_inference *inference, struct fields fields,
                               int64_t *classes);

bool has_input(const fv_model_sample *sample, const char *name);

/* What a model of PaddleDetection's most likely wants. */
const char *paddle_normalization(const fv_model_sample *sample);

#endif
