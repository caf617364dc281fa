#include "measure/dry_run.h"

#include "measure/edits.h"

#include <fovea-private/parts.h>

#include <stdatomic.h>
#include <string.h>

#define POLL_SECONDS 0.05
#define STOP_SECONDS 1.5

struct dry_run {
    struct dry_run_options options;
    fv_pipeline *pipeline;
    fv_manager *manager;
    GPtrArray *steps;
    const char *stream; /* the first that runs */
    bool all;           /* and the others do too */
    guint sent;         /* pictures, to a stream that starts with `input` */
    GHashTable *counts; /* of each stream's frames so far, by its name */
    _Atomic fv_step_fn callback;
    void *user;
    _Atomic double first_frame_at;
    atomic_bool live;
};

static fv_status load(const struct variant *variant, const GArray *edits, bool check_only,
                      fv_pipeline **pipeline)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    g_ptr_array_extend(settings, variant->settings, NULL, NULL);
    g_ptr_array_add(settings, NULL);
    return fv_pipeline_load_edited(variant->file,
                                   FV_OPTIONS(fv_load_options,
                                              .settings = (const char *const *)settings->pdata,
                                              .device = variant->device, .check_only = check_only),
                                   (const fv_step_edit *)edits->data, edits->len, pipeline);
}

static fv_status choose_stream(const struct variant *variant, const fv_pipeline *pipeline, bool all,
                               size_t *chosen)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const char *name;
    for (*chosen = 0; (name = fv_pipeline_stream_name(pipeline, *chosen)); ++*chosen) {
        if (!variant->stream && !all && fv_pipeline_stream_count(pipeline) > 1)
            fv_log_once(FV_LOG_INFO, "using the stream '%s'; --stream chooses another", name);
        if (!variant->stream || strcmp(name, variant->stream) == 0)
            return FV_OK;
        g_string_append_printf(names, "%s'%s'", names->len ? ", " : "", name);
    }
    return fv_fail(FV_INVALID, "%s has no stream '%s'; it has %s", variant->file, variant->stream,
                   names->str);
}

static fv_status check_source(const dry_run_t *run, const struct step *source)
{
    const struct dry_run_options *options = &run->options;
    const char *plugin = source->plugin->name;
    if (source->flags & FV_APPLICATION)
        return options->pictures && !run->all
                   ? FV_OK
                   : fv_fail(FV_INVALID,
                             "the stream starts with '%s', which only an application can feed; "
                             "start it with 'decode'",
                             plugin);
    if (options->pictures ? !source->plugin->find_files : options->input && !source->input_property)
        return fv_fail(FV_INVALID,
                       "the stream starts with '%s', which cannot read %s; start it with 'decode'",
                       plugin, options->pictures ? "a list of pictures" : "another input");
    return FV_OK;
}

static fv_status give_pictures(const dry_run_t *run, const struct step *source)
{
    GPtrArray *pictures = run->options.pictures;
    if (!pictures || pictures->len == 0 || (source->flags & FV_APPLICATION))
        return FV_OK;
    g_autofree const char **files = g_new0(const char *, pictures->len + 1);
    memcpy(files, pictures->pdata, pictures->len * sizeof *files);
    return fv_manager_set_part(run->manager, source->stream, FV_OPTIONS(fv_part, .files = files));
}

static fv_status prepare(dry_run_t *run, const struct variant *variant)
{
    const struct dry_run_options *options = &run->options;
    g_autoptr(GArray) edits = edits_new();
    g_autoptr(fv_pipeline) deployed = NULL;
    FV_TRY(load(variant, edits, true, &deployed));
    size_t stream;
    FV_TRY(choose_stream(variant, deployed, options->every_stream, &stream));
    run->all = options->every_stream && !variant->stream && fv_pipeline_stream_count(deployed) > 1;

    g_autoptr(GPtrArray) steps = steps_of(deployed);
    edit_disable_sinks(steps, edits);
    if (options->pictures)
        edit_for_stills(steps, edits);
    if (options->min_score > 0)
        edit_lower_thresholds(steps, options->min_score, edits);
    /* A source that is given its files still needs a value for its path. */
    if (options->pictures)
        edit_input(steps, options->pictures->len ? options->pictures->pdata[0] : ".", edits);
    else if (options->input)
        edit_input(steps, options->input, edits);
    if (options->fps > 0)
        edit_frame_rate(steps, options->fps, edits);
    FV_TRY(load(variant, edits, false, &run->pipeline));

    run->stream = fv_pipeline_stream_name(run->pipeline, stream);
    run->steps = steps_of(run->pipeline);
    for (guint i = run->steps->len; i-- > 0;) {
        const struct step *step = run->steps->pdata[i];
        if (!run->all && strcmp(step->stream, run->stream) != 0)
            g_ptr_array_remove_index(run->steps, i);
        else if (step->index == 0)
            FV_TRY(check_source(run, step));
    }
    FV_TRY(fv_manager_add(run->manager, run->pipeline, run->all ? NULL : run->stream));
    for (guint i = 0; i < run->steps->len; i++) {
        const struct step *step = run->steps->pdata[i];
        if (step->index == 0)
            FV_TRY(give_pictures(run, step));
    }
    return FV_OK;
}

