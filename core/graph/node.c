#include "graph/node.h"

#include "base/properties.h"
#include "graph/declared.h"
#include "graph/history.h"
#include "model/model.h"

#include <fovea/coverage.h>
#include <fovea/fovea.h>
#include <fovea/source.h>

#include <math.h>
#include <string.h>

enum {
    MAX_WARNINGS = 20,
};

static _Thread_local const fv_node *in_call;

void fv_node_check(fv_report *report, const fv_graph *graph, fv_step *step)
{
    fv_node node = {.graph = graph, .step = step, .stream = graph->name};
    if (step->sound && step->plugin->check && step->plugin->check(&node, step->state) != FV_OK)
        fv_report_error(report, fv_step_place(step, node.rejected_property), "%s",
                        fv_error_message());
    fv_step_gather_declared(report->arena, step);
}

static void fill_state(fv_node *node)
{
    const fv_step *step = node->step;
    g_free(node->state);
    node->state = g_memdup2(step->state, step->plugin->state_size);
    g_ptr_array_set_size(node->models, 0);
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if (!step->cards[i])
            continue;
        fv_model *model = fv_model_new(step->cards[i], node->pipeline->arena);
        FV_FIELD(fv_model *, node->state, &table->items[i]) = model;
        g_ptr_array_add(node->models, model);
    }
}

fv_node *fv_node_new(fv_pipeline *pipeline, const fv_graph *graph, fv_step *step, void *host)
{
    fv_node *node = g_new0(fv_node, 1);
    node->pipeline = pipeline;
    node->graph = graph;
    node->step = step;
    node->stream = graph->name;
    node->host = host;
    node->title = g_strdup_printf("%s:%d: stream '%s', step '%s'", step->place.file,
                                  step->place.line, graph->name, step->name);
    node->full_title = g_strdup_printf("%s: plugin '%s'", node->title, step->plugin->name);
    node->resume.begun = fv_text_set_new();
    node->resume.recalled = g_ptr_array_new_with_free_func(g_free);
    node->paths.rotated = fv_text_set_new();
    node->models = g_ptr_array_new_with_free_func((GDestroyNotify)fv_model_unref);
    fill_state(node);
    return node;
}

void fv_node_reset(fv_node *node)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    fill_state(node);
    g_hash_table_remove_all(node->paths.rotated);
    node->started_before = true;
    node->ended = false;
}

static void clear_resume_state(struct fv_resume_state *resume)
{
    g_clear_pointer(&resume->files, g_ptr_array_unref);
    g_free(resume->part_folder);
    g_free(resume->latest);
    g_hash_table_unref(resume->begun);
    g_ptr_array_unref(resume->recalled);
    g_clear_pointer(&resume->grown, g_hash_table_unref);
    g_clear_pointer(&resume->folders, g_hash_table_unref);
    g_clear_pointer(&resume->notes, g_ptr_array_unref);
}

void fv_node_free(fv_node *node)
{
    g_ptr_array_unref(node->models);
    fv_queue_unref(node->queue);
    clear_resume_state(&node->resume);
    g_hash_table_unref(node->paths.rotated);
    g_free(node->paths.wanted);
    g_free(node->paths.granted);
    g_mutex_clear(&node->lock);
    g_cond_clear(&node->stopped);
    g_free(node->outage);
    g_free(node->profile_note);
    g_free(node->title);
    g_free(node->full_title);
    g_free(node->state);
    g_free(node);
}

/* Keeps a plugin that fails without a word from being blamed for an older error. */
static void forget_last_error(void)
{
    if (strcmp(fv_error_message(), FV_UNEXPLAINED) != 0)
        fv_fail(FV_OK, FV_UNEXPLAINED);
}

static fv_status blame(fv_node *node, fv_status status)
{
    if (status == FV_OK || status == FV_END)
        return status;
    node->misconfigured = status == FV_INVALID;
    return fv_fail(FV_FAILED, "%s: %s", node->title, fv_error_message());
}

static int64_t count_call(fv_node *node, int change)
{
    const int64_t now = g_get_monotonic_time();
    node->active_at = now;
    node->open_calls += change;
    in_call = change > 0 ? node : NULL;
    return now;
}

const char *fv_current_step(void)
{
    return in_call ? in_call->full_title : NULL;
}

double fv_node_stall(const fv_node *node)
{
    return node->open_calls ? (double)(g_get_monotonic_time() - node->active_at) / G_USEC_PER_SEC
                            : 0;
}

