#include "measure/monitor.h"

#include <fovea/job.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After Ctrl-C, frames in flight get this long to finish, and then outputs this long to close. */
#define DRAIN_SECONDS 0.5
#define STOP_SECONDS 1.3
#define POLL_SECONDS 0.05
#define POLLS_PER_CHECK 20 /* for stuck steps */

struct job {
    fv_pipeline *pipeline;
    fv_manager *manager;
    struct monitor *monitor;
    fv_job_options options;
    bool says_devices;
};

static fv_stream_statistics statistics_of(const struct job *job, const char *stream)
{
    fv_stream_statistics statistics = {.struct_size = sizeof statistics};
    if (fv_manager_statistics(job->manager, stream, &statistics) != FV_OK)
        statistics.state = FV_STREAM_FAILED;
    return statistics;
}

static void show_progress(const struct job *job)
{
    int64_t frames = 0, expected = 0;
    double rate = 0;
    bool all_known = true;
    const char *stream;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(job->pipeline, i)); i++) {
        const fv_stream_statistics now = statistics_of(job, stream);
        const bool ended = now.state >= FV_STREAM_FINISHED;
        frames += now.earlier_frames + now.frames;
        expected += ended ? now.earlier_frames + now.frames : now.expected_frames;
        all_known &= ended || now.expected_frames > 0;
        rate += ended || now.seconds <= 0 ? 0 : (double)now.frames / now.seconds;
    }
    g_autofree char *bar = all_known && expected ? console_bar(frames, expected) : NULL;
    g_autofree char *line = g_strdup_printf("%s%s%" G_GINT64_FORMAT " frames, %.1f a second",
                                            bar ? bar : "", bar ? "  " : "", frames, rate);
    console_show_progress(line);
}

/* Results scrolling on the same terminal are progress enough, and the line would garble them. */
static bool results_share_terminal(const struct job *job)
{
    const char *stream;
    bool writes = false;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(job->pipeline, i)); i++)
        writes |= statistics_of(job, stream).gives_results;
    return isatty(STDOUT_FILENO) && (writes || fv_pipeline_uses_stdout(job->pipeline));
}

/* `told` holds the streams that were stuck at the last check. */
static void warn_of_stuck_steps(const struct job *job, GHashTable *told)
{
    const char *stream;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(job->pipeline, i)); i++) {
        const char *step = statistics_of(job, stream).stuck_step;
        if (!step)
            g_hash_table_remove(told, stream);
        else if (g_hash_table_add(told, (char *)stream))
            console_say("warning: stream '%s' waits for step '%s', which has not returned", stream,
                        step);
    }
}

/* False if a stream is stuck. */
static bool wait_for_streams(const struct job *job)
{
    const bool quiet = !isatty(STDERR_FILENO) || results_share_terminal(job);
    fv_status status = FV_TIMEOUT;
    g_autoptr(GHashTable) stuck = g_hash_table_new(NULL, NULL);
    for (uint64_t polls = 1; status == FV_TIMEOUT && !process_interrupted(); polls++) {
        if (polls % POLLS_PER_CHECK == 0)
            warn_of_stuck_steps(job, stuck);
        if (!quiet)
            show_progress(job);
        status = fv_manager_wait(job->manager, NULL, POLL_SECONDS);
    }
    console_show_progress(NULL);
    if (status == FV_TIMEOUT) {
        console_say("interrupted: finishing the outputs");
        status = fv_manager_drain(job->manager, NULL, DRAIN_SECONDS);
    }
    if (status == FV_TIMEOUT)
        status = fv_manager_stop(job->manager, NULL, STOP_SECONDS);
    if (status == FV_TIMEOUT)
        console_say("error: %s; its outputs may be incomplete", fv_error_message());
    return status != FV_TIMEOUT;
}

static void append_count(GString *line, int64_t count, const char *what)
{
    if (count)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT " %s", count, what);
}

/* True if a sink has dropped results. */
static bool append_steps_drops(GString *line, const struct job *job, size_t index)
{
    const char *stream = fv_pipeline_stream_name(job->pipeline, index);
    fv_step_statistics step = {.struct_size = sizeof step};
    bool lost = false;
    for (size_t i = 0; fv_manager_step_statistics(job->manager, stream, i, &step) == FV_OK; i++) {
        g_autofree char *what = g_strdup_printf("dropped by '%s'", step.name);
        append_count(line, step.dropped, what);
        lost |= step.dropped && (fv_pipeline_step(job->pipeline, index, i, NULL)->flags & FV_SINK);
    }
    return lost;
}

static void say_devices(const struct job *job, const char *stream)
{
    g_autoptr(GString) line = g_string_new("  where each step ran:");
    fv_step_statistics step = {.struct_size = sizeof step};
    for (size_t i = 0; fv_manager_step_statistics(job->manager, stream, i, &step) == FV_OK; i++) {
        g_autofree char *gpu = g_strdup_printf("cuda:%d", step.device);
        g_string_append_printf(line, "%s %s %s", i ? "," : "", step.name,
                               step.device < 0 ? "cpu" : gpu);
    }
    console_say("%s", line->str);
}

