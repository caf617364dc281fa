#include "postprocess/end_to_end_guess.h"

#include "postprocess/evidence.h"

#include <glib.h>

enum {
    SCORE = 4,
    CLASS = 5,
    COLUMNS = 6,
};

/* Most of these are YOLOs. With no `letterbox`, it is one of the DETRs. */
static void add(fv_guesses *guesses, const char *family, fv_evidence evidence, bool letterbox,
                const char *keys)
{
    fv_guesses_add(guesses, FV_OPTIONS(fv_guess, .family = family, .evidence = evidence,
                                       .normalization = FV_UNIT_RANGE,
                                       .fit = letterbox ? YOLO_LETTERBOX : NULL, .output = keys));
}

static void guess_several(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    if (output_named(inference, "det_boxes"))
        add(guesses, "YOLOv6, v7 or v9 with NMS", FV_BY_NAMES, true,
            "boxes: det_boxes, scores: det_scores, classes: det_classes, count: num_dets");
    struct table boxes;
    if (output_table(inference, "boxes", SIZE_MAX, &boxes) != FV_OK || boxes.columns != 4)
        return;
    const struct fields box = fields_in_rows(boxes, 0, 4);
    const bool deepstream = output_named(inference, "classes");
    const bool sized = has_input(sample, "orig_target_sizes");
    g_autofree char *keys = g_strconcat("classes: ", deepstream ? "classes" : "labels",
                                        are_corners(box) ? "" : ", columns: [cx, cy, w, h]",
                                        are_fractions(box) ? ", units: fractions" : "", NULL);
    add(guesses,
        deepstream ? "an export of DeepStream-Yolo's"
        : sized    ? "RT-DETR or D-FINE, with its postprocessing"
                   : "a detector of finished objects",
        deepstream || sized ? FV_BY_NAMES : FV_BY_LAYOUT, anchors_for(inference, boxes.rows), keys);
}

/* A box, a score, a class and any trailer. */
static void guess_rows(const fv_model_sample *sample, struct table rows, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const struct fields box = fields_in_rows(rows, 0, 4), scores = fields_in_rows(rows, SCORE, 1);
    const struct fields rest = fields_in_rows(rows, COLUMNS, rows.columns - COLUMNS);
    g_autofree char *trailer = guess_trailer(inference, rest);
    const bool dense = anchors_for(inference, rows.rows), fractions = are_fractions(box);
    const bool oriented = rest.count == 1, corners = are_corners(box);
    if (!trailer || !count_scores(scores) || !are_classes(fields_in_rows(rows, CLASS, 1)) ||
        ((dense || fractions) && rest.count) || (!corners && !fractions && !oriented))
        return;
    const bool deepstream = has_input(sample, "input") && output_named(inference, "output");
    const bool named = has_input(sample, "images") && output_named(inference, "output0");
    /* The YOLOs that need no NMS sort their rows, and a DETR's queries come in any order. */
    const bool detr = fractions || (deepstream && !dense && !are_descending(scores));
    const char *keys =
        fractions ? "units: fractions, columns: [cx, cy, w, h, score, class]" : trailer;
    add(guesses,
        deepstream ? "an export of DeepStream-Yolo's"
        : detr     ? "Ultralytics' RT-DETR"
                   : "YOLOv10, YOLO26 or an export with NMS",
        deepstream || (named && !dense) ? FV_BY_NAMES : FV_BY_LAYOUT, !detr, keys);
    if (fractions)
        add(guesses, "a detector of finished objects", FV_POSSIBLE, false, "units: fractions");
}

void end_to_end_guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    if (inference->tensor_count >= 3)
        guess_several(sample, guesses);
    struct table rows;
    if (output_table(inference, NULL, first_table(inference), &rows) != FV_OK ||
        rows.columns < COLUMNS)
        return;
    const bool batched = inference->tensors[first_table(inference)].rank == 3;
    if (has_input(sample, "scale_factor") && rows.columns == COLUMNS)
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess, .family = "PaddleDetection", .evidence = FV_BY_NAMES,
                                  .normalization = paddle_normalization(sample),
                                  .output = "columns: [class, score, x0, y0, x1, y1]"));
    else if (!batched && rows.columns == COLUMNS + 1 && are_all(fields_in_rows(rows, 0, 1), 0))
        add(guesses, "YOLOv6 or v7 with NMS", FV_BY_LAYOUT, true, NULL);
    else if (batched || (rows.rows != 1 && sample->signature->outputs[0].shape[0] < 0))
        guess_rows(sample, rows, guesses);
}
