#include "branches.h"

#include <fovea-private/merge.h>

#include <string.h>

#define RESULTS (FV_OBJECTS | FV_TRACKS | FV_EVENTS)

enum {
    MAX_PENDING = 64, /* frames; more than a stream has in flight */
};

struct pending {
    int64_t frame;
    guint arrived, count;
    fv_packet *packets[]; /* one for each end */
};

struct branches {
    GArray *ends; /* steps' indices; the first gives the image */
    bool model_image;

    GMutex lock;
    GPtrArray *pending;
};

static const json_t *inputs_of(const json_t *steps, size_t step)
{
    return json_object_get(json_array_get(steps, step), "from");
}

/* SIZE_MAX past the last. */
static size_t input_of(const json_t *steps, size_t step, size_t index)
{
    const json_t *input = json_array_get(inputs_of(steps, step), index);
    return input ? (size_t)json_integer_value(input) : SIZE_MAX;
}

/* The step that knows most, among those whose image has been through every `blur`; or SIZE_MAX. */
static size_t choose_main_end(const fv_pipeline *pipeline, size_t stream, const json_t *steps)
{
    const size_t count = json_array_size(steps);
    g_autofree size_t *blurs = g_new0(size_t, count), *worth = g_new0(size_t, count);
    size_t all_blurs = 0, best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const fv_plugin *plugin = fv_pipeline_step(pipeline, stream, i, NULL);
        for (size_t j = 0, input; (input = input_of(steps, i, j)) != SIZE_MAX; j++) {
            worth[i] = MAX(worth[i], worth[input]);
            /* A join takes the image of the input that has hidden the most. */
            blurs[i] = MAX(blurs[i], blurs[input]);
        }
        worth[i] += plugin->makes & RESULTS ? count : 1;
        const bool is_blur = plugin->flags & FV_REPLACES_SOURCE;
        blurs[i] += is_blur;
        all_blurs += is_blur;
    }
    for (size_t i = 0; i < count; i++) {
        if (blurs[i] == all_blurs && (best == SIZE_MAX || worth[i] >= worth[best]))
            best = i;
    }
    return best;
}

/* Adds the last step to make results on each branch that the main end does not follow. */
static void add_other_ends(GArray *ends, const fv_pipeline *pipeline, size_t stream,
                           const json_t *steps)
{
    const size_t count = json_array_size(steps), main_end = g_array_index(ends, size_t, 0);
    g_autofree bool *covered = g_new0(bool, count);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = count; i-- > 0;) {
            const fv_plugin *plugin = fv_pipeline_step(pipeline, stream, i, NULL);
            const bool has_results = plugin->makes & RESULTS || plugin->needs & FV_DECODABLE;
            const bool is_end = pass == 1 && has_results && !covered[i];
            if (is_end)
                g_array_append_val(ends, i);
            covered[i] |= is_end || i == main_end;
            for (size_t j = 0, input; covered[i] && (input = input_of(steps, i, j)) != SIZE_MAX;
                 j++)
                covered[input] = true;
        }
    }
}

static bool has_model_image(const fv_pipeline *pipeline, size_t stream, const json_t *steps,
                            size_t step)
{
    for (; step != SIZE_MAX; step = input_of(steps, step, 0)) {
        const fv_plugin *plugin = fv_pipeline_step(pipeline, stream, step, NULL);
        if (plugin->makes & FV_IMAGE || plugin->flags & FV_REPLACES_SOURCE ||
            strcmp(plugin->name, "draw") == 0)
            return plugin->needs & FV_TENSORS;
    }
    return false;
}

static void free_pending(void *data)
{
    struct pending *pending = data;
    for (guint i = 0; i < pending->count; i++)
        fv_packet_free(pending->packets[i]);
    g_free(pending);
}

struct branches *branches_new(const fv_pipeline *pipeline, size_t stream, const json_t *steps)
{
    const size_t main_end = choose_main_end(pipeline, stream, steps);
    if (main_end == SIZE_MAX)
        return NULL;
    struct branches *self = g_new0(struct branches, 1);
    self->ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_append_val(self->ends, main_end);
    add_other_ends(self->ends, pipeline, stream, steps);
    self->model_image = has_model_image(pipeline, stream, steps, main_end);
    self->pending = g_ptr_array_new_with_free_func(free_pending);
    return self;
}

void branches_free(struct branches *self)
{
    g_array_unref(self->ends);
    g_ptr_array_unref(self->pending);
    g_mutex_clear(&self->lock);
    g_free(self);
}

bool branches_have_model_image(const struct branches *self)
{
    return self->model_image;
}

static guint find_pending(struct branches *self, int64_t frame)
{
    for (guint i = 0; i < self->pending->len; i++) {
        if (((struct pending *)self->pending->pdata[i])->frame == frame)
            return i;
    }
    if (self->pending->len == MAX_PENDING)
        g_ptr_array_remove_index(self->pending, 0);
    struct pending *fresh = g_malloc0(sizeof *fresh + self->ends->len * sizeof(fv_packet *));
    fresh->frame = frame;
    fresh->count = self->ends->len;
    g_ptr_array_add(self->pending, fresh);
    return self->pending->len - 1;
}

fv_packet *branches_join(struct branches *self, const fv_step_report *report)
{
    guint end = 0;
    while (end < self->ends->len && g_array_index(self->ends, size_t, end) != report->index)
        end++;
    const int64_t frame = fv_packet_frame(report->packet)->index;
    if (end == self->ends->len || frame < 0)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const guint at = find_pending(self, frame);
    struct pending *pending = self->pending->pdata[at];
    pending->arrived += !pending->packets[end];
    fv_packet_free(pending->packets[end]);
    pending->packets[end] = fv_packet_copy(report->packet);
    if (pending->arrived < pending->count)
        return NULL;
    fv_packet *whole = g_steal_pointer(&pending->packets[0]);
    for (guint i = 1; i < pending->count; i++)
        fv_packet_add_branch(whole, pending->packets[i]);
    /* Earlier ones were abandoned on some branch, or would come too late to be shown. */
    for (guint i = self->pending->len; i-- > 0;) {
        if (((struct pending *)self->pending->pdata[i])->frame <= frame)
            g_ptr_array_remove_index(self->pending, i);
    }
    return whole;
}

void branches_forget(struct branches *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_ptr_array_set_size(self->pending, 0);
}
