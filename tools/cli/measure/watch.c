#include "measure/watch.h"

#include "measure/profile.h"
#include "measure/trace.h"

struct watched {
    const struct watch *watch;
    size_t index;
    struct profile *profile;
    struct dump *dump;
};

struct watch {
    const fv_pipeline *pipeline;
    GPtrArray *steps;
    struct trace *trace;
    struct watched streams[];
};

struct watch *watch_new(const fv_pipeline *pipeline)
{
    struct watch *watch =
        g_malloc0(sizeof *watch + fv_pipeline_stream_count(pipeline) * sizeof *watch->streams);
    watch->pipeline = pipeline;
    return watch;
}

static void on_step(const fv_step_report *report, void *user)
{
    const struct watched *stream = user;
    if (stream->profile)
        profile_step(stream->profile, report);
    if (stream->watch->trace)
        trace_step(stream->watch->trace, stream->index, report);
    if (stream->dump)
        dump_step(stream->dump, report);
}

fv_status watch_start(struct watch *watch, const struct watch_options *options, fv_manager *manager)
{
    if (!options->profile && !options->trace && !options->dump.folder)
        return FV_OK;
    if (options->trace)
        FV_TRY(trace_new(options->trace, watch->pipeline, &watch->trace));
    watch->steps = steps_of(watch->pipeline);
    const struct step *const *steps = (const struct step *const *)watch->steps->pdata;
    const char *name;
    for (size_t i = 0; (name = fv_pipeline_stream_name(watch->pipeline, i)); i++) {
        size_t count = 0;
        while (fv_pipeline_step(watch->pipeline, i, count, NULL))
            count++;
        struct watched *stream = &watch->streams[i];
        *stream =
            (struct watched){watch, i, options->profile ? profile_new(steps, count) : NULL, NULL};
        if (options->dump.folder)
            FV_TRY(dump_new(&options->dump, name, count, &stream->dump));
        FV_TRY(fv_manager_on_step(manager, name, on_step, stream));
        steps += count;
    }
    return FV_OK;
}

void watch_say_profile(const struct watch *watch, size_t stream, fv_manager *manager)
{
    if (watch->streams[stream].profile)
        profile_say(watch->streams[stream].profile, manager,
                    fv_pipeline_stream_name(watch->pipeline, stream));
}

bool watch_finish(struct watch *watch)
{
    bool complete = trace_finish(watch->trace);
    for (size_t i = 0; i < fv_pipeline_stream_count(watch->pipeline); i++) {
        complete &= dump_finish(watch->streams[i].dump);
        g_clear_pointer(&watch->streams[i].profile, profile_free);
    }
    g_clear_pointer(&watch->steps, g_ptr_array_unref);
    g_free(watch);
    return complete;
}