fv_status fv_node_find_files(fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    if (node->resume.files)
        return FV_OK;
    node->resume.files = g_ptr_array_new_with_free_func(g_free);
    const fv_status status = plugin->find_files ? plugin->find_files(node, node->state) : FV_OK;
    if (status != FV_OK)
        g_clear_pointer(&node->resume.files, g_ptr_array_unref);
    return status;
}

/* Up to which no step will read a candidate of this one's models; negative if any may. */
static double unread_score(const fv_graph *graph, const fv_step *step)
{
    for (size_t i = 0; step->has_min_score && step->reader_count == 1 && i < graph->step_count;
         i++) {
        const fv_step *reader = graph->steps[i];
        const bool uses_up = (reader->plugin->needs & FV_DECODABLE) && !reader->when;
        bool follows = false, reads = false;
        for (size_t j = 0; j < reader->input_count; j++)
            follows |= reader->inputs[j] == step;
        for (const fv_step **maker = reader->tensor_steps; maker && *maker; maker++)
            reads |= *maker == step;
        if (follows && reads && uses_up && reader->has_min_score)
            return MIN(step->min_score, reader->min_score);
    }
    return -1;
}

fv_status fv_node_start(fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    fv_queue_enter(node->queue);
    for (guint i = 0; i < node->models->len && !node->stopping; i++) {
        fv_model *model = node->models->pdata[i];
        fv_model_set_min_score(model, (float)unread_score(node->graph, node->step));
        FV_TRY(blame(node, fv_model_load(model, node->queue)));
        node->ran_on_cpu = fv_model_device(model) == FV_CPU;
    }
    if (node->stopping)
        return FV_END;
    forget_last_error();
    FV_TRY(blame(node, fv_node_find_files(node)));
    node->needs_stop = true;
    count_call(node, +1);
    const fv_status status = plugin->start ? plugin->start(node, node->state) : FV_OK;
    count_call(node, -1);
    FV_TRY(blame(node, status != FV_OK && node->stopping ? FV_END : status));
    g_mutex_lock(&node->lock);
    node->running = true;
    g_mutex_unlock(&node->lock);
    return FV_OK;
}

bool fv_node_wants_event(const fv_node *node, const fv_event *event)
{
    const fv_value *when = node->step->when;
    for (size_t i = 0; when && i < when->count; i++) {
        const char *word = when->items[i]->text;
        if (g_str_equal(word, event->type) || !g_strcmp0(word, event->name) ||
            !g_strcmp0(word, event->step))
            return true;
    }
    return !when;
}

const fv_event *fv_node_find_event(const fv_node *node, const fv_packet *packet)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (fv_node_wants_event(node, event))
            break;
    }
    return event;
}

static bool is_due(const fv_node *node, const fv_packet *packet)
{
    return !node->step->when || fv_node_find_event(node, packet);
}

bool fv_node_concerns(const fv_node *node, fv_packet *packet)
{
    const fv_plugin *plugin = node->step->plugin;
    const fv_frame *frame = &packet->frame;
    if (node->step->input_count == 0)
        return true;
    if ((plugin->needs & FV_IMAGE) && !packet->current.image) {
        if (!frame->error && !frame->skipped)
            fv_packet_set_error(packet, "a step that needs an image got a packet without one");
        return false;
    }
    return (!frame->error || (plugin->flags & FV_SEES_FAILED)) &&
           (!frame->skipped || (plugin->flags & FV_SEES_SKIPPED)) && is_due(node, packet);
}

static void fail_packet(fv_node *node, fv_packet *packet)
{
    const fv_frame *frame = &packet->frame;
    g_autofree char *message = g_strdup_printf("%s: %s", node->step->name, fv_error_message());
    fv_packet_set_error(packet, message);
    const bool named = !frame->source || strstr(message, frame->source);
    const int64_t count = ++node->failures;
    if (count == MAX_WARNINGS + 1)
        fv_node_log(node, FV_LOG_WARNING, "further failed frames are told only in the results");
    if (count <= MAX_WARNINGS)
        fv_log(FV_LOG_WARNING, "stream '%s'%s%s: %s", frame->stream, named ? "" : ", ",
               named ? "" : frame->source, message);
}

bool fv_node_reads(const fv_node *node, const fv_inference *inference)
{
    return fv_step_reads(node->step, inference);
}

