#include "source/filter_graph.h"

#include <fovea/base.h>

#include <glib.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>

struct filter_graph {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
};

static void free_graph(struct filter_graph *self)
{
    avfilter_graph_free(&self->graph);
    g_free(self);
}

static int open_graph(const char *filters, const AVFrame *first, struct filter_graph **opened)
{
    struct filter_graph *self = *opened = g_new0(struct filter_graph, 1);
    if (!(self->graph = avfilter_graph_alloc()))
        return AVERROR(ENOMEM);
    self->graph->nb_threads = fv_thread_count();
    g_autoptr(GString) chain = g_string_new(NULL);
    g_string_printf(chain, "buffer@in=video_size=%dx%d:pix_fmt=%d:time_base=1/1", first->width,
                    first->height, first->format);
    if (LIBAVFILTER_VERSION_MAJOR >= 10)
        g_string_append_printf(chain, ":colorspace=%d:range=%d", first->colorspace,
                               first->color_range);
    g_string_append_printf(chain, ",%s,buffersink@out", filters);
    const int result = avfilter_graph_parse_ptr(self->graph, chain->str, NULL, NULL, NULL);
    if (result < 0)
        return result;
    self->source = avfilter_graph_get_filter(self->graph, "buffer@in");
    self->sink = avfilter_graph_get_filter(self->graph, "buffersink@out");
    return self->source && self->sink ? avfilter_graph_config(self->graph, NULL) : AVERROR_BUG;
}

static int run(struct filter_graph *self, AVFrame *frame, AVFrame *result)
{
    av_frame_unref(result);
    int status = av_buffersrc_add_frame_flags(self->source, frame, AV_BUFFERSRC_FLAG_KEEP_REF);
    if (status >= 0)
        status = av_buffersink_get_frame(self->sink, result);
    return status == AVERROR(EAGAIN) ? 0 : status;
}

FV_API const struct filter_graph_table fv_filter_graph_table = {open_graph, free_graph, run};
