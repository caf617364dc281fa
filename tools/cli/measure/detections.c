#include "measure/detections.h"

#include <math.h>
#include <string.h>

static const char *note_label(detections_t *detections, const char *text)
{
    const char *label = g_intern_string(text);
    if (*label && g_hash_table_add(detections->known, (char *)label))
        g_ptr_array_add(detections->labels, (char *)label);
    return label;
}

static void note_models(detections_t *detections, const fv_packet *packet)
{
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        if (!fv_model_decoder(inference->model) ||
            !g_hash_table_add(detections->known, (fv_model *)inference->model))
            continue;
        const fv_texts labels = fv_model_labels(inference->model);
        for (size_t j = 0; j < labels.count; j++)
            note_label(detections, labels.items[j]);
    }
}

static double rounded(double value, double scale)
{
    return round(value * scale) / scale;
}

static struct annotation annotation_of(guint frame, fv_box box, float score)
{
    struct annotation annotation = {
        .picture = frame, .x = rounded(box.x0, 10), .y = rounded(box.y0, 10)};
    annotation.width = rounded(box.x1, 10) - annotation.x;
    annotation.height = rounded(box.y1, 10) - annotation.y;
    annotation.area = annotation.width * annotation.height;
    annotation.score = rounded(score, 1e4);
    return annotation;
}

static void take_class(detections_t *detections, guint frame, const fv_object *object,
                       const fv_attribute *class)
{
    if (!class || !class->label)
        return;
    const struct detection detection = {
        g_intern_string(class->label),
        class->class_id,
        true,
        annotation_of(frame, object ? object->box : (fv_box){0, 0, 1, 1}, class->score),
        g_intern_string(class->name),
        !object};
    g_array_append_val(detections->list, detection);
}

static bool has_id(const GArray *ids, guint count, uint32_t id)
{
    for (guint i = 0; i < count; i++) {
        if (g_array_index(ids, uint32_t, i) == id)
            return true;
    }
    return false;
}

static void take_results(detections_t *detections, struct frame_outcome *outcome,
                         const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const guint index = (guint)frame->index;
    if (frame->error && !outcome->error)
        outcome->error = g_strdup(frame->error);
    outcome->seen |= !frame->skipped;
    if (!outcome->ids)
        outcome->ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const guint earlier = outcome->ids->len;
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (has_id(outcome->ids, earlier, object->id))
            continue;
        g_array_append_val(outcome->ids, object->id);
        struct detection detection = {
            .label = note_label(detections, object->label ? object->label : ""),
            .class_id = object->class_id,
            .annotation = annotation_of(index, object->box, object->score)};
        detection.annotation.outline = outline_of_object(detections->outlines, object,
                                                         detections->wanted, outcome->size.height);
        if (isfinite(detection.annotation.area + detection.annotation.score))
            g_array_append_val(detections->list, detection);
        for (size_t j = 0; fv_object_attribute(object, j); j++)
            take_class(detections, index, object, fv_object_attribute(object, j));
    }
    take_class(detections, index, NULL, fv_packet_class(packet, 0));
}

static void on_step(const fv_step_report *report, void *user)
{
    detections_t *detections = user;
    const guint index = (guint)fv_packet_frame(report->packet)->index;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&detections->lock);
    g_array_set_size(detections->frames, MAX(detections->frames->len, index + 1));
    struct frame_outcome *outcome = &g_array_index(detections->frames, struct frame_outcome, index);
    const fv_image *image = fv_packet_source_image(report->packet);
    if (report->index == 0 && image)
        outcome->size = (struct picture_size){fv_image_describe(image)->width,
                                              fv_image_describe(image)->height};
    note_models(detections, report->packet);
    if (detections->step ? strcmp(detections->step, report->step) == 0 : report->last)
        take_results(detections, outcome, report->packet);
}

static void clear_outcome(void *data)
{
    struct frame_outcome *outcome = data;
    g_free(outcome->error);
    g_clear_pointer(&outcome->ids, g_array_unref);
}

fv_status detections_collect(dry_run_t *run, const char *step, const char *title,
                             detections_t **result)
{
    return detections_collect_outlines(run, step, title, OUTLINE_NONE, result);
}

fv_status detections_collect_outlines(dry_run_t *run, const char *step, const char *title,
                                      enum outline_kind wanted, detections_t **result)
{
    FV_TRY(dry_run_require_step(run, step));
    g_autoptr(detections_t) detections = g_new0(detections_t, 1);
    detections->frames = g_array_new(FALSE, TRUE, sizeof(struct frame_outcome));
    g_array_set_clear_func(detections->frames, clear_outcome);
    detections->list = g_array_new(FALSE, FALSE, sizeof(struct detection));
    detections->labels = g_ptr_array_new();
    detections->known = g_hash_table_new(NULL, NULL);
    detections->outlines = outlines_new();
    detections->wanted = wanted;
    detections->step = step;
    FV_TRY(dry_run_run(run, title, on_step, detections));
    *result = g_steal_pointer(&detections);
    return FV_OK;
}

void detections_free(detections_t *detections)
{
    g_array_unref(detections->frames);
    g_array_unref(detections->list);
    g_ptr_array_unref(detections->labels);
    g_hash_table_unref(detections->known);
    g_ptr_array_unref(detections->outlines);
    g_mutex_clear(&detections->lock);
    g_free(detections);
}