void fv_node_consume_tensors(fv_node *node)
{
    if (!node->pipeline)
        node->step->consumes_tensors = true;
}

void fv_node_set_min_score(fv_node *node, double min_score)
{
    if (node->pipeline)
        return;
    node->step->has_min_score = true;
    node->step->min_score = min_score;
}

void fv_node_show_tensors(fv_node *node)
{
    if (!node->pipeline)
        node->step->shows_tensors = true;
}

void *fv_node_track_state(fv_node *node, int64_t track, size_t size)
{
    if (!node->tracks)
        node->tracks = fv_track_table_new(size);
    return fv_track_table_get(node->tracks, track);
}

static void drop_decoded(const fv_node *node, fv_packet *packet)
{
    for (guint i = packet->inferences->len; i-- > 0;) {
        const fv_inference *inference = fv_packet_inference(packet, i);
        if (fv_model_decoder(inference->model) && fv_node_reads(node, inference))
            g_ptr_array_remove_index(packet->inferences, i);
    }
}

static fv_status process_on_device(fv_node *node, fv_packet *packet)
{
    const fv_plugin *plugin = node->step->plugin;
    fv_queue_enter(node->queue);
    if ((plugin->flags & (FV_ON_DEVICE | FV_OWN_TRANSFERS)) == FV_ON_DEVICE &&
        packet->current.image) {
        fv_image *moved;
        FV_TRY(fv_image_move(packet->current.image, node->queue, &moved));
        fv_packet_relocate_image(packet, moved);
    }
    FV_TRY(plugin->process(node, node->state, packet));
    if ((plugin->flags & FV_SOURCE) && packet->current.image)
        node->ran_on_cpu = !fv_image_queue(packet->current.image);
    return fv_queue_check(node->queue);
}

void fv_node_set_work_time(fv_node *node, double seconds)
{
    if (node->step->input_count == 0 && isfinite(seconds))
        node->worked = llround(fmax(seconds, 0) * G_USEC_PER_SEC);
}

static int64_t work_in_call(fv_node *node, int64_t duration)
{
    if (node->step->input_count > 0)
        return duration;
    if (node->worked < 0)
        node->worked = MAX(duration - node->waited, 0);
    return node->worked;
}

static fv_status call(fv_node *node, fv_packet *packet)
{
    const fv_plugin *plugin = node->step->plugin;
    forget_last_error();
    packet->step = node->step->name;
    packet->last_called = node->step;
    if (node->step->input_count == 0) {
        node->waited = 0;
        node->worked = -1;
    }
    const int64_t started = count_call(node, +1);
    fv_meter_use(&node->transfers);
    fv_history_before(node->graph, node->step, packet);
    const fv_status status = process_on_device(node, packet);
    fv_history_after(node->step, packet, status);
    fv_meter_use(NULL);
    node->busy_microseconds += work_in_call(node, count_call(node, -1) - started);
    node->calls += status != FV_END && !packet->frame.last;
    packet->step = NULL;

    if (status == FV_OK && !packet->frame.skipped && !packet->frame.error) {
        packet->frame.searched |= (plugin->makes & FV_OBJECTS) != 0;
        if (plugin->needs & FV_DECODABLE)
            drop_decoded(node, packet);
    } else if (status == FV_SKIP) {
        packet->frame.skipped = true;
    } else if (status != FV_OK && node->stopping) {
        return FV_END;
    } else if (status == FV_BAD_DATA) {
        fail_packet(node, packet);
    } else {
        return blame(node, status);
    }
    return FV_OK;
}

void fv_node_pass(const fv_node *node, fv_packet *packet)
{
    if (node->step->keeps_image)
        fv_packet_keep_image(packet, node->step->name);
    if (node->tracks)
        fv_track_table_expire(node->tracks, packet);
}

/* It counts as hidden, since a join takes the images of the branch that has hidden most. */
static fv_status hide_missed(fv_node *node, fv_packet *packet)
{
    if (!(node->step->plugin->flags & FV_REPLACES_SOURCE) || !packet->source ||
        !is_due(node, packet))
        return FV_OK;
    packet->times_hidden++;
    return blame(node, fv_history_black_out(packet));
}

