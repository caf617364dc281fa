#include "measure/step_output.h"

/* What a frame's steps have given so far. The references keep their addresses from being reused. */
struct history {
    int64_t index, ordinal;
    size_t steps_done;
    GHashTable *images, *inferences;
};

struct frame_history {
    GMutex lock;
    GHashTable *frames; /* from an index to its history */
    size_t step_count;
    int64_t frame_count, most_frames;
};

void step_output_free(step_output_t *output)
{
    fv_packet_free(output->packet);
    g_ptr_array_unref(output->inferences);
    g_free(output);
}

static void free_history(void *data)
{
    struct history *history = data;
    g_hash_table_unref(history->images);
    g_hash_table_unref(history->inferences);
    g_free(history);
}

struct frame_history *frame_history_new(size_t step_count, int64_t most_frames)
{
    struct frame_history *frame_history = g_new0(struct frame_history, 1);
    frame_history->frames = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_history);
    frame_history->step_count = step_count;
    frame_history->most_frames = most_frames ? most_frames : INT64_MAX;
    return frame_history;
}

void frame_history_free(struct frame_history *frame_history)
{
    g_hash_table_unref(frame_history->frames);
    g_mutex_clear(&frame_history->lock);
    g_free(frame_history);
}

static void begin_history(struct frame_history *frame_history, int64_t index)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){
        .index = index,
        .ordinal = frame_history->frame_count++,
        .images = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)fv_image_unref, NULL),
        .inferences = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)fv_inference_unref, NULL)};
    g_hash_table_replace(frame_history->frames, &history->index, history);
}

static bool is_new(const struct history *history, const fv_image *image, bool passed_over)
{
    if (!image || g_hash_table_contains(history->images, image))
        return false;
    return passed_over || g_hash_table_add(history->images, fv_image_ref(image));
}

step_output_t *frame_history_take(struct frame_history *frame_history, const fv_step_report *report,
                                  bool passed_over)
{
    const int64_t index = fv_packet_frame(report->packet)->index;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&frame_history->lock);
    if (report->index == 0 && index >= 0 && frame_history->frame_count < frame_history->most_frames)
        begin_history(frame_history, index);
    struct history *history = g_hash_table_lookup(frame_history->frames, &index);
    if (!history)
        return NULL;

    const fv_class_map *map = fv_packet_class_map(report->packet);
    step_output_t *output = g_new(step_output_t, 1);
    *output = (step_output_t){
        .packet = fv_packet_copy(report->packet),
        .ordinal = history->ordinal,
        .new_image = is_new(history, fv_packet_image(report->packet, NULL), passed_over),
        .new_class_map = is_new(history, map ? map->image : NULL, passed_over),
        .inferences = g_ptr_array_new()};
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(output->packet, i)); i++) {
        if (g_hash_table_contains(history->inferences, inference))
            continue;
        g_hash_table_add(history->inferences, (fv_inference *)fv_inference_ref(inference));
        g_ptr_array_add(output->inferences, (fv_inference *)inference);
    }
    if (++history->steps_done == frame_history->step_count)
        g_hash_table_remove(frame_history->frames, &index);
    return output;
}
