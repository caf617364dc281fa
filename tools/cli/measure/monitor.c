#include "measure/monitor.h"

#include "measure/profile.h"
#include "measure/trace.h"

struct monitored {
    const struct monitor *monitor;
    size_t index;
    struct profile *profile;
    struct dump *dump;
};

struct monitor {
    const fv_pipeline *pipeline;
    GPtrArray *steps;
    struct trace *trace;
    struct monitored streams[];
};

struct monitor *monitor_new(const fv_pipeline *pipeline)
{
    struct monitor *monitor =
        g_malloc0(sizeof *monitor + fv_pipeline_stream_count(pipeline) * sizeof *monitor->streams);
    monitor->pipeline = pipeline;
    return monitor;
}

static void on_step(const fv_step_report *report, void *user)
{
    const struct monitored *stream = user;
    if (stream->profile)
        profile_step(stream->profile, report);
    if (stream->monitor->trace)
        trace_step(stream->monitor->trace, stream->index, report);
    if (stream->dump)
        dump_step(stream->dump, report);
}

fv_status monitor_start(struct monitor *monitor, const struct monitor_options *options,
                        fv_manager *manager)
{
    if (!options->profile && !options->trace && !options->dump.folder)
        return FV_OK;
    if (options->trace)
        FV_TRY(trace_new(options->trace, monitor->pipeline, &monitor->trace));
    monitor->steps = steps_of(monitor->pipeline);
    const struct step *const *steps = (const struct step *const *)monitor->steps->pdata;
    const char *name;
    for (size_t i = 0; (name = fv_pipeline_stream_name(monitor->pipeline, i)); i++) {
        size_t count = 0;
        while (fv_pipeline_step(monitor->pipeline, i, count, NULL))
            count++;
        struct monitored *stream = &monitor->streams[i];
        *stream = (struct monitored){monitor, i,
                                     options->profile ? profile_new(steps, count) : NULL, NULL};
        if (options->dump.folder)
            FV_TRY(dump_new(&options->dump, name, count, &stream->dump));
        FV_TRY(fv_manager_on_step(manager, name, on_step, stream));
        steps += count;
    }
    return FV_OK;
}

void monitor_say_profile(const struct monitor *monitor, size_t stream, fv_manager *manager)
{
    if (monitor->streams[stream].profile)
        profile_say(monitor->streams[stream].profile, manager,
                    fv_pipeline_stream_name(monitor->pipeline, stream));
}

bool monitor_finish(struct monitor *monitor)
{
    bool complete = trace_finish(monitor->trace);
    for (size_t i = 0; i < fv_pipeline_stream_count(monitor->pipeline); i++) {
        complete &= dump_finish(monitor->streams[i].dump);
        g_clear_pointer(&monitor->streams[i].profile, profile_free);
    }
    g_clear_pointer(&monitor->steps, g_ptr_array_unref);
    g_free(monitor);
    return complete;
}