fv_status fv_node_process(fv_node *node, fv_packet *packet)
{
    fv_status status = FV_OK;
    if (packet->abandoned)
        return FV_OK;
    /* The last packet outlives a stop or a failure, since it brings out the final counts. */
    const bool last = packet->frame.last;
    const uint32_t times_hidden = packet->times_hidden;
    if (node->ended || (node->stopping && !last))
        status = FV_END;
    else if (fv_node_concerns(node, packet))
        status = call(node, packet);
    if (status == FV_OK && packet->times_hidden == times_hidden)
        status = hide_missed(node, packet);
    if (status != FV_OK) {
        node->ended |= !node->stopping;
        packet->abandoned = !last;
    }
    fv_node_pass(node, packet);
    return status;
}

fv_status fv_node_drain(fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    forget_last_error();
    count_call(node, +1);
    const fv_status status =
        plugin->drain && node->running ? plugin->drain(node, node->state) : FV_OK;
    count_call(node, -1);
    return blame(node, status);
}

void fv_node_interrupt(fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (atomic_exchange(&node->stopping, true))
        return;
    g_cond_broadcast(&node->stopped);
    for (guint i = 0; i < node->models->len; i++)
        fv_model_interrupt(node->models->pdata[i]);
    if (node->running && plugin->interrupt)
        plugin->interrupt(node, node->state);
}

void fv_node_stop(fv_node *node)
{
    g_mutex_lock(&node->lock);
    node->running = false;
    g_mutex_unlock(&node->lock);
    count_call(node, +1);
    if (node->needs_stop && node->step->plugin->stop)
        node->step->plugin->stop(node, node->state);
    count_call(node, -1);
    node->needs_stop = false;
    g_clear_pointer(&node->tracks, fv_track_table_free);
}

const char *fv_node_name(const fv_node *node)
{
    return node->step->name;
}

void *fv_node_user(const fv_node *node)
{
    return node->step->plugin->user;
}

const char *fv_node_stream(const fv_node *node)
{
    return node->stream;
}

fv_queue *fv_node_queue(const fv_node *node)
{
    return node->queue;
}

bool fv_node_has(const fv_node *node, const char *property)
{
    return !fv_value_is_blank(fv_value_get(node->step->settings, property));
}

fv_status fv_node_reject(fv_node *node, const char *property, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!node->pipeline)
        node->rejected_property = property ? g_intern_string(property) : NULL;
    return fv_fail(FV_INVALID, "%s", message);
}

void fv_node_log(const fv_node *node, fv_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fv_log(level, "stream '%s', step '%s': %s", node->stream, node->step->name, message);
}

bool fv_node_stopping(const fv_node *node)
{
    return node->stopping;
}

static fv_status pretend_to_wait(fv_node *node, double seconds)
{
    if (seconds < 0 || isinf(seconds))
        fv_node_interrupt(node);
    if (node->stopping)
        return FV_END;
    node->seconds_hurried += seconds;
    return FV_OK;
}

fv_status fv_node_wait(fv_node *node, double seconds)
{
    if (node->hurried_thread && node->hurried_thread == g_thread_self())
        return pretend_to_wait(node, seconds);
    const int64_t began = g_get_monotonic_time(), deadline = fv_deadline(seconds);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    while (!node->stopping && fv_wait_until(&node->stopped, &node->lock, deadline))
        continue;
    if (in_call == node && node->step->input_count == 0)
        node->waited += g_get_monotonic_time() - began;
    return node->stopping ? FV_END : FV_OK;
}

void fv_node_set_live(fv_node *node)
{
    node->live = true;
}

bool fv_node_is_live(const fv_node *node)
{
    return node->on_live_stream;
}

void fv_node_forbid_restart(fv_node *node)
{
    node->forbids_restart = true;
}

void fv_node_report_outage(fv_node *node, const char *reason)
{
    char *redacted = reason ? fv_redact(reason) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    g_free(node->outage);
    node->outage = redacted;
}

char *fv_node_outage(fv_node *node)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    return node->on_live_stream ? g_strdup(node->outage) : NULL;
}

void fv_node_set_serial(fv_node *node)
{
    node->serial = true;
}

void fv_node_set_follows_video(fv_node *node)
{
    if (!node->pipeline)
        node->step->follows_video = true;
}

void fv_node_set_profile_note(fv_node *node, const char *note)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    g_free(node->profile_note);
    node->profile_note = g_strdup(note);
}

void fv_node_count_dropped(fv_node *node, int64_t count)
{
    node->dropped += count;
}

void fv_node_set_expected_frames(fv_node *node, int64_t frames)
{
    node->expected_frames = frames;
}

void fv_node_set_sink(fv_node *node)
{
    node->step->is_sink = true;
}