static int summarise(const struct job *job)
{
    bool failed = false, interrupted = false;
    const char *stream;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(job->pipeline, i)); i++) {
        const fv_stream_statistics end = statistics_of(job, stream);
        failed |=
            end.state != FV_STREAM_FINISHED || end.failed || end.earlier_failed || end.restarts;
        interrupted |= end.interrupted;
        if (end.state == FV_STREAM_FAILED && end.frames == 0)
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%s: %" G_GINT64_FORMAT " frame%s in %.1f s (%.1f a second)", stream,
                        end.frames, end.frames == 1 ? "" : "s", end.seconds,
                        end.seconds > 0 ? (double)end.frames / end.seconds : 0);
        append_count(line, end.objects, end.objects == 1 ? "object" : "objects");
        append_count(line, end.skipped, "skipped");
        append_count(line, end.dropped, "dropped");
        append_count(line, end.failed, "failed");
        append_count(line, end.lost_packets,
                     end.lost_packets == 1 ? "packet lost" : "packets lost");
        append_count(line, end.left_out, "left out (see above)");
        append_count(line, end.earlier_frames, "done earlier");
        append_count(line, end.earlier_failed, "failed earlier");
        append_count(line, end.restarts, end.restarts == 1 ? "restart" : "restarts");
        failed |= append_steps_drops(line, job, i);
        console_say("%s%s", line->str,
                    end.state == FV_STREAM_FAILED ? "; the stream failed"
                    : end.interrupted             ? "; interrupted before its end"
                                                  : "");
        if (job->says_devices)
            say_devices(job, stream);
        monitor_say_profile(job->monitor, i, job->manager);
    }
    return failed ? EXIT_FAILED : interrupted ? process_interrupted_code() : EXIT_DONE;
}

static bool print_line(const char *text, size_t length)
{
    if (printf("%.*s\n", (int)length, text) >= 0 && fflush(stdout) == 0)
        return true;
    fv_log_once(FV_LOG_ERROR, "cannot write to standard output: %s", g_strerror(errno));
    return false;
}

/* Here the command is the application, so `output` prints its results, or the JSON that a step has
 * made of them. */
static bool print_result(const fv_packet *result)
{
    bool told = false;
    const fv_payload *payload;
    for (size_t i = 0; (payload = fv_packet_payload(result, i)); i++) {
        if (strcmp(payload->type, "application/json") != 0)
            continue;
        told = true;
        if (payload->byte_count && !print_line(payload->bytes, payload->byte_count))
            return false;
    }
    if (told && !fv_packet_frame(result)->error)
        return true;
    g_autofree char *json = fv_packet_to_json(result);
    return print_line(json, strlen(json));
}

static void on_result(const fv_packet *result, void *manager)
{
    if (print_result(result))
        return;
    /* From its own callback this can only ask, and gives a timeout. */
    G_GNUC_UNUSED const fv_status asked =
        fv_manager_drain(manager, fv_packet_frame(result)->stream, 0);
}

static fv_status start(const struct job *job, const struct monitor_options *monitoring)
{
    FV_TRY(fv_manager_add_job(job->manager, job->pipeline, &job->options));
    const char *stream;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(job->pipeline, i)); i++) {
        if (statistics_of(job, stream).takes_input)
            return fv_fail(
                FV_INVALID,
                "stream '%s' starts with 'input', which only an application can feed; "
                "start it with 'decode', or if it takes pictures name some after the file",
                stream);
    }
    FV_TRY(fv_manager_on_result(job->manager, NULL, on_result, job->manager));
    FV_TRY(monitor_start(job->monitor, monitoring, job->manager));
    process_prepare();
    return fv_manager_start(job->manager, NULL);
}

static int run_job(const struct job *job, const struct monitor_options *monitoring)
{
    const fv_status status = start(job, monitoring);
    if (status != FV_OK)
        return process_fail(status);
    const bool ended = wait_for_streams(job);
    const int code = summarise(job);
    /* A stuck thread may hold locks that an orderly exit would wait for. */
    if (!ended)
        _Exit(EXIT_FAILED);
    return ferror(stdout) ? EXIT_FAILED : code;
}

static int run_command(const struct command *command, char **arguments)
{
    struct monitor_options monitoring = {.dump = DUMP_DEFAULTS};
    gboolean resume = FALSE, devices = FALSE;
    fv_job_options asked = {.struct_size = sizeof asked};
    const GOptionEntry options[] = {
        {"resume", 0, 0, G_OPTION_ARG_NONE, &resume,
         "Resume the job, or refuse if it has changed; once finished, do only new inputs", NULL},
        {"checkpoint", 0, 0, G_OPTION_ARG_DOUBLE, &asked.checkpoint,
         "Save progress for resuming this often; every 2 to 60 s by default", "SECONDS"},
        {"at-once", 0, 0, G_OPTION_ARG_INT, &asked.at_once,
         "Run only this many streams together; with --resume, by default one a core", "COUNT"},
        {"devices", 0, 0, G_OPTION_ARG_NONE, &devices, "End with where each step ran", NULL},
        {"profile", 0, 0, G_OPTION_ARG_NONE, &monitoring.profile,
         "End with each step's times and transfers, and the bottleneck", NULL},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &monitoring.trace,
         "Write every call of every step there, for Perfetto", "FILE"},
        DUMP_OPTION_ENTRIES(monitoring.dump),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(fv_pipeline) pipeline = load_pipeline(command, arguments, options, false);
    int code = EXIT_WRONG;
    if (pipeline) {
        asked.resume = resume;
        /* Only videos that have ended are kept, so they must not all end together. */
        if (resume && asked.at_once == 0)
            asked.at_once = fv_thread_count();
        const struct job job = {pipeline, fv_manager_new(), monitor_new(pipeline), asked, devices};
        code = run_job(&job, &monitoring);
        fv_manager_free(job.manager);
        if (!monitor_finish(job.monitor) && code == EXIT_DONE)
            code = EXIT_FAILED;
    }
    g_free(monitoring.trace);
    g_free(monitoring.dump.folder);
    return code;
}

COMMAND(.rank = 10, .name = "run", .arguments = "FILE [INPUT...]",
        .summary = "Run a pipeline file, once for each input", .run = run_command);