fv_status dry_run_new(const struct variant *variant, const struct dry_run_options *options,
                      dry_run_t **result)
{
    process_prepare();
    g_autoptr(dry_run_t) run = g_new0(dry_run_t, 1);
    run->options = *options;
    run->manager = fv_manager_new();
    run->counts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FV_TRY(prepare(run, variant));
    const char *name;
    for (size_t i = 0; (name = fv_pipeline_stream_name(run->pipeline, i)); i++)
        g_hash_table_insert(run->counts, (char *)name, g_new0(int64_t, 1));
    *result = g_steal_pointer(&run);
    return FV_OK;
}

void dry_run_free(dry_run_t *run)
{
    fv_manager_free(run->manager);
    g_clear_pointer(&run->steps, g_ptr_array_unref);
    g_hash_table_unref(run->counts);
    fv_pipeline_unref(run->pipeline);
    g_free(run);
}

const GPtrArray *dry_run_steps(const dry_run_t *run)
{
    return run->steps;
}

fv_status dry_run_require_step(const dry_run_t *run, const char *name)
{
    const GPtrArray *steps = dry_run_steps(run);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (!name || strcmp(step->name, name) == 0)
            return FV_OK;
        g_string_append_printf(names, "%s'%s'", i ? ", " : "", step->name);
    }
    return fv_fail(FV_INVALID, "no step '%s' runs; those that do are %s", name, names->str);
}

static bool has_had_enough(dry_run_t *run, const fv_step_report *report)
{
    const struct dry_run_options *options = &run->options;
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (frame->utc > 0)
        run->live = true;
    if (run->first_frame_at == 0)
        run->first_frame_at = report->began;
    int64_t *count = g_hash_table_lookup(run->counts, frame->stream);
    *count += frame->index >= 0;
    return run->live || (options->most_frames && *count >= options->most_frames) ||
           (options->most_seconds > 0 &&
            report->ended - run->first_frame_at > options->most_seconds);
}

static void on_step(const fv_step_report *report, void *user)
{
    dry_run_t *run = user;
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (report->index == 0 && has_had_enough(run, report)) {
        const fv_status draining G_GNUC_UNUSED = fv_manager_drain(run->manager, frame->stream, 0);
    }
    const fv_step_fn callback = run->callback;
    if (frame->index >= 0 && callback)
        callback(report, run->user);
}

fv_status dry_run_start(dry_run_t *run, fv_step_fn callback, void *user)
{
    run->callback = callback;
    run->user = user;
    FV_TRY(fv_manager_on_step(run->manager, NULL, on_step, run));
    return fv_manager_start(run->manager, NULL);
}

bool dry_run_has_on_gpu(const dry_run_t *run, const struct step *step)
{
    fv_step_statistics statistics = {.struct_size = sizeof statistics};
    return fv_manager_step_statistics(run->manager, step->stream, step->index, &statistics) ==
               FV_OK &&
           statistics.device >= 0;
}

fv_stream_statistics dry_run_statistics(const dry_run_t *run)
{
    fv_stream_statistics statistics = {.struct_size = sizeof statistics};
    if (fv_manager_statistics(run->manager, run->stream, &statistics) != FV_OK)
        statistics.state = FV_STREAM_FAILED;
    if (run->options.pictures)
        statistics.expected_frames = run->options.pictures->len;
    if (run->options.most_frames)
        statistics.expected_frames = MIN(statistics.expected_frames, run->options.most_frames);
    return statistics;
}

/* Plays the application for a stream that starts with `input`. */
static fv_status send_next(dry_run_t *run, double seconds)
{
    const GPtrArray *pictures = run->options.pictures;
    if (run->sent == pictures->len)
        return fv_manager_drain(run->manager, NULL, seconds);
    const char *path = pictures->pdata[run->sent];
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    const fv_input *input =
        FV_OPTIONS(fv_input, .bytes = size ? g_mapped_file_get_contents(file) : "",
                   .byte_count = size, .source = path);
    const fv_status status = fv_manager_send(run->manager, run->stream, input, seconds, NULL);
    if (status != FV_TIMEOUT)
        run->sent = status == FV_OK ? run->sent + 1 : pictures->len;
    return FV_TIMEOUT;
}

void dry_run_stop(dry_run_t *run)
{
    run->callback = NULL;
    fv_manager_stop(run->manager, NULL, STOP_SECONDS);
}

fv_status dry_run_wait(dry_run_t *run, double seconds)
{
    if (process_interrupted()) {
        dry_run_stop(run);
        return fv_fail(FV_FAILED, "interrupted, so there is no result");
    }
    const fv_status status = dry_run_statistics(run).takes_input
                                 ? send_next(run, seconds)
                                 : fv_manager_wait(run->manager, NULL, seconds);
    if (status != FV_TIMEOUT && run->live)
        return fv_fail(FV_INVALID,
                       "a live source never gives the same frames twice; give a recording");
    if (status == FV_FAILED)
        return fv_fail(FV_FAILED, "the stream failed, so there is no result");
    return status;
}

fv_status dry_run_run(dry_run_t *run, const char *title, fv_step_fn callback, void *user)
{
    FV_TRY(dry_run_start(run, callback, user));
    fv_status status;
    while ((status = dry_run_wait(run, POLL_SECONDS)) == FV_TIMEOUT) {
        const fv_stream_statistics now = dry_run_statistics(run);
        g_autofree char *bar =
            now.expected_frames ? console_bar(now.frames, now.expected_frames) : g_strdup("");
        g_autofree char *line = g_strdup_printf("%s  %s", bar, title);
        console_show_progress(line);
    }
    console_show_progress(NULL);
    return status;
}
