#include "monitor.h"

#include "event_log.h"
#include "history.h"
#include "series.h"

#include <math.h>
#include <string.h>

#define RATE_WINDOW_SECONDS 1.0

enum {
    MAX_EVENT_KINDS = 256, /* each is a series in the metrics */
};

monitor *monitor_new(fv_manager *manager, struct event_log *events,
                     const struct pipeline_template *tmpl, const fv_pipeline *pipeline,
                     size_t index)
{
    monitor *self = g_atomic_rc_box_new(monitor);
    *self = (monitor){.manager = manager,
                      .pipeline = fv_pipeline_ref(pipeline),
                      .index = index,
                      .name = g_strdup(fv_pipeline_stream_name(pipeline, index)),
                      .tmpl = tmpl,
                      .graph = json_take(fv_pipeline_stream_to_json(pipeline, index)),
                      .events = events,
                      .event_counts = json_array()};
    const json_t *steps = json_object_get(self->graph, "steps");
    self->view = view_new(pipeline, index, steps);
    self->last_step = json_array_size(steps) - 1;
    self->series = series_set_new();
    series_set_declare(self->series, pipeline, index);
    return self;
}

monitor *monitor_ref(monitor *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_monitor(void *data)
{
    monitor *self = data;
    view_free(self->view);
    series_set_unref(self->series);
    json_decref(self->graph);
    json_decref(self->event_counts);
    g_free(self->name);
    g_free(self->offline_reason);
    g_mutex_clear(&self->lock);
    fv_pipeline_unref(self->pipeline);
}

void monitor_unref(monitor *self)
{
    g_atomic_rc_box_release_full(self, clear_monitor);
}

static void count_event(json_t *counts, const fv_event *event)
{
    json_auto_t *fresh = json_pack("{so so* si}", "type", json_text(event->type), "name",
                                   json_text(event->name), "count", 1);
    json_t *kind;
    for (size_t i = 0; (kind = json_array_get(counts, i)); i++) {
        if (g_strcmp0(json_get_text(kind, "type"), json_get_text(fresh, "type")) == 0 &&
            g_strcmp0(json_get_text(kind, "name"), json_get_text(fresh, "name")) == 0) {
            json_t *count = json_object_get(kind, "count");
            json_integer_set(count, json_integer_value(count) + 1);
            return;
        }
    }
    if (json_array_size(counts) < MAX_EVENT_KINDS)
        json_array_append(counts, fresh);
}

static void note_event(monitor *self, const fv_event *event, bool from_source)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    count_event(self->event_counts, event);
    if (!from_source || !g_strv_contains(FV_CHOICES("online", "offline"), event->type))
        return;
    json_auto_t *data = event->data ? json_loads(event->data, 0, NULL) : NULL;
    self->offline = strcmp(event->type, "offline") == 0;
    g_free(self->offline_reason);
    self->offline_reason = g_strdup(json_get_text(data, "reason"));
}

static void note_frame(monitor *self, const fv_image *image, double now)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (image)
        self->frame_size =
            (fv_point){fv_image_describe(image)->width, fv_image_describe(image)->height};
    if (self->window_start == 0) {
        self->window_start = now;
        return;
    }
    self->window_frames++;
    if (now - self->window_start < RATE_WINDOW_SECONDS)
        return;
    self->rate = (double)self->window_frames / (now - self->window_start);
    self->window_start = now;
    self->window_frames = 0;
}

/* Each is taken where it begins, and so once, however the stream branches. Those that core raises
 * about a sink begin at the source. */
static bool begins_at(const fv_step_report *report, const fv_event *event)
{
    return report->index == 0 ||
           (g_strcmp0(event->step, report->step) == 0 &&
            !g_strv_contains(FV_CHOICES("output_down", "output_up"), event->type));
}

static void on_step(const fv_step_report *report, void *user)
{
    monitor *self = user;
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (report->index == 0 && !self->has_begun) {
        self->has_begun = true;
        history_begin_run(frame, json_array_get(json_object_get(self->graph, "steps"), 0));
    }
    json_auto_t *result = NULL;
    const fv_event *event;
    for (size_t i = 0; report->called && (event = fv_packet_event(report->packet, i)); i++) {
        if (!begins_at(report, event))
            continue;
        note_event(self, event, report->index == 0);
        series_set_note(self->series, event);
        if (!result)
            result = json_take(fv_packet_to_json(report->packet));
        event_log_add(self->events, frame->stream, result, i);
    }
    if (report->index == self->last_step && frame->index >= 0)
        note_frame(self, fv_packet_source_image(report->packet), report->ended);
    view_update(self->view, report);
    history_add_heat(report);
}

/* Only posted pictures' results are collected, and the others must not fill the queue. */
static void ignore_result(const fv_packet *result G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
}

/* Counters that began anew would lose what no scrape has seen yet. */
static fv_status succeed(monitor *self, monitor *ended)
{
    bool goes_on = false;
    FV_TRY(
        fv_manager_renew(self->manager, self->pipeline, self->index, self->has_worked, &goes_on));
    if (!goes_on)
        return FV_OK;
    series_set_unref(self->series);
    self->series = series_set_ref(ended->series);
    series_set_declare(self->series, self->pipeline, self->index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ended->lock);
    json_decref(self->event_counts);
    self->event_counts = json_deep_copy(ended->event_counts);
    return FV_OK;
}

