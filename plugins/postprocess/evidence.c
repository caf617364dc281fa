#include "postprocess/evidence.h"

#include <glib.h>
#include <math.h>
#include <string.h>

struct fields fields_in_rows(struct table table, int64_t first, int64_t count)
{
    return (struct fields){table.values + (table.rows ? first : 0), count, 1, table.rows,
                           table.columns};
}

struct fields fields_in_columns(struct table table, int64_t first, int64_t count)
{
    return (struct fields){table.values + first * table.columns, count, table.columns,
                           table.columns, 1};
}

static float value_of(struct fields fields, int64_t candidate, int64_t field)
{
    return fields.values[candidate * fields.candidate_step + field * fields.step];
}

/* What is not finite is for `boxes` to report. */
static bool may_be_score(float value)
{
    return !isfinite(value) || (value >= 1 - MAX_SCORE && value <= MAX_SCORE);
}

static bool holds_scores(struct fields fields, int64_t field)
{
    for (int64_t i = 0; i < fields.candidates; i++) {
        if (!may_be_score(value_of(fields, i, field)))
            return false;
    }
    return true;
}

int64_t count_scores(struct fields fields)
{
    int64_t count = 0;
    while (count < fields.count && holds_scores(fields, count))
        count++;
    return count;
}

fv_status require_scores(struct fields fields)
{
    for (int64_t i = 0; i < fields.candidates; i += MAX(1, (fields.candidates - 1) / 3)) {
        for (int64_t field = 0; field < fields.count; field++) {
            if (!may_be_score(value_of(fields, i, field)))
                return fv_fail(FV_FAILED,
                               "it gives %g where a score from 0 to 1 should be; check the card's "
                               "'output' against 'fovea models inspect'",
                               value_of(fields, i, field));
        }
    }
    return FV_OK;
}

bool are_classes(struct fields fields)
{
    for (int64_t i = 0; i < fields.candidates; i++) {
        if (value_of(fields, i, 0) != roundf(value_of(fields, i, 0)))
            return false;
    }
    return true;
}

bool are_descending(struct fields fields)
{
    for (int64_t i = 1; i < fields.candidates; i++) {
        if (value_of(fields, i, 0) > value_of(fields, i - 1, 0))
            return false;
    }
    return true;
}

bool are_all(struct fields fields, float value)
{
    for (int64_t i = 0; i < fields.candidates; i++) {
        if (value_of(fields, i, 0) != value)
            return false;
    }
    return true;
}

/* Some heads may turn a box inside out, but a centre is most often past its size. */
bool are_corners(struct fields box)
{
    int64_t ordered = 0, reversed = 0;
    for (int64_t i = 0; i < box.candidates; i++) {
        const float width = value_of(box, i, 2) - value_of(box, i, 0);
        const float height = value_of(box, i, 3) - value_of(box, i, 1);
        ordered += width > 0 && height > 0;
        reversed += width < 0 || height < 0;
    }
    return reversed <= ordered / 4;
}

bool are_fractions(struct fields box)
{
    float most = 0;
    for (int64_t i = 0; i < box.candidates; i++) {
        for (int64_t field = 0; field < 4; field++)
            most = fmaxf(most, value_of(box, i, field));
    }
    return most > 0 && most < 4;
}

/* The last cell is at the bottom right, far from the origin. */
fv_status require_pixels(const fv_inference *inference, struct fields box)
{
    const int64_t last = box.candidates - 1;
    const float near = (float)MIN(inference->input_width, inference->input_height) / 16;
    if (last < 0 || value_of(box, last, 2) == 0 ||
        !(value_of(box, last, 0) < near && value_of(box, last, 1) < near) ||
        !anchors_for(inference, box.candidates))
        return FV_OK;
    return fv_fail(FV_FAILED, "its boxes are not in pixels; if they are offsets in each cell, the "
                              "card's 'decoder' is 'yolox'");
}

fv_numbers strides_for_cells(const fv_inference *inference, int64_t cells)
{
    static const double all[] = {4, 8, 16, 32, 64, 128};
    static const fv_numbers usual[] = {
        {all + 1, 3}, {all + 1, 4}, {all, 4}, {all + 1, 5}, {all, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (cells > 0 && cells_in_grids(inference, usual[i]) == cells)
            return usual[i];
    }
    return (fv_numbers){0};
}

int32_t anchors_for(const fv_inference *inference, int64_t candidates)
{
    if (strides_for_cells(inference, candidates).count)
        return 1;
    return candidates % 3 == 0 && strides_for_cells(inference, candidates / 3).count ? 3 : 0;
}

size_t first_table(const fv_inference *inference)
{
    return inference->tensor_count == 2 && inference->tensors[0].rank == 4;
}

int64_t count_prototypes(const fv_inference *inference)
{
    const fv_tensor *planes =
        inference->tensor_count == 2 ? &inference->tensors[1 - first_table(inference)] : NULL;
    if (!planes || planes->rank != 4)
        return 0;
    const int64_t *shape = planes->shape;
    return shape[shape[3] * inference->input_height == shape[2] * inference->input_width ? 1 : 3];
}

char *guess_trailer(const fv_inference *inference, struct fields rest)
{
    if (rest.count == 0)
        return g_strdup("");
    if (rest.count == count_prototypes(inference))
        return g_strdup_printf("masks: %d", (int)rest.count);
    if (rest.count == 1)
        return g_strdup("oriented: true");
    const bool scored = rest.count % 3 == 0 && holds_scores(rest, 2);
    if ((!scored && rest.count % 2) || holds_scores(rest, 0))
        return NULL;
    /* Keypoints are pixels, so they are not far below zero, as logits are. */
    double sum = 0;
    for (int64_t i = 0; i < rest.candidates; i++)
        sum += value_of(rest, i, 0);
    return sum < 0 ? NULL
                   : g_strdup_printf("keypoints: %d%s", (int)(rest.count / (2 + scored)),
                                     scored ? "" : ", keypoint_scores: false");
}

char *guess_scores_and_trailer(const fv_inference *inference, struct fields fields,
                               int64_t *classes)
{
    const int64_t masks = count_prototypes(inference);
    *classes = masks ? fields.count - masks : count_scores(fields);
    if (*classes < 1)
        return NULL;
    fields.values += fields.candidates ? *classes * fields.step : 0;
    fields.count -= *classes;
    return guess_trailer(inference, fields);
}

bool has_input(const fv_model_sample *sample, const char *name)
{
    for (size_t i = 0; i < sample->signature->input_count; i++) {
        if (strcmp(sample->signature->inputs[i].name, name) == 0)
            return true;
    }
    return false;
}

/* PP-YOLOE+ and RT-DETR, at 640, are only scaled; PicoDet and the older YOLOs are smaller. */
const char *paddle_normalization(const fv_model_sample *sample)
{
    return sample->inference->input_width >= 640 ? FV_UNIT_RANGE : FV_IMAGENET_RGB;
}
