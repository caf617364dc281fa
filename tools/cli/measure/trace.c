#include "measure/trace.h"

#include "measure/json.h"

#include <errno.h>
#include <stdatomic.h>

/* A bare list, which viewers read even if a killed run never closed it. */
#define SIGNATURE "[{\"cat\":\"fovea\""

struct trace {
    FILE *file;
    char *path;
    int64_t origin; /* in microseconds, as are the events */
};

/* Consumes `event`. */
static void write_event(const struct trace *trace, const char *before, json_t *event)
{
    char *line = json_dumps(event, JSON_COMPACT);
    fprintf(trace->file, "%s%s", before, line);
    free(line);
    json_decref(event);
}

fv_status trace_new(const char *path, const fv_pipeline *pipeline, struct trace **result)
{
    FV_TRY(claim_output_file(path, SIGNATURE));
    FILE *file = fopen(path, "we");
    if (!file)
        return fv_fail(FV_INVALID, "cannot write %s: %s", path, g_strerror(errno));
    *result = g_new(struct trace, 1);
    **result = (struct trace){file, g_strdup(path), g_get_monotonic_time()};
    const char *stream;
    for (size_t i = 0; (stream = fv_pipeline_stream_name(pipeline, i)); i++)
        write_event(*result, i ? ",\n" : "[",
                    json_pack("{ss ss ss si s{so}}", "cat", "fovea", "ph", "M", "name",
                              "process_name", "pid", (int)i + 1, "args", "name",
                              json_of_text(stream)));
    return FV_OK;
}

/* Viewers take a thread to belong to one process, and pooled threads serve several streams. */
static json_int_t thread_number(size_t stream)
{
    static atomic_int count;
    static _Thread_local int own;
    if (!own)
        own = ++count;
    return ((json_int_t)stream + 1) * 100000 + own;
}

void trace_step(struct trace *trace, size_t stream, const fv_step_report *report)
{
    const int64_t frame = fv_packet_frame(report->packet)->index;
    if (!report->called || frame < 0)
        return;
    const json_int_t began = llround(report->began * 1e6);
    write_event(trace, ",\n",
                json_pack("{ss ss so si sI sI sI s{sI sI}}", "cat", report->plugin, "ph", "X",
                          "name", json_of_text(report->step), "pid", (int)stream + 1, "tid",
                          thread_number(stream), "ts", began - trace->origin, "dur",
                          llround(report->ended * 1e6) - began, "args", "frame", (json_int_t)frame,
                          "waited_us", began - llround(report->arrived * 1e6)));
}

bool trace_finish(struct trace *trace)
{
    if (!trace)
        return true;
    fputs("]\n", trace->file);
    const bool intact = !ferror(trace->file);
    const bool complete = fclose(trace->file) == 0 && intact;
    if (!complete)
        fv_log(FV_LOG_ERROR, "cannot write all of %s: %s", trace->path, g_strerror(errno));
    g_free(trace->path);
    g_free(trace);
    return complete;
}
