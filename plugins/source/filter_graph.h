/* libavfilter brings in dozens of libraries, so it is in a module, which only a video that needs a
 * filter pays for loading. Each int is 0 or one of FFmpeg's errors. */
#ifndef FOVEA_SOURCE_FILTER_GRAPH_H
#define FOVEA_SOURCE_FILTER_GRAPH_H

#include <libavutil/frame.h>

struct filter_graph;

struct filter_graph_table {
    /* `filters` is a chain, as FFmpeg's -vf takes it, for frames of the kind of `first`. Free
     * `*graph` even if this fails. */
    int (*open)(const char *filters, const AVFrame *first, struct filter_graph **graph);
    void (*free)(struct filter_graph *graph);

    /* Sends a frame in, and takes out at most one, which replaces what `result` held. */
    int (*run)(struct filter_graph *graph, AVFrame *frame, AVFrame *result);
};

#endif
