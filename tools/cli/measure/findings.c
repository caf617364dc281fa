#include "measure/findings.h"

#include <math.h>
#include <string.h>

static const char *note_label(findings_t *findings, const char *text)
{
    const char *label = g_intern_string(text);
    if (*label && g_hash_table_add(findings->known, (char *)label))
        g_ptr_array_add(findings->labels, (char *)label);
    return label;
}

static void note_models(findings_t *findings, const fv_packet *packet)
{
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        if (!fv_model_decoder(inference->model) ||
            !g_hash_table_add(findings->known, (fv_model *)inference->model))
            continue;
        const fv_texts labels = fv_model_labels(inference->model);
        for (size_t j = 0; j < labels.count; j++)
            note_label(findings, labels.items[j]);
    }
}

static double rounded(double value, double scale)
{
    return round(value * scale) / scale;
}

static struct mark mark_of(guint frame, fv_box box, float score)
{
    struct mark mark = {.picture = frame, .x = rounded(box.x0, 10), .y = rounded(box.y0, 10)};
    mark.width = rounded(box.x1, 10) - mark.x;
    mark.height = rounded(box.y1, 10) - mark.y;
    mark.area = mark.width * mark.height;
    mark.score = rounded(score, 1e4);
    return mark;
}

static void take_class(findings_t *findings, guint frame, fv_box box, const fv_attribute *class)
{
    if (!class || !class->label)
        return;
    const struct finding finding = {g_intern_string(class->label), class->class_id, true,
                                    mark_of(frame, box, class->score)};
    g_array_append_val(findings->list, finding);
}

static bool has_id(const GArray *ids, guint count, uint32_t id)
{
    for (guint i = 0; i < count; i++) {
        if (g_array_index(ids, uint32_t, i) == id)
            return true;
    }
    return false;
}

static void take_results(findings_t *findings, struct frame_outcome *outcome,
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
        const struct finding finding = {note_label(findings, object->label ? object->label : ""),
                                        object->class_id, false,
                                        mark_of(index, object->box, object->score)};
        if (isfinite(finding.mark.area + finding.mark.score))
            g_array_append_val(findings->list, finding);
        for (size_t j = 0; fv_object_attribute(object, j); j++)
            take_class(findings, index, object->box, fv_object_attribute(object, j));
    }
    take_class(findings, index, (fv_box){0, 0, 1, 1}, fv_packet_class(packet, 0));
}

static void on_step(const fv_step_report *report, void *user)
{
    findings_t *findings = user;
    const guint index = (guint)fv_packet_frame(report->packet)->index;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&findings->lock);
    g_array_set_size(findings->frames, MAX(findings->frames->len, index + 1));
    struct frame_outcome *outcome = &g_array_index(findings->frames, struct frame_outcome, index);
    const fv_image *image = fv_packet_source_image(report->packet);
    if (report->index == 0 && image)
        outcome->size = (struct picture_size){fv_image_describe(image)->width,
                                              fv_image_describe(image)->height};
    note_models(findings, report->packet);
    if (findings->step ? strcmp(findings->step, report->step) == 0 : report->last)
        take_results(findings, outcome, report->packet);
}

static void clear_outcome(void *data)
{
    struct frame_outcome *outcome = data;
    g_free(outcome->error);
    g_clear_pointer(&outcome->ids, g_array_unref);
}

static fv_status check_step(const trial_t *trial, const char *name)
{
    const GPtrArray *steps = trial_steps(trial);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (!name || strcmp(step->name, name) == 0)
            return FV_OK;
        g_string_append_printf(names, "%s'%s'", i ? ", " : "", step->name);
    }
    return fv_fail(FV_INVALID, "no step '%s' runs; those that do are %s", name, names->str);
}

fv_status findings_collect(trial_t *trial, const char *step, const char *title, findings_t **result)
{
    FV_TRY(check_step(trial, step));
    g_autoptr(findings_t) findings = g_new0(findings_t, 1);
    findings->frames = g_array_new(FALSE, TRUE, sizeof(struct frame_outcome));
    g_array_set_clear_func(findings->frames, clear_outcome);
    findings->list = g_array_new(FALSE, FALSE, sizeof(struct finding));
    findings->labels = g_ptr_array_new();
    findings->known = g_hash_table_new(NULL, NULL);
    findings->step = step;
    FV_TRY(trial_run(trial, title, on_step, findings));
    *result = g_steal_pointer(&findings);
    return FV_OK;
}

void findings_free(findings_t *findings)
{
    g_array_unref(findings->frames);
    g_array_unref(findings->list);
    g_ptr_array_unref(findings->labels);
    g_hash_table_unref(findings->known);
    g_mutex_clear(&findings->lock);
    g_free(findings);
}
