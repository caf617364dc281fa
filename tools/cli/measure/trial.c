#include "measure/trial.h"

#include "measure/adapt.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define POLL_SECONDS 0.05
#define STOP_SECONDS 1.5

struct trial {
    struct trial_options options;
    fv_pipeline *pipeline;
    fv_manager *manager;
    GPtrArray *steps;
    const char *stream; /* the first that runs */
    bool all;           /* and the others do too */
    char *links;        /* a folder with a link to each picture, in order */
    guint sent;         /* pictures, to a stream that starts with `input` */
    GHashTable *counts; /* of each stream's frames so far, by its name */
    _Atomic fv_step_fn callback;
    void *user;
    _Atomic double first_frame_at;
    atomic_bool live;
};

static fv_status load(const struct variant *variant, const GPtrArray *further, bool check_only,
                      fv_pipeline **pipeline)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    g_ptr_array_extend(settings, variant->settings, NULL, NULL);
    g_ptr_array_extend(settings, (GPtrArray *)further, NULL, NULL);
    g_ptr_array_add(settings, NULL);
    return fv_pipeline_load_file(variant->file,
                                 FV_OPTIONS(fv_load_options,
                                            .settings = (const char *const *)settings->pdata,
                                            .device = variant->device, .check_only = check_only),
                                 pipeline);
}

/* `decode` takes a folder, and a dataset is a list that may span or pick from several. */
static fv_status link_pictures(trial_t *trial)
{
    g_autoptr(GError) error = NULL;
    trial->links = g_dir_make_tmp("fovea-XXXXXX", &error);
    if (!trial->links)
        return fv_fail(FV_FAILED, "%s", error->message);
    for (guint i = 0; i < trial->options.pictures->len; i++) {
        g_autofree char *target = g_canonicalize_filename(trial->options.pictures->pdata[i], NULL);
        g_autofree char *name = g_path_get_basename(target);
        /* The suffix has it listed whatever it holds, so that a broken one keeps its place. */
        g_autofree char *link = g_strdup_printf("%s/%08u-%.200s.jpg", trial->links, i, name);
        if (symlink(target, link) != 0)
            return fv_fail(FV_FAILED, "cannot make %s: %s", link, g_strerror(errno));
    }
    return FV_OK;
}

static void remove_links(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_unlink(link);
    }
    g_rmdir(folder);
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

static fv_status check_source(const trial_t *trial, const struct step *source)
{
    const char *plugin = source->plugin->name;
    const bool fed = strcmp(plugin, "input") == 0;
    if (fed && (!trial->options.pictures || trial->all))
        return fv_fail(FV_INVALID, "the stream starts with 'input', which only an application can "
                                   "feed; start it with 'decode'");
    if (!fed && strcmp(plugin, "decode") != 0 && (trial->options.input || trial->options.pictures))
        return fv_fail(FV_INVALID,
                       "the stream starts with '%s', which cannot read another input; start it "
                       "with 'decode'",
                       plugin);
    return FV_OK;
}

static fv_status prepare(trial_t *trial, const struct variant *variant)
{
    const struct trial_options *options = &trial->options;
    g_autoptr(GPtrArray) further = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(fv_pipeline) deployed = NULL;
    FV_TRY(load(variant, further, true, &deployed));
    size_t stream;
    FV_TRY(choose_stream(variant, deployed, options->every_stream, &stream));
    trial->all =
        options->every_stream && !variant->stream && fv_pipeline_stream_count(deployed) > 1;

    g_autoptr(GPtrArray) steps = steps_of(deployed);
    FV_TRY(adapt_silence(steps, further));
    if (options->pictures) {
        FV_TRY(link_pictures(trial));
        adapt_to_stills(steps, further);
    }
    if (options->min_score > 0)
        adapt_thresholds(steps, options->min_score, further);
    if (options->pictures || options->input)
        adapt_input(steps, options->pictures ? trial->links : options->input, further);
    FV_TRY(load(variant, further, false, &trial->pipeline));

    trial->stream = fv_pipeline_stream_name(trial->pipeline, stream);
    trial->steps = steps_of(trial->pipeline);
    for (guint i = trial->steps->len; i-- > 0;) {
        const struct step *step = trial->steps->pdata[i];
        if (!trial->all && step->stream != stream)
            g_ptr_array_remove_index(trial->steps, i);
        else if (step->index == 0)
            FV_TRY(check_source(trial, step));
    }
    return fv_manager_add(trial->manager, trial->pipeline, trial->all ? NULL : trial->stream);
}

fv_status trial_new(const struct variant *variant, const struct trial_options *options,
                    trial_t **result)
{
    process_prepare();
    g_autoptr(trial_t) trial = g_new0(trial_t, 1);
    trial->options = *options;
    trial->manager = fv_manager_new();
    trial->counts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FV_TRY(prepare(trial, variant));
    const char *name;
    for (size_t i = 0; (name = fv_pipeline_stream_name(trial->pipeline, i)); i++)
        g_hash_table_insert(trial->counts, (char *)name, g_new0(int64_t, 1));
    *result = g_steal_pointer(&trial);
    return FV_OK;
}

