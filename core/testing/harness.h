/* The harness as the conformance rules see it. */
#ifndef FOVEA_HARNESS_HARNESS_H
#define FOVEA_HARNESS_HARNESS_H

#include "graph/node.h"
#include "graph/registry.h"

#include <fovea/harness.h>

struct fv_harness {
    fv_report *report; /* whose arena the step lives in */
    fv_registry *registry;
    fv_pipeline *pipeline;
    fv_node *node;
    GQueue finished;    /* fv_packet */
    GHashTable *models; /* of added tensors, by their `output`; NULL until there is one */
    int64_t next_index;
    bool drained;
    bool real_clock;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_harness, fv_harness_free)

/* fv_harness_new() in its two halves. */
FV_MUST_CHECK fv_status fv_harness_load(const char *step, const fv_harness_options *options,
                                        fv_harness **harness);
FV_MUST_CHECK fv_status fv_harness_start(fv_harness *harness);

static inline bool fv_harness_is_source(const fv_harness *harness)
{
    return harness->node->step->input_count == 0;
}

/* YAML that a test gave, or NULL once its errors are reported under `name`. */
const fv_value *fv_harness_parse(fv_report *report, const char *name, const char *text);

#endif