fv_status monitor_attach(monitor *self, monitor *ended)
{
    FV_TRY(ended ? succeed(self, ended)
                 : fv_manager_add(self->manager, self->pipeline, self->name));
    FV_TRY(fv_manager_keep_outputs(self->manager, self->name));
    FV_TRY(fv_manager_on_step(self->manager, self->name, on_step, self));
    fv_stream_statistics statistics = {.struct_size = sizeof statistics};
    FV_TRY(fv_manager_statistics(self->manager, self->name, &statistics));
    return statistics.gives_results
               ? fv_manager_on_result(self->manager, self->name, ignore_result, NULL)
               : FV_OK;
}

struct successor {
    monitor *monitor;
    const fv_pipeline *pipeline;
    size_t index;
};

static void follow(void *user)
{
    const struct successor *next = user;
    monitor *self = next->monitor;
    json_t *graph = json_take(fv_pipeline_stream_to_json(next->pipeline, next->index));
    const json_t *steps = json_object_get(graph, "steps");
    view_follow(self->view, next->pipeline, next->index, steps);
    series_set_declare(self->series, next->pipeline, next->index);
    fv_pipeline_unref(self->pipeline);
    self->pipeline = fv_pipeline_ref(next->pipeline);
    self->index = next->index;
    self->last_step = json_array_size(steps) - 1;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    json_decref(self->graph);
    self->graph = graph;
}

fv_status monitor_swap_steps(monitor *self, const fv_pipeline *pipeline, size_t index,
                             double timeout)
{
    return fv_manager_swap_steps(self->manager, pipeline, index, timeout, follow,
                                 &(struct successor){self, pipeline, index});
}

fv_point monitor_frame_size(monitor *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->frame_size;
}

/* It falls off once frames are overdue. */
static double current_rate(const monitor *self)
{
    const double waited = (double)g_get_monotonic_time() / G_USEC_PER_SEC - self->window_start;
    const double rate = waited > RATE_WINDOW_SECONDS
                            ? MIN(self->rate, (double)(self->window_frames + 1) / waited)
                            : self->rate;
    return round(rate * 10) / 10;
}

static json_t *describe_steps(monitor *self)
{
    g_mutex_lock(&self->lock);
    json_t *steps = json_deep_copy(json_object_get(self->graph, "steps")), *step;
    g_mutex_unlock(&self->lock);
    for (size_t i = 0; (step = json_array_get(steps, i)); i++) {
        fv_step_statistics now = {.struct_size = sizeof now};
        if (fv_manager_step_statistics(self->manager, self->name, i, &now) != FV_OK)
            now.device = -1;
        json_object_update_new(
            step,
            json_pack("{so sI sf sI sb}", "device",
                      now.device < 0 ? json_string("cpu") : json_sprintf("cuda:%d", now.device),
                      "calls", (json_int_t)now.calls, "seconds", now.seconds, "dropped",
                      (json_int_t)now.dropped, "down", now.down));
    }
    return steps;
}

json_t *monitor_describe(monitor *self, bool with_steps)
{
    static const char *const states[] = {
        [FV_STREAM_NEW] = "starting",    [FV_STREAM_STARTING] = "starting",
        [FV_STREAM_RUNNING] = "running", [FV_STREAM_FINISHED] = "finished",
        [FV_STREAM_FAILED] = "failed",
    };
    fv_stream_statistics now = {.struct_size = sizeof now};
    if (fv_manager_statistics(self->manager, self->name, &now) != FV_OK)
        return NULL;
    g_autofree char *error = fv_manager_fault(self->manager, self->name);
    json_t *steps = with_steps ? describe_steps(self) : NULL;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const bool running = now.state == FV_STREAM_RUNNING, offline = running && self->offline;
    g_autofree char *stuck =
        now.stuck_step ? g_strdup_printf("step '%s' does not return", now.stuck_step) : NULL;
    const char *state = stuck              ? "stuck"
                        : offline          ? "offline"
                        : now.restarting   ? "restarting"
                        : running && error ? "degraded"
                                           : states[now.state];
    // clang-format off
    return json_pack("{so ss ss so* sf sf sI sI sI sI sI sI sI sI sb sb sb so so*}",
        "name", json_text(self->name),
        "pipeline", self->tmpl->name,
        "state", state,
        "error", json_text(stuck ? stuck : offline ? self->offline_reason : error),
        "rate", running && !offline ? current_rate(self) : 0.0,
        "seconds", now.seconds,
        "frames", (json_int_t)now.frames,
        "skipped", (json_int_t)now.skipped,
        "failed", (json_int_t)now.failed,
        "dropped", (json_int_t)now.dropped,
        "lost_packets", (json_int_t)now.lost_packets,
        "objects", (json_int_t)now.objects,
        "restarts", (json_int_t)now.restarts,
        "views", (json_int_t)view_encoded_count(self->view),
        "takes_pictures", now.takes_input && now.gives_results,
        "has_view", view_is_possible(self->view),
        "hides_text", view_hides_text(self->view),
        "events", json_deep_copy(self->event_counts),
        "steps", steps);
    // clang-format on
}
