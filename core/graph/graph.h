/* A pipeline file after checking: streams of steps, all in one arena. */
#ifndef FOVEA_GRAPH_GRAPH_H
#define FOVEA_GRAPH_GRAPH_H

#include "data/gpu.h"
#include "graph/file_guard.h"
#include "model/card.h"

#include <fovea-private/graph.h>

typedef struct fv_step {
    const char *name, *stream;
    const fv_plugin *plugin; /* NULL only in a file with errors */
    fv_place place;
    const fv_value *settings; /* its map with params filled in, or NULL */
    const char *former_name;  /* before a patch renamed it, or NULL */
    const char **fixed;       /* the keys that settings give, ending in NULL; or NULL */
    void *state;              /* with the properties filled in; each node starts from a copy */
    const fv_card **cards;    /* for each property, its card if it is a model, else NULL */
    const fv_value *when;     /* a list of texts, or NULL */
    int32_t device;           /* a GPU's number, or FV_CPU */
    size_t index;             /* in its graph */
    size_t position;          /* in the list as it is written */
    struct fv_step **inputs;
    size_t input_count, reader_count;
    const struct fv_step **tensor_steps; /* whose tensors it reads, ending in NULL; NULL for all */
    bool consumes_tensors, shows_tensors;
    bool has_min_score; /* see fv_node_set_min_score() */
    double min_score;
    GPtrArray *declared;             /* see fv_node_declared_events(); may be an input's own */
    bool tensors_read;               /* its own, by a later step */
    const struct fv_step *passed_by; /* a step that read a nearer model's in their place */
    bool keeps_image;                /* a later step asks for the image that it leaves */
    bool is_sink;                    /* see fv_node_set_sink() */
    bool follows_video;              /* see fv_node_set_follows_video() */
    bool gives_coded;                /* see fv_node_want_coded() */
    bool replaces_source;            /* nothing known about the frame before it holds after it */

    /* While the file is being read. */
    bool enabled, named, sound;
    const fv_value *from;
} fv_step;

typedef struct fv_graph {
    const char *name;
    fv_place place;
    fv_step **steps; /* the enabled ones: the source first, and each after its inputs */
    size_t step_count;
    bool restarts;   /* if it is live, and fails */
    bool lost_steps; /* to a patch */
} fv_graph;

struct fv_pipeline {
    fv_arena *arena;
    GPtrArray *graphs;
    bool runnable;
    const fv_step *stdout_writer; /* the first */
    fv_file_guard *files;
    const char *dialect_notes; /* its loader's, or NULL */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_pipeline, fv_pipeline_unref)

/* The place of a property's value, or of the step if that was not given. */
fv_place fv_step_place(const fv_step *step, const char *property);

/* describe.c: as in fv_pipeline_stream_to_json(). */
struct json_t *fv_step_describe(const fv_step *step);

#endif