void trial_free(trial_t *trial)
{
    fv_manager_free(trial->manager);
    g_clear_pointer(&trial->steps, g_ptr_array_unref);
    g_hash_table_unref(trial->counts);
    fv_pipeline_unref(trial->pipeline);
    if (trial->links)
        remove_links(trial->links);
    g_free(trial->links);
    g_free(trial);
}

const GPtrArray *trial_steps(const trial_t *trial)
{
    return trial->steps;
}

static bool has_had_enough(trial_t *trial, const fv_step_report *report)
{
    const struct trial_options *options = &trial->options;
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (frame->utc > 0)
        trial->live = true;
    if (trial->first_frame_at == 0)
        trial->first_frame_at = report->began;
    int64_t *count = g_hash_table_lookup(trial->counts, frame->stream);
    *count += frame->index >= 0;
    return trial->live || (options->most_frames && *count >= options->most_frames) ||
           (options->most_seconds > 0 &&
            report->ended - trial->first_frame_at > options->most_seconds);
}

static void on_step(const fv_step_report *report, void *user)
{
    trial_t *trial = user;
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (report->index == 0 && has_had_enough(trial, report)) {
        const fv_status draining G_GNUC_UNUSED = fv_manager_drain(trial->manager, frame->stream, 0);
    }
    const fv_step_fn callback = trial->callback;
    if (frame->index >= 0 && callback)
        callback(report, trial->user);
}

fv_status trial_start(trial_t *trial, fv_step_fn callback, void *user)
{
    trial->callback = callback;
    trial->user = user;
    FV_TRY(fv_manager_on_step(trial->manager, NULL, on_step, trial));
    return fv_manager_start(trial->manager, NULL);
}

bool trial_has_on_gpu(const trial_t *trial, const struct step *step)
{
    fv_step_statistics statistics = {.struct_size = sizeof statistics};
    const char *stream = fv_pipeline_stream_name(trial->pipeline, step->stream);
    return fv_manager_step_statistics(trial->manager, stream, step->index, &statistics) == FV_OK &&
           statistics.device >= 0;
}

fv_stream_statistics trial_statistics(const trial_t *trial)
{
    fv_stream_statistics statistics = {.struct_size = sizeof statistics};
    if (fv_manager_statistics(trial->manager, trial->stream, &statistics) != FV_OK)
        statistics.state = FV_STREAM_FAILED;
    if (trial->options.pictures)
        statistics.expected_frames = trial->options.pictures->len;
    if (trial->options.most_frames)
        statistics.expected_frames = MIN(statistics.expected_frames, trial->options.most_frames);
    return statistics;
}

/* Plays the application for a stream that starts with `input`. */
static fv_status send_next(trial_t *trial, double seconds)
{
    const GPtrArray *pictures = trial->options.pictures;
    if (trial->sent == pictures->len)
        return fv_manager_drain(trial->manager, NULL, seconds);
    const char *path = pictures->pdata[trial->sent];
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    const fv_input *input =
        FV_OPTIONS(fv_input, .bytes = size ? g_mapped_file_get_contents(file) : "",
                   .byte_count = size, .source = path);
    const fv_status status = fv_manager_send(trial->manager, trial->stream, input, seconds, NULL);
    if (status != FV_TIMEOUT)
        trial->sent = status == FV_OK ? trial->sent + 1 : pictures->len;
    return FV_TIMEOUT;
}

void trial_stop(trial_t *trial)
{
    trial->callback = NULL;
    fv_manager_stop(trial->manager, NULL, STOP_SECONDS);
}

fv_status trial_wait(trial_t *trial, double seconds)
{
    if (process_interrupted()) {
        trial_stop(trial);
        return fv_fail(FV_FAILED, "interrupted, so there is no result");
    }
    const fv_status status = trial_statistics(trial).takes_input
                                 ? send_next(trial, seconds)
                                 : fv_manager_wait(trial->manager, NULL, seconds);
    if (status != FV_TIMEOUT && trial->live)
        return fv_fail(FV_INVALID,
                       "a live source never gives the same frames twice; give a recording");
    if (status == FV_FAILED)
        return fv_fail(FV_FAILED, "the stream failed, so there is no result");
    return status;
}

fv_status trial_run(trial_t *trial, const char *title, fv_step_fn callback, void *user)
{
    FV_TRY(trial_start(trial, callback, user));
    fv_status status;
    while ((status = trial_wait(trial, POLL_SECONDS)) == FV_TIMEOUT) {
        const fv_stream_statistics now = trial_statistics(trial);
        g_autofree char *bar =
            now.expected_frames ? console_bar(now.frames, now.expected_frames) : g_strdup("");
        g_autofree char *line = g_strdup_printf("%s  %s", bar, title);
        console_show_progress(line);
    }
    console_show_progress(NULL);
    return status;
}
